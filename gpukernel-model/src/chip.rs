//! Chips: the processors that a module can be compiled for.

mod amd;
mod nvidia;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub use amd::AmdChip;
pub use nvidia::{NvidiaChip, PtxVersion, Specialization};

/// The code generator for a kind of chip.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Backend {
    /// NVIDIA GPUs.
    Nvvm,
    /// AMD GPUs.
    Rocdl,
    /// The host's processor.
    Cpu,
}

impl Backend {
    /// Every back end.
    pub const ALL: [Self; 3] = [Self::Nvvm, Self::Rocdl, Self::Cpu];

    /// The name in settings and flags.
    pub fn name(self) -> &'static str {
        match self {
            Self::Nvvm => "nvvm",
            Self::Rocdl => "rocdl",
            Self::Cpu => "cpu",
        }
    }

    /// Whether its images are for a GPU. The others are objects, one for each kind of host.
    pub fn is_gpu(self) -> bool {
        match self {
            Self::Nvvm | Self::Rocdl => true,
            Self::Cpu => false,
        }
    }
}

impl fmt::Display for Backend {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A processor, such as `sm_90a`, `gfx942:xnack+` or `cpu`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Chip {
    /// An NVIDIA GPU.
    Nvidia(NvidiaChip),
    /// An AMD GPU.
    Amd(AmdChip),
    /// The host's processor.
    Cpu,
}

impl Chip {
    /// Every chip that can be compiled for, without AMD's target features.
    pub fn known() -> impl Iterator<Item = Self> {
        let nvidia = NvidiaChip::known().map(Self::Nvidia);
        nvidia.chain(AmdChip::known().map(Self::Amd)).chain([Self::Cpu])
    }

    /// The back end that compiles for this chip.
    pub fn backend(self) -> Backend {
        match self {
            Self::Nvidia(_) => Backend::Nvvm,
            Self::Amd(_) => Backend::Rocdl,
            Self::Cpu => Backend::Cpu,
        }
    }

    /// The name without the `:` that Windows and `cargo package` refuse in a file name.
    pub fn file_stem(self) -> String {
        self.to_string().replace(':', "_")
    }
}

impl fmt::Display for Chip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nvidia(chip) => f.pad(&chip.to_string()),
            Self::Amd(chip) => f.pad(&chip.to_string()),
            Self::Cpu => f.pad("cpu"),
        }
    }
}

impl FromStr for Chip {
    type Err = ChipError;

    fn from_str(name: &str) -> Result<Self, ChipError> {
        if name == "cpu" {
            return Ok(Self::Cpu);
        }
        if let Some(chip) = NvidiaChip::known().find(|chip| chip.to_string() == name) {
            return Ok(Self::Nvidia(chip));
        }
        let mut parts = name.split(':');
        let processor = parts.next().unwrap_or_default();
        match AmdChip::known().find(|chip| chip.processor() == processor) {
            Some(chip) => parts.try_fold(chip, AmdChip::with_feature).map(Self::Amd),
            None => Err(ChipError::Unknown { name: name.to_owned() }),
        }
    }
}

impl TryFrom<String> for Chip {
    type Error = ChipError;

    fn try_from(name: String) -> Result<Self, ChipError> {
        name.parse()
    }
}

impl From<Chip> for String {
    fn from(chip: Chip) -> Self {
        chip.to_string()
    }
}

/// Why a name is not a chip.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChipError {
    /// No chip has this name.
    Unknown {
        /// The name as written.
        name: String,
    },
    /// What follows a `:` is not a feature with a sign, or repeats one.
    MalformedFeature {
        /// The feature as written.
        feature: String,
    },
    /// The processor has no such mode.
    UnsupportedFeature {
        /// The AMD processor.
        processor: &'static str,
        /// `xnack` or `sramecc`.
        feature: String,
    },
}

impl fmt::Display for ChipError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown { name } => write!(f, "unknown chip `{name}`"),
            Self::MalformedFeature { feature } => write!(
                f,
                "bad chip feature `{feature}`: write `xnack` and `sramecc` at most once each, \
                 followed by `+` or `-`"
            ),
            Self::UnsupportedFeature { processor, feature } => {
                write!(f, "`{processor}` has no `{feature}` mode")
            }
        }
    }
}

impl std::error::Error for ChipError {}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[track_caller]
    fn check(name: &str, expected: &str) {
        let outcome = name.parse::<Chip>().map_or_else(|error| error.to_string(), String::from);
        assert!(outcome.starts_with(expected), "`{name}` gave `{outcome}`");
    }

    #[test]
    fn every_known_chip_reads_back() {
        for chip in Chip::known() {
            assert_eq!(chip.to_string().parse(), Ok(chip));
        }
    }

    #[test]
    fn amd_features_take_llvms_order() {
        check("gfx942:xnack-:sramecc+", "gfx942:sramecc+:xnack-");
    }

    #[test]
    fn bad_names_say_what_is_wrong() {
        check("SM_90", "unknown chip `SM_90`");
        check("sm_80a", "unknown chip `sm_80a`");
        check("sm_90:xnack+", "unknown chip");
        check("gfx942:xnack", "bad chip feature `xnack`");
        check("gfx942:xnack+:xnack-", "bad chip feature `xnack-`");
        check("gfx942:", "bad chip feature ``");
        check("gfx1100:xnack+", "`gfx1100` has no `xnack` mode");
    }

    #[test]
    fn any_name_near_a_chips_is_refused_or_reads_back() {
        const PARTS: [&str; 12] =
            ["", "a", "f", "0", "_", "é", " ", ":", ":xnack+", ":xnack-", ":sramecc+", "-generic"];
        let (known, mut random) = (Vec::from_iter(Chip::known()), fastrand::Rng::with_seed(22));
        let mut accepted = 0;
        for _ in 0..3000 {
            let mut name = random.choice(&known).unwrap().to_string();
            name.truncate(name.len() - usize::from(random.u8(..4) == 0));
            name.extend((0..random.u8(..3)).map(|_| random.choice(PARTS).unwrap()));
            let Ok(chip) = name.parse::<Chip>() else { continue };
            let sorted = |name: &str| BTreeSet::from_iter(name.split(':').map(str::to_owned));
            assert_eq!(sorted(&chip.to_string()), sorted(&name), "a part was dropped or guessed");
            assert_eq!(chip.to_string().parse(), Ok(chip));
            assert!(!chip.file_stem().contains([':', '/', ' ']), "{name}");
            accepted += 1;
        }
        assert!((500..2500).contains(&accepted), "only one side was tried: {accepted}");
    }
}
