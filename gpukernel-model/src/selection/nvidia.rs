//! NVIDIA's rules of compatibility.

use super::{Candidate, Merit, Misfit};
use crate::{Format, NvidiaChip, PtxVersion, Specialization};

/// An NVIDIA GPU and its driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NvidiaDevice {
    /// Ten times the compute capability's major plus its minor.
    pub number: u16,
    /// The highest CUDA version that the driver supports.
    pub cuda: (u32, u32),
}

/// The chips of Tegra systems.
const TEGRA: [u16; 6] = [53, 62, 72, 87, 101, 110];

impl NvidiaDevice {
    /// The highest PTX version that the driver can compile.
    pub fn ptx(self) -> PtxVersion {
        let (major, minor) = self.cuda;
        let minor = minor.min(9) as u16;
        PtxVersion(match major {
            ..=8 => 50,
            9 => 60 + minor,
            10 => 63 + minor,
            11 => 70 + minor,
            // CUDA 12.6 brought no new version.
            12 => 80 + minor - u16::from(minor >= 6),
            13 => 90 + minor,
            _ => 100,
        })
    }

    pub(super) fn judge(self, chip: NvidiaChip, image: &Candidate) -> Result<Merit, Misfit> {
        self.can_have(chip)?;
        let as_ptx = || self.compiles(image.ptx_version.unwrap_or(chip.min_ptx())).map(|()| false);
        let as_cubin = || self.shares_machine_code(chip).map(|()| true);
        let native = match image.format {
            Format::Cubin => as_cubin(),
            Format::Fatbin => as_cubin().or_else(|_| as_ptx()),
            _ => as_ptx(),
        }?;
        Ok(Merit { native, nearness: chip.number(), specialization: chip.specialization() as u8 })
    }

    pub(super) fn suggested_chip(self) -> Option<NvidiaChip> {
        let portable = |chip: &NvidiaChip| chip.specialization() == Specialization::Portable;
        let usable = |chip: &NvidiaChip| {
            self.can_have(*chip).is_ok() && self.compiles(chip.min_ptx()).is_ok()
        };
        NvidiaChip::known().filter(portable).filter(usable).max()
    }

    /// Whether the device has every instruction of `chip`.
    fn can_have(self, chip: NvidiaChip) -> Result<(), Misfit> {
        if chip.number() > self.number {
            return Err(Misfit::Newer);
        }
        match chip.specialization() {
            Specialization::Architecture if chip.number() != self.number => Err(Misfit::OtherChip),
            // A family is as wide as its machine code reaches.
            Specialization::Family => self.shares_machine_code(chip).or(Err(Misfit::OtherFamily)),
            _ => Ok(()),
        }
    }

    fn shares_machine_code(self, chip: NvidiaChip) -> Result<(), Misfit> {
        let numbers = [chip.number(), self.number];
        if chip.number() / 10 != self.number / 10 {
            Err(Misfit::Generation)
        } else if chip.number() != self.number && numbers.iter().any(|n| TEGRA.contains(n)) {
            Err(Misfit::Tegra)
        } else {
            Ok(())
        }
    }

    fn compiles(self, version: PtxVersion) -> Result<(), Misfit> {
        let known = self.ptx();
        if version > known { Err(Misfit::Ptx { version, known }) } else { Ok(()) }
    }
}
