//! The interface of a cpu object, as docs/cpu-abi.md has it, and our side of it.

use std::cell::{Cell, RefCell};
use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::{ptr, slice};

use corosensei::Yielder;
use gpukernel_model::CPU_INTERFACE;

use super::fault::{Cause, Problem};
use super::loose::{self, Shared};
use super::printf;
use super::races::{FILLS, KEEPS_VALUE, Watcher};
use super::subgroup::{self, Status};
use crate::module::ModuleTable;

/// The stack that must be left for the C library, and for reporting that no more is.
const STACK_RESERVE: u64 = 48 * 1024;

#[repr(C)]
pub(super) struct KernelEntry {
    pub(super) run: unsafe extern "C" fn(*const u8, *mut Block, u32, u32, u32),
    runs: u32,
    pub(super) shared_bytes: u32,
    pub(super) stack_bytes: u64,
}

/// What one call of a kernel's `run` executes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Runs {
    Block,
    Thread { polls: bool },
    Blocks,
}

impl KernelEntry {
    pub(super) fn runs(&self) -> Runs {
        match self.runs {
            0 => Runs::Block,
            3 => Runs::Blocks,
            number => Runs::Thread { polls: number == 2 },
        }
    }
}

#[repr(C)]
pub(super) struct Block {
    pub(super) runtime: &'static Runtime,
    pub(super) state: *const (),
    pub(super) shared: *mut u8,
    pub(super) dynamic_shared: *mut u8,
    pub(super) dynamic_shared_bytes: u32,
    pub(super) block_id: [u32; 3],
    pub(super) block_dim: [u32; 3],
    pub(super) grid_dim: [u32; 3],
    pub(super) extents: *const [u64; 2],
    pub(super) known: *mut [u64; 2],
    pub(super) storage: *mut u8,
}

impl Block {
    /// For the entry that gives the variables in `storage` their first values.
    pub(super) fn for_storage(storage: *mut u8) -> Self {
        Self {
            runtime: &RUNTIME,
            state: ptr::null(),
            shared: ptr::null_mut(),
            dynamic_shared: ptr::null_mut(),
            dynamic_shared_bytes: 0,
            block_id: [0; 3],
            block_dim: [1; 3],
            grid_dim: [1; 3],
            extents: ptr::null(),
            known: ptr::null_mut(),
            storage,
        }
    }
}

/// A lane of a split kernel, as it has stopped.
#[repr(C)]
struct Lane {
    stop: u32,
    site: u32,
    value: u32,
    from: u32,
    /// The lanes that it names, and then its answer.
    lanes: u64,
}

#[repr(C)]
pub(super) struct Runtime {
    fail: extern "C" fn(&State, u32, u32, u32, u32, i64, i64),
    print: unsafe extern "C" fn(&State, *const c_char, *const u64, u32),
    barrier: extern "C" fn(&State, u32),
    shuffle: extern "C" fn(&State, u32, u64, u32, u32) -> u32,
    ballot: extern "C" fn(&State, u32, u64, u32) -> u64,
    active_lanes: extern "C" fn(&State, u32) -> u64,
    panic: unsafe extern "C" fn(&State, u32, u32, u32, *const c_char, *const c_char, u32),
    stray: extern "C" fn(&State, u32, u32, i32, i64, u64, u64, u64),
    locate: extern "C" fn(&State, u32, u32, u64, u64, u64, &mut [u64; 2]),
    reserve: extern "C" fn(&State, u32, u32, u64),
    pause: extern "C" fn(&State, u32, u32, u64),
    touch: extern "C" fn(&State, u32, u32, u32, u64, u64),
    order: extern "C" fn(&State, u32, u32, u64),
    meet: unsafe extern "C" fn(&State, u32, *mut Lane, u32) -> u64,
    stuck: extern "C" fn(&State, u32, u32, u32, u32),
}

pub(super) static RUNTIME: Runtime = Runtime {
    fail,
    print,
    barrier,
    shuffle,
    ballot,
    active_lanes,
    panic,
    stray,
    locate,
    reserve,
    pause,
    touch,
    order,
    meet,
    stuck,
};

/// The entries of a table that should have `count` kernels, and then perhaps one for its variables.
pub(super) fn entries(
    table: &'static ModuleTable,
    count: usize,
    has_storage: bool,
) -> Result<&'static [KernelEntry], String> {
    if !(1..=CPU_INTERFACE).contains(&table.version) {
        Err(format!("its object has version {} of the cpu interface", table.version))
    } else if table.kernel_count as usize != count {
        Err(format!("its object has {} kernels, and its manifest {count}", table.kernel_count))
    } else if count == 0 && !has_storage {
        Ok(&[])
    } else {
        // SAFETY: a table of a known version points at as many entries as it says.
        Ok(unsafe { slice::from_raw_parts(table.kernels.cast(), count + usize::from(has_storage)) })
    }
}

/// Why a fiber has stopped, unless it has returned.
pub(super) enum Stop {
    Waits { site: u32, wait: Wait },
    Failed(Box<Cause>),
}

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    Barrier,
    Shuffle {
        lanes: u64,
        value: u32,
        from: u32,
    },
    Ballot {
        lanes: u64,
        vote: bool,
    },
    ActiveLanes,
    /// For the others to have had their turn. `seen` is a digest of what it has found in memory.
    Turn {
        only_waits: bool,
        seen: u64,
    },
}

/// What the fibers of one block share.
#[derive(Default)]
pub(super) struct State<'a> {
    /// The way back from the fiber that is running, and the addresses of its stack.
    fiber: Cell<(*const Yielder<u64, Stop>, [u64; 2])>,
    shared: Shared<'a>,
    pub(super) output: RefCell<Vec<u8>>,
    pub(super) races: Option<RefCell<Watcher<'a>>>,
}

impl<'a> State<'a> {
    pub(super) fn new(shared: Shared<'a>, races: Option<Watcher<'a>>) -> Self {
        Self { shared, races: races.map(RefCell::new), ..Self::default() }
    }

    /// To be called by each fiber before it enters the kernel.
    pub(super) fn enter(&self, yielder: &Yielder<u64, Stop>, stack: Range<u64>) {
        self.fiber.set((yielder, [stack.start, stack.end]));
    }

    fn suspend(&self, stop: Stop) -> u64 {
        let own = self.fiber.get();
        // SAFETY: only kernels reach this, and each fiber sets the pointer to its own yielder
        // whenever it starts or resumes.
        let answer = unsafe { &*own.0 }.suspend(stop);
        self.fiber.set(own);
        answer
    }

    /// The fiber is never resumed, so nothing that needs a drop may be alive.
    #[cold]
    fn fail(&self, site: u32, thread: u32, problem: Problem) {
        self.suspend(Stop::Failed(Cause::At { site, thread: thread as usize, problem }.into()));
    }
}

extern "C" fn fail(state: &State, site: u32, x: u32, y: u32, z: u32, first: i64, second: i64) {
    state.suspend(Stop::Failed(
        Cause::Check { site, thread: [x, y, z], numbers: [first, second] }.into(),
    ));
}

unsafe extern "C" fn panic(
    state: &State,
    x: u32,
    y: u32,
    z: u32,
    message: *const c_char,
    file: *const c_char,
    line: u32,
) {
    // SAFETY: both end in a NUL.
    let [message, file] =
        [message, file].map(|it| unsafe { CStr::from_ptr(it) }.to_string_lossy().into_owned());
    state.suspend(Stop::Failed(Cause::Panic { thread: [x, y, z], message, file, line }.into()));
}

unsafe extern "C" fn print(
    state: &State,
    format: *const c_char,
    arguments: *const u64,
    count: u32,
) {
    let arguments = match count {
        0 => &[],
        // SAFETY: the object passes as many as it says.
        _ => unsafe { slice::from_raw_parts(arguments, count as usize) },
    };
    // SAFETY: the format, and each string that it asks for, ends in a NUL.
    unsafe { printf::format(&mut state.output.borrow_mut(), format, arguments) };
}

extern "C" fn barrier(state: &State, site: u32) {
    state.suspend(Stop::Waits { site, wait: Wait::Barrier });
}

extern "C" fn shuffle(state: &State, site: u32, lanes: u64, value: u32, from: u32) -> u32 {
    state.suspend(Stop::Waits { site, wait: Wait::Shuffle { lanes, value, from } }) as u32
}

extern "C" fn ballot(state: &State, site: u32, lanes: u64, vote: u32) -> u64 {
    state.suspend(Stop::Waits { site, wait: Wait::Ballot { lanes, vote: vote != 0 } })
}

extern "C" fn active_lanes(state: &State, site: u32) -> u64 {
    state.suspend(Stop::Waits { site, wait: Wait::ActiveLanes })
}

extern "C" fn pause(state: &State, site: u32, only_waits: u32, seen: u64) {
    state.suspend(Stop::Waits { site, wait: Wait::Turn { only_waits: only_waits != 0, seen } });
}

extern "C" fn stray(
    state: &State,
    site: u32,
    thread: u32,
    memory: i32,
    offset: i64,
    size: u64,
    bytes: u64,
    excess: u64,
) {
    let problem = match excess {
        0 => Problem::Outside { memory, offset, size, bytes },
        _ => Problem::Misaligned { memory, bytes, excess },
    };
    state.fail(site, thread, problem);
}

extern "C" fn locate(
    state: &State,
    site: u32,
    thread: u32,
    root: u64,
    address: u64,
    bytes: u64,
    known: &mut [u64; 2],
) {
    let [limit, base] = state.fiber.get().1;
    match loose::locate(&state.shared, limit..base, root, address, bytes) {
        Ok(range) => *known = [range.start, range.end - range.start],
        Err(problem) => state.fail(site, thread, problem),
    }
}

extern "C" fn reserve(state: &State, site: u32, thread: u32, bytes: u64) {
    let [limit, _] = state.fiber.get().1;
    let here = (&raw const limit).addr() as u64;
    if here.saturating_sub(limit) < bytes.saturating_add(STACK_RESERVE) {
        state.fail(site, thread, Problem::Stack);
    }
}

extern "C" fn touch(state: &State, site: u32, thread: u32, manner: u32, address: u64, bytes: u64) {
    let [limit, base] = state.fiber.get().1;
    // Threads that follow each other on one stack have their local variables at one address.
    let Some(races) = state.races.as_ref().filter(|_| !(limit..base).contains(&address)) else {
        return;
    };
    // SAFETY: the kernel is about to overwrite these bytes, and no other thread is running.
    let is_there = |at| unsafe { super::pointer(at).read_volatile() } == (manner >> 16) as u8;
    let keeps_value = manner & FILLS != 0 && (address..address + bytes).all(is_there);
    let manner = manner | if keeps_value { KEEPS_VALUE } else { 0 };
    let race = races.borrow_mut().touch(site, thread, manner, address, bytes);
    if let Err(other) = race {
        state.fail(site, thread, Problem::Race { other, address });
    }
}

extern "C" fn order(state: &State, thread: u32, event: u32, lanes: u64) {
    let unwritten =
        state.races.as_ref().and_then(|races| races.borrow_mut().order(thread, event, lanes));
    if let Some(cause) = unwritten {
        state.suspend(Stop::Failed(cause.into()));
    }
}

unsafe extern "C" fn meet(state: &State, first: u32, lanes: *mut Lane, count: u32) -> u64 {
    // SAFETY: the object passes as many as it says.
    let records = unsafe { slice::from_raw_parts_mut(lanes, count as usize) };
    let mut all = [Status::Returned; 64];
    for (status, &mut Lane { stop, site, value, from, lanes }) in all.iter_mut().zip(&mut *records)
    {
        let wait = match stop {
            0 => continue,
            1 => Wait::Barrier,
            2 => Wait::Shuffle { lanes, value, from },
            3 => Wait::Ballot { lanes, vote: value != 0 },
            _ => Wait::ActiveLanes,
        };
        *status = Status::Waiting { site, wait };
    }
    if let Err(cause) = subgroup::settle(&mut all[..records.len()], first as usize) {
        state.suspend(Stop::Failed(cause.into()));
    }
    let mut released = 0;
    for (lane, (record, status)) in records.iter_mut().zip(all).enumerate() {
        if let Status::Ready(answer) = status {
            (record.lanes, released) = (answer, released | 1 << lane);
        }
    }
    released
}

extern "C" fn stuck(state: &State, site: u32, thread: u32, other: u32, other_site: u32) {
    let status = match other_site {
        u32::MAX => Status::Returned,
        site => Status::Waiting { site, wait: Wait::Barrier },
    };
    state.fail(site, thread, Problem::Stuck { other: other as usize, status });
}
