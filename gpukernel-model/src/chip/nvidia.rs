//! NVIDIA's chips, and the PTX versions that describe them.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A version of the PTX instruction set, as ten times the major plus the minor: 78 is PTX 7.8.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PtxVersion(pub u16);

impl PtxVersion {
    /// The versions that the compiler can write, oldest first.
    pub fn known() -> impl Iterator<Item = Self> {
        (60..=65).chain(70..=78).chain(80..=88).chain([90]).map(Self)
    }
}

impl fmt::Display for PtxVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 / 10, self.0 % 10)
    }
}

/// How much portability a chip's code gives up for extra instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Specialization {
    /// No suffix: the PTX runs on every later chip.
    Portable,
    /// The suffix `f`: runs on the chip's family.
    Family,
    /// The suffix `a`: runs on exactly this chip.
    Architecture,
}

/// An NVIDIA chip, such as `sm_80` or `sm_100f`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NvidiaChip {
    number: u16,
    specialization: Specialization,
}

/// Each chip's number, and the first PTX version that knows it. Those before sm_60 would do with
/// less than 6.0, but the synchronising shuffles and votes need it.
#[rustfmt::skip]
const CHIPS: [(u16, u16); 21] = [
    (50, 60), (52, 60), (53, 60), (60, 60), (61, 60), (62, 60), (70, 60), (72, 61), (75, 63),
    (80, 70), (86, 71), (87, 74), (88, 90), (89, 78), (90, 78), (100, 86), (101, 86), (103, 88),
    (110, 90), (120, 87), (121, 88),
];

impl NvidiaChip {
    /// Every NVIDIA chip that can be compiled for.
    pub fn known() -> impl Iterator<Item = Self> {
        CHIPS.into_iter().flat_map(|(number, _)| {
            [
                (Specialization::Portable, 0),
                (Specialization::Architecture, 90),
                (Specialization::Family, 100),
            ]
            .into_iter()
            .filter(move |&(_, since)| number >= since)
            .map(move |(specialization, _)| Self { number, specialization })
        })
    }

    /// The number in the name: ten times the compute capability's major plus its minor.
    pub fn number(self) -> u16 {
        self.number
    }

    /// What the suffix says.
    pub fn specialization(self) -> Specialization {
        self.specialization
    }

    /// The lowest PTX version that can target this chip.
    pub fn min_ptx(self) -> PtxVersion {
        let for_suffix = match self.specialization {
            Specialization::Portable => 0,
            Specialization::Architecture => 80,
            Specialization::Family => 88,
        };
        let for_number = CHIPS.iter().filter(|chip| chip.0 == self.number).map(|chip| chip.1);
        PtxVersion(for_number.fold(for_suffix, u16::max))
    }
}

impl fmt::Display for NvidiaChip {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = match self.specialization {
            Specialization::Portable => "",
            Specialization::Family => "f",
            Specialization::Architecture => "a",
        };
        write!(f, "sm_{}{suffix}", self.number)
    }
}
