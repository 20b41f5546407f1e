//! The interface of a cpu object, as docs/cpu-abi.md has it, and our side of it.

use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::slice;

use corosensei::Yielder;

use super::printf;
use crate::module::ModuleTable;

/// The latest version of the interface that this run time has.
const VERSION: u32 = 1;

#[repr(C)]
pub(super) struct KernelEntry {
    pub(super) run: unsafe extern "C" fn(*const u8, *const Block, u32, u32, u32),
    pub(super) synchronizes: u32,
    pub(super) shared_bytes: u32,
    pub(super) stack_bytes: u64,
}

#[repr(C)]
pub(super) struct Block<'a> {
    pub(super) runtime: &'static Runtime,
    pub(super) state: &'a State,
    pub(super) shared: *mut u8,
    pub(super) dynamic_shared: *mut u8,
    pub(super) dynamic_shared_bytes: u32,
    pub(super) block_id: [u32; 3],
    pub(super) block_dim: [u32; 3],
    pub(super) grid_dim: [u32; 3],
}

#[repr(C)]
pub(super) struct Runtime {
    fail: extern "C" fn(&State, u32, u32, u32, u32, i64, i64),
    print: unsafe extern "C" fn(&State, *const c_char, *const u64, u32),
    barrier: extern "C" fn(&State, u32),
    shuffle: extern "C" fn(&State, u32, u64, u32, u32) -> u32,
    ballot: extern "C" fn(&State, u32, u64, u32) -> u64,
    active_lanes: extern "C" fn(&State, u32) -> u64,
}

pub(super) static RUNTIME: Runtime =
    Runtime { fail, print, barrier, shuffle, ballot, active_lanes };

/// The entries of a table that should have `count`.
pub(super) fn kernels(
    table: &'static ModuleTable,
    count: usize,
) -> Result<&'static [KernelEntry], String> {
    if !(1..=VERSION).contains(&table.version) {
        Err(format!("its object has version {} of the cpu interface", table.version))
    } else if table.kernel_count as usize != count {
        Err(format!("its object has {} kernels, and its manifest {count}", table.kernel_count))
    } else if count == 0 {
        Ok(&[])
    } else {
        // SAFETY: a table of a known version points at as many entries as it says.
        Ok(unsafe { slice::from_raw_parts(table.kernels.cast(), count) })
    }
}

/// Why a fiber has stopped, unless it has returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Waits { site: u32, wait: Wait },
    Failed { site: u32, thread: [u32; 3], numbers: [i64; 2] },
}

/// What a thread waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    Barrier,
    Shuffle { lanes: u64, value: u32, from: u32 },
    Ballot { lanes: u64, vote: bool },
    ActiveLanes,
}

/// What the fibers on one host thread share.
#[derive(Default)]
pub(super) struct State {
    /// The way back from the fiber that is running.
    yielder: Cell<*const Yielder<u64, Stop>>,
    pub(super) output: RefCell<Vec<u8>>,
}

impl State {
    /// To be called by each fiber before it enters the kernel.
    pub(super) fn enter(&self, yielder: &Yielder<u64, Stop>) {
        self.yielder.set(yielder);
    }

    fn yielder(&self) -> &Yielder<u64, Stop> {
        // SAFETY: only kernels reach this, and each fiber sets the pointer to its own yielder
        // whenever it starts or resumes.
        unsafe { &*self.yielder.get() }
    }

    fn suspend(&self, stop: Stop) -> u64 {
        let yielder = self.yielder();
        let answer = yielder.suspend(stop);
        self.enter(yielder);
        answer
    }
}

extern "C" fn fail(state: &State, site: u32, x: u32, y: u32, z: u32, first: i64, second: i64) {
    // The fiber is never resumed.
    state.suspend(Stop::Failed { site, thread: [x, y, z], numbers: [first, second] });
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
