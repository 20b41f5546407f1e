//! A processor that runs kernels, with its memory.

use std::fmt;
use std::sync::Arc;

use crate::driver::{Description, Driver, Opened, Space};
use crate::{Buffer, Element, Module, Result, Stream};

/// The way that a device is reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// An NVIDIA GPU, through the CUDA driver.
    Cuda,
    /// An AMD GPU, through HIP.
    Hip,
    /// The host's processor.
    Cpu,
}

impl DeviceKind {
    /// Every kind, in the order that they are tried.
    pub(crate) const ALL: [Self; 3] = [Self::Cuda, Self::Hip, Self::Cpu];
}

impl fmt::Display for DeviceKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cuda => "cuda",
            Self::Hip => "hip",
            Self::Cpu => "cpu",
        })
    }
}

/// A GPU, or the host's processor. Clones share it, and any thread may use it.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    stream: Stream,
    driver: Box<dyn Driver>,
    description: Description,
}

impl Device {
    pub(crate) fn new(Opened { driver, queue, description }: Opened) -> Self {
        let stream = Stream::new(queue, description.space);
        Self(Arc::new(Shared { stream, driver, description }))
    }

    /// The way that it is reached.
    pub fn kind(&self) -> DeviceKind {
        self.space().kind
    }

    /// Its place among the devices of its kind.
    pub fn index(&self) -> usize {
        self.description().index
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.description().name
    }

    /// Its chip: `sm_90`, `gfx942:sramecc+:xnack-`, `cpu`.
    pub fn chip(&self) -> String {
        self.description().chip.to_string()
    }

    /// The most shared memory that one block can have, static and dynamic together, in bytes.
    pub fn max_shared_bytes(&self) -> u32 {
        self.description().limits.shared_bytes
    }

    /// Whether one of the images of `module` runs here.
    pub fn can_run(&self, module: &Module) -> bool {
        module.select(&self.description().chip, self).is_ok()
    }

    /// Copies `values` into a new buffer.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        Buffer::with_values(self, values)
    }

    /// Makes a buffer of `len` zeros.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::zeroed(self, len)
    }

    /// The stream of copies, and of launches that name no other.
    pub fn default_stream(&self) -> &Stream {
        &self.0.stream
    }

    /// Makes a stream, whose launches may overlap with those of others.
    pub fn new_stream(&self) -> Result<Stream> {
        Ok(Stream::new(self.driver().new_queue()?, self.space()))
    }

    /// Waits for all work on the device, on every stream.
    pub fn synchronize(&self) -> Result<()> {
        self.default_stream().synchronize()?;
        self.driver().synchronize()
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    pub(crate) fn description(&self) -> &Description {
        &self.0.description
    }

    pub(crate) fn space(&self) -> Space {
        self.description().space
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Description { index, name, chip, driver_version, .. } = self.description();
        match driver_version {
            Some(version) => write!(f, "{}:{index} ({name}, {chip}, {version})", self.kind()),
            None => write!(f, "{} ({name})", self.kind()),
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({self})")
    }
}
