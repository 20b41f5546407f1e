//! PTX's types.

use super::code::Ty;
use crate::interface::Float;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Predicate,
    Bits,
    Unsigned,
    Signed,
    Float(Float),
    /// An `f32` of which the lowest 13 bits do not count.
    Tf32,
    /// A float of 8 bits, of which this many are its fraction: 3 in `e4m3`, and 2 in `e5m2`.
    Byte(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Type {
    pub(super) kind: Kind,
    /// Of one number.
    pub(super) bits: u32,
    /// How many numbers it packs, as `f16x2` does.
    pub(super) count: u32,
}

impl Type {
    pub(super) const PREDICATE: Self = Self { kind: Kind::Predicate, bits: 1, count: 1 };
    pub(super) const WORD: Self = Self::of_bits(32);

    pub(super) const fn of_bits(bits: u32) -> Self {
        Self { kind: Kind::Bits, bits, count: 1 }
    }

    pub(super) fn of_float(float: Float) -> Self {
        Self { kind: Kind::Float(float), bits: Ty::Float(float).bits(), count: 1 }
    }

    pub(super) fn named(name: &str) -> Option<Self> {
        let (single, count) = name.strip_suffix("x2").map_or((name, 1), |single| (single, 2));
        let (kind, bits) = match (single, count) {
            ("f16", _) => (Kind::Float(Float::F16), 16),
            ("bf16", _) => (Kind::Float(Float::Bf16), 16),
            ("e4m3", _) => (Kind::Byte(3), 8),
            ("e5m2", _) => (Kind::Byte(2), 8),
            (_, 2) => return None,
            ("pred", _) => return Some(Self::PREDICATE),
            ("f32", _) => (Kind::Float(Float::F32), 32),
            ("f64", _) => (Kind::Float(Float::F64), 64),
            ("tf32", _) => (Kind::Tf32, 32),
            _ => match single.split_at_checked(1)? {
                ("b", bits @ ("1" | "8" | "16" | "32" | "64" | "128")) => {
                    (Kind::Bits, bits.parse().ok()?)
                }
                (sign @ ("u" | "s"), bits @ ("2" | "4" | "8" | "16" | "32" | "64")) => {
                    (if sign == "s" { Kind::Signed } else { Kind::Unsigned }, bits.parse().ok()?)
                }
                _ => return None,
            },
        };
        Some(Self { kind, bits, count })
    }

    /// The bits of all its numbers.
    pub(super) fn width(self) -> u32 {
        self.bits * self.count
    }

    pub(super) fn is_signed(self) -> bool {
        self.kind == Kind::Signed
    }

    pub(super) fn is_integer(self) -> bool {
        matches!(self.kind, Kind::Bits | Kind::Unsigned | Kind::Signed)
    }

    pub(super) fn float(self) -> Option<Float> {
        match self.kind {
            Kind::Float(float) => Some(float),
            _ => None,
        }
    }

    /// LLVM's `name`, with the letter for this type's sign in front.
    pub(super) fn signed(self, name: &str) -> String {
        format!("{}{name}", if self.is_signed() { 's' } else { 'u' })
    }
}
