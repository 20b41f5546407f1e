//! Everything that can go wrong between opening a device and reading a result.

use std::fmt;

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. `Debug` gives the same text as `Display`, for `unwrap` and `main`.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// No device of the wanted kind is present.
    #[non_exhaustive]
    NoDevice {
        /// Each kind that was tried, and what was found.
        tried: Vec<String>,
    },
    /// A text does not name a device or a chip.
    #[non_exhaustive]
    BadName {
        /// The text.
        name: String,
        /// What was expected.
        expected: &'static str,
    },
    /// None of a module's images runs on the device.
    #[non_exhaustive]
    NoImage {
        /// The module.
        module: &'static str,
        /// The device.
        device: String,
        /// Each image, with why it does not fit.
        misfits: Vec<String>,
        /// The target that would.
        target: Option<String>,
        /// Why the module lacks an image that fits.
        gap: Gap,
    },
    /// The image that was loaded lacks the kernel.
    #[non_exhaustive]
    NoKernel {
        /// The kernel.
        kernel: String,
        /// The module.
        module: &'static str,
        /// The chip of the image that was loaded.
        loaded: &'static str,
        /// The chips whose images have the kernel.
        chips: Vec<&'static str>,
    },
    /// An image needs a later release of this crate.
    #[non_exhaustive]
    Incompatible {
        /// The source that it was compiled from.
        source: &'static str,
        /// What could not be understood.
        reason: String,
    },
    /// The grid, block, cluster, shared memory or stream does not suit the kernel or the device.
    #[non_exhaustive]
    Launch {
        /// The kernel.
        kernel: String,
        /// What is wrong.
        reason: String,
    },
    /// An argument is not what the kernel was compiled for.
    #[non_exhaustive]
    Argument {
        /// The kernel.
        kernel: String,
        /// The parameter's place among the kernel's, from 0.
        index: usize,
        /// The parameter's name, if the source has one.
        name: Option<String>,
        /// What is wrong.
        reason: String,
    },
    /// Memory cannot be allocated or copied as asked.
    #[non_exhaustive]
    Memory {
        /// What is wrong.
        reason: String,
    },
    /// Work cannot be captured as a graph, or a graph cannot be launched.
    #[non_exhaustive]
    Graph {
        /// What is wrong.
        reason: String,
    },
    /// The driver failed, or is installed but broken.
    Driver(Box<DriverError>),
    /// A kernel did something wrong on the CPU.
    Fault(Box<Fault>),
}

/// Why a module has no image for a device.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Gap {
    /// It has no image at all.
    NoTargets,
    /// A rule's `exclude-targets` takes it off the device's chip.
    Excluded,
    /// It was not built for the device's chip.
    NotBuilt,
    /// It was not built for the cpu, or not for this host's.
    NotBuiltForHost,
    /// It was built for the device's chip, in a form that the driver is too old for.
    OldDriver,
    /// This release knows no chip whose images would run on the device.
    UnknownDevice,
}

/// A failure of CUDA or HIP.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DriverError {
    /// The driver's function that failed, or the library that could not be used.
    pub call: &'static str,
    /// The driver's status code.
    pub code: Option<u32>,
    /// The name and description of the status.
    pub message: String,
    /// The module that was being loaded, and its image.
    pub module: Option<String>,
    /// The kernel that was being launched. GPUs report a kernel's crash later, and then this is
    /// the last one that was launched on the stream.
    pub kernel: Option<String>,
    /// What the driver's compiler said.
    pub log: Option<String>,
}

/// A bug in a kernel, found while it ran on the CPU.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The kind of bug.
    pub kind: FaultKind,
    /// What happened.
    pub message: String,
    /// The kernel.
    pub kernel: String,
    /// The source file.
    pub file: String,
    /// The line in it, if the source has lines.
    pub line: Option<u32>,
    /// The block: the first in the grid that failed.
    pub block: [u32; 3],
    /// The thread in that block.
    pub thread: [u32; 3],
}

/// A kind of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// An access outside the memory that its index or pointer is meant for.
    OutOfBounds,
    /// A failed assertion, or a trap.
    Assertion,
    /// Threads that wait for others that never come.
    Divergence,
    /// A panic in a Rust kernel.
    Panic,
    /// An access through a null pointer, or of a buffer that has been freed.
    InvalidPointer,
    /// An access at an address that is not aligned for its type.
    Misaligned,
    /// More recursion or local memory than a thread has room for.
    StackOverflow,
    /// Two accesses by different threads, one of them a write, that nothing orders.
    Race,
    /// A read of shared memory that nothing has written.
    Uninitialized,
    /// Threads that watch memory that no other will change.
    Deadlock,
}

impl Error {
    pub(crate) fn driver(call: &'static str, code: Option<u32>, message: String) -> Self {
        let error = DriverError { call, code, message, module: None, kernel: None, log: None };
        Self::Driver(Box::new(error))
    }

    /// Adds what the caller knows to an error of the driver.
    pub(crate) fn explained(mut self, explain: impl FnOnce(&mut DriverError)) -> Self {
        if let Self::Driver(error) = &mut self {
            explain(error);
        }
        self
    }

    pub(crate) fn driver_code(&self) -> Option<u32> {
        if let Self::Driver(error) = self { error.code } else { None }
    }
}

impl Gap {
    /// The last lines of the error, where the device's images are those for `target`.
    fn advice(self, target: &str) -> String {
        let add = format!(
            "help: add \"{target}\" to the module's `targets` under [package.metadata.gpukernel]"
        );
        match self {
            Self::NoTargets => {
                "note: GPUKERNEL_ONLY, GPUKERNEL_CHIPS or `exclude-targets` left it no target"
                    .into()
            }
            Self::Excluded => {
                format!("note: a rule's `exclude-targets` takes the module off \"{target}\"")
            }
            Self::NotBuilt => add,
            Self::NotBuiltForHost => format!(
                "{add}\nnote: prebuilt kernels have cpu objects only for the hosts in `cpu-hosts`; \
                 for another, install cargo-gpukernel and build with GPUKERNEL_PREBUILT=ignore"
            ),
            Self::OldDriver => format!(
                "help: update the driver, or build \"{target}\" for an older one: as a cubin, or \
                 with a lower `abi`"
            ),
            Self::UnknownDevice => "note: this release cannot compile for that device".into(),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDevice { tried } => {
                f.write_str("found no device to run on")?;
                tried.iter().try_for_each(|reason| write!(f, "\n  {reason}"))
            }
            Self::BadName { name, expected } => write!(f, "`{name}` is not {expected}"),
            Self::NoImage { module, device, misfits, target, gap } => {
                match gap {
                    Gap::NoTargets => {
                        write!(f, "module `{module}` has no image, for {device} or any other")?;
                    }
                    _ => write!(f, "module `{module}` has no image that runs on {device}")?,
                }
                misfits.iter().try_for_each(|misfit| write!(f, "\n  {misfit}"))?;
                write!(f, "\n{}", gap.advice(target.as_deref().unwrap_or_default()))
            }
            Self::NoKernel { kernel, module, chips, .. } if chips.is_empty() => {
                write!(f, "no embedded image of module `{module}` has a kernel `{kernel}`")
            }
            Self::NoKernel { kernel, module, loaded, chips } => write!(
                f,
                "the {loaded} image of module `{module}` has no kernel `{kernel}`; it is in those \
                 for {}",
                chips.join(", ")
            ),
            Self::Incompatible { source, reason } => {
                write!(f, "an image of `{source}` needs a later release of gpukernel: {reason}")
            }
            Self::Launch { kernel, reason } => write!(f, "cannot launch `{kernel}`: {reason}"),
            Self::Argument { kernel, name: Some(name), reason, .. } => {
                write!(f, "cannot launch `{kernel}`: argument `{name}` {reason}")
            }
            Self::Argument { kernel, index, reason, .. } => {
                write!(f, "cannot launch `{kernel}`: argument `arg{index}` {reason}")
            }
            Self::Memory { reason } | Self::Graph { reason } => f.write_str(reason),
            Self::Driver(error) => error.fmt(f),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl fmt::Display for DriverError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} failed", self.call)?;
        if let Some(module) = &self.module {
            write!(f, " for module {module}")?;
        }
        if let Some(kernel) = &self.kernel {
            write!(f, " at kernel `{kernel}`")?;
        }
        write!(f, ": {}", self.message)?;
        self.log.iter().flat_map(|log| log.lines()).try_for_each(|line| write!(f, "\n  {line}"))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { message, kernel, file, block, thread, .. } = self;
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(f, "{file}{line}: {message} (kernel `{kernel}`, block {block:?}, thread {thread:?})")
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
