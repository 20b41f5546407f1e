//! What both vendors' drivers keep: memory, streams, events and modules.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};

use crate::image::{Image, Kernel};
use crate::{Event, Launched, Machine};

/// The status that both vendors have for these.
pub(crate) const INVALID_VALUE: u32 = 1;
const OUT_OF_MEMORY: u32 = 2;
pub(crate) const NO_DEVICE: u32 = 100;
const NOT_FOUND: u32 = 500;

const MEMORY_BYTES: usize = 1 << 30;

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
    objects: BTreeMap<usize, (usize, Object)>,
    handles: usize,
    streams: usize,
    /// By address, which the host cannot follow.
    memory: BTreeMap<u64, (usize, Vec<u8>)>,
    allocations: u64,
}

pub(crate) enum Object {
    Stream(usize),
    /// With the stream that it was last recorded on.
    Event(Option<usize>),
    Module(Image),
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

    fn object(&mut self, handle: usize) -> &mut Object {
        let (device, object) = self.state.objects.get_mut(&handle).expect("the handle is dead");
        assert_eq!(*device, current(), "the handle is another device's");
        object
    }

    pub(crate) fn destroy(&mut self, handle: usize) {
        if let Object::Module(_) = self.object(handle) {
            self.events.push(Event::Unload);
        }
        self.state.objects.retain(|&key, (_, object)| {
            key != handle && !matches!(object, Object::Function(it) if it.module == handle)
        });
    }

    pub(crate) fn create_stream(&mut self) -> usize {
        self.state.streams += 1;
        self.create(Object::Stream(self.state.streams))
    }

    /// The number of the stream with this handle.
    pub(crate) fn stream(&mut self, handle: usize) -> usize {
        current();
        match (handle != 0).then(|| self.object(handle)) {
            None => 0,
            Some(Object::Stream(number)) => *number,
            Some(_) => panic!("the handle is no stream"),
        }
    }

    pub(crate) fn synchronize(&mut self, stream: usize) {
        let stream = self.stream(stream);
        self.events.push(Event::Synchronize(stream));
    }

    fn recorded_on(&mut self, event: usize) -> &mut Option<usize> {
        let Object::Event(stream) = self.object(event) else { panic!("the handle is no event") };
        stream
    }

    pub(crate) fn record(&mut self, event: usize, stream: usize) {
        *self.recorded_on(event) = Some(self.stream(stream));
    }

    pub(crate) fn wait(&mut self, stream: usize, event: usize) {
        let stream = self.stream(stream);
        let other = self.recorded_on(event).filter(|&other| other != stream);
        self.events.extend(other.map(|other| Event::Wait(stream, other)));
    }

    pub(crate) fn allocate(&mut self, bytes: usize) -> Result<u64, u32> {
        match bytes {
            0 => Err(INVALID_VALUE),
            MEMORY_BYTES.. => Err(OUT_OF_MEMORY),
            _ => {
                self.state.allocations += 1;
                let address = (0x7AB0 + self.state.allocations) << 32 | 0x1234_5600;
                self.state.memory.insert(address, (current(), vec![0xCD; bytes]));
                Ok(address)
            }
        }
    }

    pub(crate) fn free(&mut self, address: u64) {
        let (device, _) = self.state.memory.remove(&address).expect("nothing is allocated there");
        assert_eq!(device, current(), "the memory is another device's");
        self.events.push(Event::Free(address));
    }

    /// The memory for a copy on `stream`.
    pub(crate) fn memory(&mut self, address: u64, bytes: usize, stream: usize) -> &mut [u8] {
        let stream = self.stream(stream);
        self.events.push(Event::Copy(stream));
        let found = self.state.memory.range_mut(..=address).next_back();
        let (start, (device, memory)) = found.expect("nothing is allocated there");
        assert_eq!(*device, current(), "the memory is another device's");
        &mut memory[(address - start) as usize..][..bytes]
    }

    pub(crate) fn load(&mut self, image: Image) -> usize {
        self.events.push(Event::Load(format!("{} {}", image.target, image.format)));
        self.create(Object::Module(image))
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
        let Object::Module(image) = self.object(module) else { panic!("the handle is no module") };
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
        let (symbol, stream) = (kernel.symbol.clone(), self.stream(launch.stream));
        self.events.push(Event::Launch(Launched { symbol, stream, ..launch }));
        Ok(())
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
