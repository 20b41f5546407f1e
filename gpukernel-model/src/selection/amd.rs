//! AMD's rules of compatibility.

use std::fmt;

use super::{Candidate, Merit, Misfit};
use crate::AmdChip;

/// An AMD GPU and its driver.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AmdDevice {
    target_id: String,
    rocm: (u32, u32),
}

impl AmdDevice {
    /// A device by the target id that HIP reports, such as `gfx90a:sramecc+:xnack-`, and HIP's
    /// version.
    pub fn new(target_id: &str, rocm: (u32, u32)) -> Self {
        Self { target_id: target_id.to_owned(), rocm }
    }

    pub(super) fn judge(&self, chip: AmdChip, image: &Candidate) -> Result<Merit, Misfit> {
        if !chip.members().contains(&self.processor()) {
            return Err(if chip.is_generic() { Misfit::OtherFamily } else { Misfit::OtherChip });
        }
        let mut specialization = 0;
        for (name, needed) in [("sramecc", chip.sramecc()), ("xnack", chip.xnack())] {
            let Some(on) = needed else { continue };
            if self.mode(name) != Some(on) {
                return Err(Misfit::Mode { name, on });
            }
            specialization += 1;
        }
        if chip.is_generic() && self.rocm < (6, 4) {
            return Err(Misfit::Generic);
        }
        if image.abi >= Some(600) && self.rocm < (6, 3) {
            return Err(Misfit::CodeObject);
        }
        Ok(Merit { native: true, nearness: (!chip.is_generic()).into(), specialization })
    }

    pub(super) fn suggested_chip(&self) -> Option<AmdChip> {
        AmdChip::known().find(|chip| chip.processor() == self.processor())
    }

    fn processor(&self) -> &str {
        self.target_id.split(':').next().unwrap_or_default()
    }

    fn mode(&self, name: &str) -> Option<bool> {
        self.target_id.split(':').find_map(|part| part.strip_prefix(name)).map(|sign| sign == "+")
    }
}

impl fmt::Display for AmdDevice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.target_id)
    }
}
