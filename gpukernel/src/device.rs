//! A processor that runs kernels, with its memory.

use std::fmt;
use std::sync::Arc;

use crate::driver::{Description, Driver, Opened, Space};
use crate::launch::geometry::Limits;
use crate::stream::StreamState;
use crate::{Error, Module, Result, Stream, graph};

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

/// What a device has, and what it allows. The CPU has an NVIDIA GPU's limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Properties {
    /// The number of multiprocessors. On the CPU it is that of the host's threads, up to 16.
    pub multiprocessors: u32,
    /// The most threads that one multiprocessor holds at a time.
    pub multiprocessor_threads: u32,
    /// The lanes of a subgroup, unless a module has been built for another number.
    pub subgroup_size: u32,
    /// The most threads in a block.
    pub max_block_threads: u32,
    /// The largest block along each axis.
    pub max_block: [u32; 3],
    /// The largest grid along each axis, in blocks.
    pub max_grid: [u32; 3],
    /// The most shared memory of a block, static and dynamic together.
    pub max_shared_bytes: u32,
    /// The size of a GPU's second-level cache.
    pub l2_bytes: Option<u32>,
    /// Whether it takes [`Launch::cooperative`](crate::Launch::cooperative).
    pub has_cooperative_launch: bool,
}

impl Properties {
    /// Those that follow from `limits`.
    pub(crate) fn of(limits: &Limits) -> Self {
        Self {
            multiprocessors: 1,
            multiprocessor_threads: limits.block_threads,
            subgroup_size: 32,
            max_block_threads: limits.block_threads,
            max_block: limits.block,
            max_grid: limits.grid,
            max_shared_bytes: limits.shared_bytes,
            l2_bytes: None,
            has_cooperative_launch: true,
        }
    }
}

/// A device's memory, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryInfo {
    /// What no program is using.
    pub free: u64,
    /// All of it.
    pub total: u64,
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

    /// The number of its multiprocessors, which AMD calls compute units.
    pub fn multiprocessors(&self) -> u32 {
        self.properties().multiprocessors
    }

    /// What it has, and what it allows.
    pub fn properties(&self) -> &Properties {
        &self.description().properties
    }

    /// How much of its memory is free now. That of the CPU is the host's.
    pub fn memory(&self) -> Result<MemoryInfo> {
        self.driver().memory()
    }

    /// The stream of copies, and of launches that name no other.
    #[inline]
    pub fn default_stream(&self) -> &Stream {
        &self.0.stream
    }

    /// Makes a stream, whose launches may overlap with those of others.
    pub fn new_stream(&self) -> Result<Stream> {
        Ok(Stream::new(self.driver().new_queue()?, self.space()))
    }

    /// Waits for all work on the device, on every stream.
    pub fn synchronize(&self) -> Result<()> {
        graph::refuse_waiting("a wait for the device")?;
        self.default_stream().synchronize()?;
        self.driver().synchronize()
    }

    pub(crate) fn require_own(&self, stream: &StreamState) -> Result<()> {
        match stream.space == self.space() {
            true => Ok(()),
            false => Err(Error::Memory { reason: format!("the stream is not one of {self}") }),
        }
    }

    pub(crate) fn driver(&self) -> &dyn Driver {
        &*self.0.driver
    }

    #[inline]
    pub(crate) fn description(&self) -> &Description {
        &self.0.description
    }

    #[inline]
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
