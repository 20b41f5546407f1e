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
    /// The driver failed, or is installed but broken.
    Driver(Box<DriverError>),
    /// A kernel did something wrong on the CPU.
    Fault(Box<Fault>),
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
    /// An access outside a memref.
    OutOfBounds,
    /// A failed assertion, or a trap.
    Assertion,
    /// Threads that wait for others that never come.
    Divergence,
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

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoDevice { tried } => {
                f.write_str("found no device to run on")?;
                tried.iter().try_for_each(|reason| write!(f, "\n  {reason}"))
            }
            Self::BadName { name, expected } => write!(f, "`{name}` is not {expected}"),
            Self::NoImage { module, device, misfits, .. } if misfits.is_empty() => write!(
                f,
                "module `{module}` has no image, for {device} or any other\nnote: \
                 GPUKERNEL_ONLY, GPUKERNEL_CHIPS or `exclude-targets` left it no target"
            ),
            Self::NoImage { module, device, misfits, target } => {
                write!(f, "module `{module}` has no image that runs on {device}")?;
                misfits.iter().try_for_each(|misfit| write!(f, "\n  {misfit}"))?;
                match target.as_deref() {
                    Some("cpu") => f.write_str(
                        "\nhelp: add \"cpu\" to the module's `targets` under \
                         [package.metadata.gpukernel]\nnote: prebuilt kernels have cpu objects \
                         only for the hosts in `cpu-hosts`; for another, install cargo-gpukernel \
                         and build with GPUKERNEL_PREBUILT=ignore",
                    ),
                    Some(target)
                        if misfits.iter().any(|it| it.split(' ').next() == Some(target)) =>
                    {
                        write!(
                            f,
                            "\nhelp: update the driver, or build \"{target}\" for an older one: as a \
                             cubin, or with a lower `abi`"
                        )
                    }
                    Some(target) => write!(
                        f,
                        "\nhelp: add \"{target}\" to the module's `targets` under \
                         [package.metadata.gpukernel]"
                    ),
                    None => f.write_str("\nnote: this release cannot compile for that device"),
                }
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
            Self::Memory { reason } => f.write_str(reason),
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
