//! Which image runs on which device, and which of those is the best.

mod amd;
mod nvidia;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::fmt;

pub use amd::AmdDevice;
pub use nvidia::NvidiaDevice;

use crate::{Backend, Chip, Format, PtxVersion};

/// What selection needs to know of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The chip that it was compiled for.
    pub chip: Chip,
    /// Its format.
    pub format: Format,
    /// The version of the PTX in it.
    pub ptx_version: Option<PtxVersion>,
    /// AMD's code object version, times 100.
    pub abi: Option<u32>,
}

/// What selection needs to know of a device, which may be newer than any known [`Chip`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Device {
    /// An NVIDIA GPU.
    Nvidia(NvidiaDevice),
    /// An AMD GPU.
    Amd(AmdDevice),
    /// The host's processor.
    Cpu,
}

/// How well an image suits a device. Greater is better, field by field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Merit {
    /// Whether it is machine code, which loads without being compiled.
    native: bool,
    /// How near its chip is to the device.
    nearness: u16,
    /// How much portability it gave up.
    specialization: u8,
}

/// Why an image does not run on a device.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Misfit {
    /// It is for another kind of processor.
    Vendor(Backend),
    /// It is for a later chip.
    Newer,
    /// Machine code does not carry over to another major version.
    Generation,
    /// Machine code does not carry over to or from a Tegra chip.
    Tegra,
    /// It is for exactly one other chip.
    OtherChip,
    /// It is for a family that the device is not in.
    OtherFamily,
    /// The driver does not know its PTX version.
    Ptx {
        /// The image's version.
        version: PtxVersion,
        /// The driver's highest.
        known: PtxVersion,
    },
    /// It needs an AMD memory mode that the device is not in.
    Mode {
        /// `xnack` or `sramecc`.
        name: &'static str,
        /// What the image needs.
        on: bool,
    },
    /// It is a version 6 code object, and ROCm is too old for those.
    CodeObject,
    /// It is for a generic target, and ROCm is too old for those.
    Generic,
}

impl fmt::Display for Misfit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Vendor(Backend::Nvvm) => f.write_str("is for NVIDIA GPUs"),
            Self::Vendor(Backend::Rocdl) => f.write_str("is for AMD GPUs"),
            Self::Vendor(Backend::Cpu) => f.write_str("is for the CPU"),
            Self::Newer => f.write_str("is for a later chip"),
            Self::Generation => f.write_str("is machine code for another major version"),
            Self::Tegra => f.write_str("is machine code, which Tegra chips share with no other"),
            Self::OtherChip => f.write_str("runs on exactly that chip"),
            Self::OtherFamily => f.write_str("runs only on that chip's family"),
            Self::Ptx { version, known } => {
                write!(f, "is PTX {version}, and the driver knows only {known}: update the driver")
            }
            Self::Mode { name, on } => {
                write!(f, "needs `{name}` {}", if *on { "on" } else { "off" })
            }
            Self::CodeObject => f.write_str("is a version 6 code object, which needs ROCm 6.3"),
            Self::Generic => f.write_str("is for a generic target, which needs ROCm 6.4"),
        }
    }
}

impl Device {
    /// A device of this chip with the latest driver, such as `sm_86` or `gfx90a:sramecc+:xnack-`.
    pub fn named(name: &str) -> Option<Self> {
        if name == "cpu" {
            Some(Self::Cpu)
        } else if name.starts_with("gfx") {
            Some(Self::Amd(AmdDevice::new(name, (u32::MAX, 0))))
        } else {
            let number = name.strip_prefix("sm_")?.trim_end_matches(['a', 'f']).parse().ok()?;
            Some(Self::Nvidia(NvidiaDevice { number, cuda: (u32::MAX, 0) }))
        }
    }

    /// The indices of the images that run here, best first; or why each of them does not.
    pub fn select(&self, images: &[Candidate]) -> Result<Vec<usize>, Vec<Misfit>> {
        let (mut fitting, mut misfits) = (Vec::new(), Vec::new());
        for (index, image) in images.iter().enumerate() {
            match self.judge(image) {
                Ok(merit) => fitting.push((Reverse(merit), index)),
                Err(misfit) => misfits.push(misfit),
            }
        }
        if fitting.is_empty() {
            return Err(misfits);
        }
        fitting.sort();
        Ok(fitting.into_iter().map(|(_, index)| index).collect())
    }

    /// The chip to compile for, for an image that runs here.
    pub fn suggested_chip(&self) -> Option<Chip> {
        match self {
            Self::Nvidia(device) => device.suggested_chip().map(Chip::Nvidia),
            Self::Amd(device) => device.suggested_chip().map(Chip::Amd),
            Self::Cpu => Some(Chip::Cpu),
        }
    }

    fn judge(&self, image: &Candidate) -> Result<Merit, Misfit> {
        match (self, image.chip) {
            (Self::Nvidia(device), Chip::Nvidia(chip)) => device.judge(chip, image),
            (Self::Amd(device), Chip::Amd(chip)) => device.judge(chip, image),
            (Self::Cpu, Chip::Cpu) => Ok(Merit::default()),
            (_, chip) => Err(Misfit::Vendor(chip.backend())),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(device) => write!(f, "sm_{}", device.number),
            Self::Amd(device) => device.fmt(f),
            Self::Cpu => f.write_str("cpu"),
        }
    }
}
