//! What the rest of the crate asks of CUDA, HIP and the CPU.

#[cfg(feature = "cpu")]
pub(crate) mod cpu;
#[cfg(any(feature = "cuda", feature = "hip"))]
pub(crate) mod gpu;

use std::alloc::Layout;
use std::any::Any;
use std::ops::Range;
use std::time::Duration;

use gpukernel_model::{Global, Kernel, selection};

use crate::launch::geometry::{Geometry, Limits};
use crate::{DeviceKind, Error, Image, MemoryInfo, Properties, Result};

/// Whether a machine has devices of some kind.
pub(crate) enum Presence {
    /// At least one.
    Present { count: usize, open: fn(usize) -> Result<Opened> },
    /// None, for this reason.
    Absent(String),
}

/// Looks for devices. A driver that is installed but does not work is an error.
pub(crate) fn probe(kind: DeviceKind) -> Result<Presence> {
    match kind {
        #[cfg(feature = "cuda")]
        DeviceKind::Cuda => gpu::cuda::probe(),
        #[cfg(feature = "hip")]
        DeviceKind::Hip => gpu::hip::probe(),
        #[cfg(feature = "cpu")]
        DeviceKind::Cpu => Ok(cpu::probe()),
        #[allow(unreachable_patterns)]
        _ => Ok(Presence::Absent(format!("gpukernel was built without its `{kind}` feature"))),
    }
}

/// The thread's current CUDA context, as a [`Space::id`], and the index of its device.
pub(crate) fn current_context() -> Option<(usize, usize)> {
    #[cfg(feature = "cuda")]
    return gpu::cuda::current_context();
    #[cfg(not(feature = "cuda"))]
    None
}

/// Runs `body`, and leaves the thread with the CUDA context that it had.
pub(crate) fn keeping_context<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    #[cfg(feature = "cuda")]
    return gpu::cuda::keeping_context(body);
    #[cfg(not(feature = "cuda"))]
    body()
}

/// A device as its driver gives it.
pub(crate) struct Opened {
    pub(crate) driver: Box<dyn Driver>,
    /// The default stream.
    pub(crate) queue: Box<dyn Queue>,
    pub(crate) description: Description,
}

/// An address space. Devices that have the same one can share buffers and streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Space {
    pub(crate) kind: DeviceKind,
    pub(crate) id: usize,
}

pub(crate) struct Description {
    pub(crate) space: Space,
    pub(crate) index: usize,
    pub(crate) name: String,
    pub(crate) driver_version: Option<String>,
    pub(crate) chip: selection::Device,
    pub(crate) limits: Limits,
    pub(crate) properties: Properties,
}

/// Where an allocation lies, and when it is made and freed.
#[derive(Clone, Copy)]
pub(crate) enum Heap<'a> {
    Device,
    /// On the device, in the order of this queue's work.
    Ordered(&'a dyn Queue),
    /// On the host, where the device reaches it at the same address.
    Pinned,
    /// Wherever it was last used.
    Managed,
}

/// One open device.
pub(crate) trait Driver: Send + Sync {
    /// Allocates at least one byte.
    fn allocate(&self, layout: Layout, heap: Heap) -> Result<u64>;

    /// # Safety
    ///
    /// `allocate` gave `address` from this heap, and no work uses it but that of the heap's queue.
    unsafe fn free(&self, address: u64, heap: Heap);

    fn memory(&self) -> Result<MemoryInfo>;

    /// Whether `bytes` at `address` can be valid memory. A GPU's driver checks that by itself.
    fn may_hold(&self, _address: u64, _bytes: usize) -> bool {
        true
    }

    /// Locks the host's pages. Both vendors have the same `flags`.
    ///
    /// # Safety
    ///
    /// The memory stays allocated until it is unpinned.
    unsafe fn pin(&self, _address: u64, _bytes: usize, _flags: u32) -> Result<()> {
        Ok(())
    }

    /// # Safety
    ///
    /// No work uses the memory.
    unsafe fn unpin(&self, _address: u64) -> Result<()> {
        Ok(())
    }

    /// Where the device has the pinned memory at `address`.
    fn mapped(&self, address: u64) -> Result<u64> {
        Ok(address)
    }

    /// Makes it the calling thread's current device, for other libraries.
    fn bind(&self) -> Result<()> {
        Ok(())
    }

    /// The attribute that has this number in the vendor's header.
    fn attribute(&self, _which: u32) -> Option<u32> {
        None
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>>;

    /// The handle of a new stream, which nothing owns. A blocking one is in order with the null stream.
    fn create_stream(&self, is_blocking: bool) -> Result<usize>;

    /// # Safety
    ///
    /// `handle` is a stream that nothing owns, and that nothing uses later.
    unsafe fn destroy_stream(&self, handle: usize) -> Result<()>;

    /// # Safety
    ///
    /// `handle` is a stream of this device for as long as the queue lives.
    unsafe fn queue_at(&self, handle: usize) -> Box<dyn Queue>;

    /// Loads an image that selection chose for this device.
    fn load(&self, image: &'static Image, kernels: &[Kernel]) -> Result<Box<dyn Code>>;

    /// Whether `error` from `load` says only that the driver is too old for that image.
    fn may_load_another(&self, _error: &Error) -> bool {
        false
    }

    /// Turns the work that `enqueue` puts on a queue into one piece, without doing it. `None`
    /// where the driver cannot.
    fn combine(
        &self,
        _has_cooperative: bool,
        _enqueue: &dyn Fn(&dyn Queue) -> Result<()>,
    ) -> Result<Option<Box<dyn Combined>>> {
        Ok(None)
    }

    /// Waits for every queue.
    fn synchronize(&self) -> Result<()>;
}

/// A copy or a fill of at least one byte.
#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    Copy { to: u64, from: u64, bytes: usize, route: Route },
    Fill { at: u64, pattern: Pattern, count: usize },
}

/// The way of a copy, as its queue's device sees it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Route {
    In,
    Out,
    Within,
    /// To or from another device of its kind, or within the host.
    Other,
}

#[derive(Clone, Copy)]
pub(crate) enum Pattern {
    U8(u8),
    U16(u16),
    U32(u32),
}

/// A stream. Queues and marks that it is given are of a device of its kind.
pub(crate) trait Queue: Any + Send + Sync {
    /// # Safety
    ///
    /// The memory is valid, and nothing else changes it or reads what is written, until that ends.
    unsafe fn transfer(&self, transfer: Transfer) -> Result<()>;

    /// Marks the end of the work so far.
    fn mark(&self, is_timed: bool) -> Result<Box<dyn Mark>>;

    /// Holds later work back until `mark` is reached.
    fn wait_for(&self, mark: &dyn Mark) -> Result<()>;

    fn is_idle(&self) -> Result<bool>;

    /// What the vendor's API calls it.
    fn handle(&self) -> usize;

    fn synchronize(&self) -> Result<()>;
}

/// A point in a queue's work.
pub(crate) trait Mark: Any + Send + Sync {
    fn is_reached(&self) -> Result<bool>;

    fn synchronize(&self) -> Result<()>;

    /// The time since a mark of the same [`Space`], unless that came later. Both are reached.
    fn since(&self, start: &dyn Mark) -> Result<Option<Duration>>;
}

/// The driver's own type of a queue or a mark, whose kind of device has been compared.
pub(crate) fn downcast<T: Any>(it: &dyn Any) -> &T {
    it.downcast_ref().expect("devices of one kind have one driver")
}

/// Work that a driver starts with one call.
pub(crate) trait Combined: Send + Sync {
    /// # Safety
    ///
    /// `queue` is of this device's [`Space`], each part could be put on it, and no other thread is
    /// in this call.
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()>;
}

/// A loaded image. Kernels are named by their index in its list.
pub(crate) trait Code: Send + Sync {
    /// The most threads that a block of this kernel has registers for.
    fn max_threads(&self, index: usize, kernel: &Kernel) -> Result<Option<u32>>;

    /// How many blocks of this size one multiprocessor holds at a time.
    fn occupancy(&self, index: usize, kernel: &Kernel, threads: u32, shared: u32) -> Result<u32>;

    /// The addresses of one of the image's variables.
    fn global(&self, global: &Global) -> Result<Range<u64>>;

    /// # Safety
    ///
    /// `queue` is of this device's [`Space`], and the kernel does nothing undefined.
    unsafe fn launch(&self, dispatch: &Dispatch, queue: &dyn Queue) -> Result<()>;
}

/// A launch that has passed every check.
pub(crate) struct Dispatch<'a> {
    pub(crate) index: usize,
    pub(crate) kernel: &'a Kernel,
    pub(crate) geometry: Geometry,
    /// Laid out by the kernel's slots.
    pub(crate) arguments: &'a [u8],
    /// The addresses that each parameter was lent, unless it is a value or a bare address.
    pub(crate) lent: &'a dyn Fn(usize) -> Option<Range<u64>>,
}
