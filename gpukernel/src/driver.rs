//! What the rest of the crate asks of CUDA, HIP and the CPU.

#[cfg(feature = "cpu")]
pub(crate) mod cpu;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
#[cfg(feature = "hip")]
mod hip;
#[cfg(any(feature = "cuda", feature = "hip"))]
mod library;

use std::alloc::Layout;
use std::any::Any;

use gpukernel_model::{Kernel, selection};

use crate::launch::geometry::{Geometry, Limits};
use crate::{DeviceKind, Error, Image, Result};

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
        DeviceKind::Cuda => cuda::probe(),
        #[cfg(feature = "hip")]
        DeviceKind::Hip => hip::probe(),
        #[cfg(feature = "cpu")]
        DeviceKind::Cpu => Ok(cpu::probe()),
        #[allow(unreachable_patterns)]
        _ => Ok(Presence::Absent(format!("gpukernel was built without its `{kind}` feature"))),
    }
}

/// A device as its driver gives it.
pub(crate) struct Opened {
    pub(crate) driver: Box<dyn Driver>,
    /// The default stream.
    pub(crate) queue: Box<dyn Queue>,
    pub(crate) description: Description,
}

/// An address space. Devices that have the same one can share buffers and streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

/// One open device.
pub(crate) trait Driver: Send + Sync {
    /// Allocates at least one byte.
    fn allocate(&self, layout: Layout) -> Result<u64>;

    /// # Safety
    ///
    /// `allocate` gave `address` for `layout`, and nothing uses it any more.
    unsafe fn free(&self, address: u64, layout: Layout);

    fn new_queue(&self) -> Result<Box<dyn Queue>>;

    /// Loads an image that selection chose for this device.
    fn load(&self, image: &'static Image, kernels: &[Kernel]) -> Result<Box<dyn Program>>;

    /// Whether `error` from `load` says only that the driver is too old for that image.
    fn may_load_another(&self, _error: &Error) -> bool {
        false
    }

    /// Waits for every queue.
    fn synchronize(&self) -> Result<()>;
}

/// A stream. Its unsafe methods need `bytes` bytes, at least one, at each address.
pub(crate) trait Queue: Any + Send + Sync {
    /// Copies to the device after the work so far, and waits for that.
    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()>;

    /// Copies from the device after the work so far, and waits for that.
    unsafe fn read(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()>;

    /// Fills with zeros after the work so far.
    unsafe fn zero(&self, at: u64, bytes: usize) -> Result<()>;

    /// Holds later work back until `other`, of the same [`Space`], has done what it has now.
    fn wait_for(&self, other: &dyn Queue) -> Result<()>;

    fn synchronize(&self) -> Result<()>;
}

impl dyn Queue {
    /// The driver's own type, for a queue whose [`Space`] has been compared.
    pub(crate) fn downcast<Q: Queue>(&self) -> &Q {
        (self as &dyn Any).downcast_ref().expect("queues of one space have one type")
    }
}

/// A loaded image. Kernels are named by their index in its list.
pub(crate) trait Program: Send + Sync {
    /// The most threads that a block of this kernel has registers for.
    fn max_threads(&self, index: usize, kernel: &Kernel) -> Result<Option<u32>>;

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
}
