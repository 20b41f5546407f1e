//! What both vendors' drivers keep: the objects behind handles, and the modules among them.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};

use crate::image::{Image, Kernel};
use crate::memory::{Allocation, Kind};
use crate::streams::{Mark, Stream, Work};
use crate::{Event, Launched, Machine};

/// The status that both vendors have for these.
pub(crate) const INVALID_VALUE: u32 = 1;
pub(crate) const NO_DEVICE: u32 = 100;
const NOT_FOUND: u32 = 500;
const COOPERATIVE_LAUNCH_TOO_LARGE: u32 = 720;

pub(crate) const MULTIPROCESSORS: u32 = 4;
pub(crate) const MULTIPROCESSOR_THREADS: u32 = 2048;

thread_local! {
    /// The device that the thread has made current.
    pub(crate) static CURRENT: Cell<Option<usize>> = const { Cell::new(None) };
}

pub(crate) fn current() -> usize {
    CURRENT.get().expect("no device is current on this thread")
}

#[derive(Default)]
pub(crate) struct State {
    /// By handle, each with its device.
    pub(crate) objects: BTreeMap<usize, (usize, Object)>,
    handles: usize,
    pub(crate) streams: usize,
    /// By address.
    pub(crate) memory: BTreeMap<u64, Allocation>,
    /// Where the memory starts that the host has had pinned.
    pub(crate) registered: std::collections::BTreeSet<u64>,
    pub(crate) allocations: u64,
    /// Counts what has been put on streams, and stands for the time in milliseconds.
    pub(crate) clock: u32,
    /// The time up to which the host has waited.
    pub(crate) reached: u32,
}

pub(crate) enum Object {
    Stream(Stream),
    Event(Mark),
    Graph(Vec<Work>),
    Instance(Vec<Work>),
    /// With the address of each variable.
    Module(Image, BTreeMap<String, u64>),
    Function(Function),
}

pub(crate) struct Function {
    module: usize,
    pub(crate) kernel: Kernel,
    /// The most dynamic shared memory, if the program has set that.
    pub(crate) shared_bytes: Option<u32>,
    pub(crate) large_clusters: bool,
}

impl State {
    pub(crate) fn live(&self) -> usize {
        self.objects.len() + self.memory.len()
    }
}

impl Machine {
    pub(crate) fn create(&mut self, object: Object) -> usize {
        self.state.handles += 16;
        self.state.objects.insert(self.state.handles, (current(), object));
        self.state.handles
    }

    pub(crate) fn object(&mut self, handle: usize) -> &mut Object {
        let (device, object) = self.state.objects.get_mut(&handle).expect("the handle is dead");
        assert_eq!(*device, current(), "the handle is another device's");
        object
    }

    pub(crate) fn destroy(&mut self, handle: usize) {
        if let Object::Module(_, variables) = self.object(handle) {
            std::mem::take(variables).values().for_each(|it| _ = self.state.memory.remove(it));
            self.events.push(Event::Unload);
        }
        self.state.objects.retain(|&key, (_, object)| {
            key != handle && !matches!(object, Object::Function(it) if it.module == handle)
        });
    }

    pub(crate) fn load(&mut self, image: Image) -> usize {
        self.events.push(Event::Load(format!("{} {}", image.target, image.format)));
        let variables = image.variables.iter().map(|(symbol, bytes)| {
            (symbol.clone(), self.allocate(*bytes, Kind::Variable).expect("it has a size"))
        });
        let variables = variables.collect();
        self.create(Object::Module(image, variables))
    }

    /// The address and the size of a variable.
    ///
    /// # Safety
    ///
    /// `symbol` ends in a NUL.
    pub(crate) unsafe fn variable(
        &mut self,
        module: usize,
        symbol: *const c_char,
    ) -> Result<(u64, usize), u32> {
        // SAFETY: the caller says so.
        let symbol = unsafe { CStr::from_ptr(symbol) }.to_str().unwrap();
        let Object::Module(image, addresses) = self.object(module) else {
            panic!("the handle is no module")
        };
        Ok((*addresses.get(symbol).ok_or(NOT_FOUND)?, image.variables[symbol]))
    }

    pub(crate) fn occupancy(&mut self, function: usize, threads: u32) -> Result<u32, u32> {
        let fits = threads <= self.function(function).kernel.max_threads;
        let blocks = MULTIPROCESSOR_THREADS
            .checked_div(threads.next_multiple_of(32))
            .ok_or(INVALID_VALUE)?;
        Ok(if fits { blocks.min(16) } else { 0 })
    }

    /// # Safety
    ///
    /// `symbol` ends in a NUL.
    pub(crate) unsafe fn find(
        &mut self,
        module: usize,
        symbol: *const c_char,
    ) -> Result<usize, u32> {
        // SAFETY: the caller says so.
        let symbol = unsafe { CStr::from_ptr(symbol) }.to_str().unwrap();
        let Object::Module(image, _) = self.object(module) else {
            panic!("the handle is no module")
        };
        let kernel = image.kernels.iter().find(|it| it.symbol == symbol).ok_or(NOT_FOUND)?.clone();
        let function = Function { module, kernel, shared_bytes: None, large_clusters: false };
        Ok(self.create(Object::Function(function)))
    }

    pub(crate) fn function(&mut self, handle: usize) -> &mut Function {
        let Object::Function(it) = self.object(handle) else { panic!("the handle is no function") };
        it
    }

    /// Notes a launch, whose `stream` is still a handle.
    pub(crate) fn launch(&mut self, function: usize, launch: Launched) -> Result<(), u32> {
        let kernel = &self.function(function).kernel;
        let fits = launch.block.iter().product::<u32>() <= kernel.max_threads
            && kernel.block.is_none_or(|only| only == launch.block)
            && !launch.grid.contains(&0);
        if !fits {
            return Err(INVALID_VALUE);
        }
        let (symbol, threads) = (kernel.symbol.clone(), launch.block.iter().product());
        if launch.is_cooperative
            && launch.grid.iter().product::<u32>()
                > MULTIPROCESSORS * self.occupancy(function, threads)?
        {
            return Err(COOPERATIVE_LAUNCH_TOO_LARGE);
        }
        self.submit(launch.stream, Work::Launch(function, Launched { symbol, ..launch }))
    }
}

/// Puts `text` and a NUL in a caller's buffer.
///
/// # Safety
///
/// `buffer` has `size` bytes.
pub(crate) unsafe fn write_text(buffer: *mut c_void, size: usize, text: &str) {
    // SAFETY: the caller says so.
    let buffer = unsafe { std::slice::from_raw_parts_mut(buffer.cast::<u8>(), size) };
    buffer[..=text.len()].copy_from_slice(format!("{text}\0").as_bytes());
}
