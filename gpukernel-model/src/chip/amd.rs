//! AMD's processors, and the target ids that add memory modes to them.

use std::fmt;

use super::ChipError;

/// An AMD target id, such as `gfx1100`, `gfx942:xnack+` or `gfx11-generic`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AmdChip {
    processor: &'static str,
    sramecc: Option<bool>,
    xnack: Option<bool>,
}

/// The generic processors, with the real ones that each covers.
#[rustfmt::skip]
const GENERICS: [(&str, &[&str]); 6] = [
    ("gfx9-generic", &["gfx900", "gfx902", "gfx904", "gfx906", "gfx909", "gfx90c"]),
    ("gfx9-4-generic", &["gfx942", "gfx950"]),
    ("gfx10-1-generic", &["gfx1010", "gfx1011", "gfx1012", "gfx1013"]),
    ("gfx10-3-generic", &["gfx1030", "gfx1031", "gfx1032", "gfx1033", "gfx1034", "gfx1035", "gfx1036"]),
    ("gfx11-generic", &["gfx1100", "gfx1101", "gfx1102", "gfx1103", "gfx1150", "gfx1151", "gfx1152", "gfx1153"]),
    ("gfx12-generic", &["gfx1200", "gfx1201"]),
];

/// The processors that no generic one covers.
const UNCOVERED: [&str; 5] = ["gfx803", "gfx908", "gfx90a", "gfx1250", "gfx1251"];

impl AmdChip {
    /// Every AMD processor that can be compiled for, with no mode stated.
    pub fn known() -> impl Iterator<Item = Self> {
        let covered =
            GENERICS.iter().flat_map(|(generic, members)| members.iter().chain([generic]));
        covered.chain(&UNCOVERED).map(|processor| Self { processor, sramecc: None, xnack: None })
    }

    /// The name before any `:`.
    pub fn processor(self) -> &'static str {
        self.processor
    }

    /// Whether the code needs error-corrected memory on or off; `None` runs with both.
    pub fn sramecc(self) -> Option<bool> {
        self.sramecc
    }

    /// Whether the code needs page-fault replay on or off; `None` runs with both.
    pub fn xnack(self) -> Option<bool> {
        self.xnack
    }

    /// The real processors that run this chip's code, oldest first.
    pub fn members(&self) -> &[&'static str] {
        let generic = GENERICS.iter().find(|(generic, _)| *generic == self.processor);
        generic.map_or(std::slice::from_ref(&self.processor), |(_, members)| members)
    }

    /// Whether this stands for a family of processors.
    pub fn is_generic(self) -> bool {
        self.processor.ends_with("-generic")
    }

    /// The major, minor and stepping: (9, 0, 10) for gfx90a. A generic has its oldest member's.
    pub fn version(self) -> (u32, u32, u32) {
        let digits = self.members()[0].chars().skip("gfx".len()).filter_map(|c| c.to_digit(16));
        digits.fold((0, 0, 0), |(major, minor, stepping), digit| {
            (major * 10 + minor, stepping, digit)
        })
    }

    /// The sizes of subgroup that the processor has, its own first.
    pub fn subgroup_sizes(self) -> &'static [u32] {
        match self.version() {
            (..=9, ..) => &[64],
            (12, 5, _) => &[32],
            _ => &[32, 64],
        }
    }

    /// States one mode, written as `xnack+` or `sramecc-`.
    pub(super) fn with_feature(mut self, feature: &str) -> Result<Self, ChipError> {
        let version = self.version();
        let (mode, supported) = match feature {
            "xnack+" | "xnack-" => {
                (&mut self.xnack, matches!(version, (9, ..) | (10, 1, _) | (12, 5, _)))
            }
            "sramecc+" | "sramecc-" => (
                &mut self.sramecc,
                matches!(version, (9, 0, 6 | 8 | 10) | (9, 4.., _) | (12, 5, _)),
            ),
            _ => return Err(ChipError::MalformedFeature { feature: feature.to_owned() }),
        };
        if mode.replace(feature.ends_with('+')).is_some() {
            return Err(ChipError::MalformedFeature { feature: feature.to_owned() });
        }
        if !supported {
            let feature = feature.trim_end_matches(['+', '-']).to_owned();
            return Err(ChipError::UnsupportedFeature { processor: self.processor, feature });
        }
        Ok(self)
    }
}

impl fmt::Display for AmdChip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.processor)?;
        for (name, mode) in [("sramecc", self.sramecc), ("xnack", self.xnack)] {
            if let Some(on) = mode {
                write!(f, ":{name}{}", if on { '+' } else { '-' })?;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_follow_the_name() {
        let version =
            |name| AmdChip::known().find(|chip| chip.processor == name).unwrap().version();
        assert_eq!(version("gfx90a"), (9, 0, 10));
        assert_eq!(version("gfx942"), (9, 4, 2));
        assert_eq!(version("gfx1151"), (11, 5, 1));
        assert_eq!(version("gfx10-3-generic"), (10, 3, 0));
    }
}
