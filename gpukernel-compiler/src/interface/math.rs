//! The functions of C's `math.h` that no chip has an exact instruction for.

use crate::llvm::{Type, TypeKind};

#[rustfmt::skip]
const UNARY: [&str; 25] = [
    "acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "erf", "erfc", "exp",
    "exp10", "exp2", "expm1", "lgamma", "log", "log10", "log1p", "log2", "sin", "sinh", "tan",
    "tanh", "tgamma",
];

const BINARY: [&str; 6] = ["atan2", "fmod", "hypot", "nextafter", "pow", "remainder"];

/// One of those functions, for any type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Math(&'static str);

impl Math {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        UNARY.into_iter().chain(BINARY).map(Self)
    }

    pub(crate) fn named(name: &str) -> Option<Self> {
        Self::all().find(|math| math.0 == name)
    }

    /// Its name in C, for doubles.
    pub(crate) fn name(self) -> &'static str {
        self.0
    }

    pub(crate) fn arity(self) -> usize {
        if BINARY.contains(&self.0) { 2 } else { 1 }
    }
}

/// A type that they take.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Float {
    F16,
    Bf16,
    F32,
    F64,
}

impl Float {
    pub(crate) const ALL: [Self; 4] = [Self::F16, Self::Bf16, Self::F32, Self::F64];

    pub(crate) fn of(ty: Type<'_>) -> Option<Self> {
        match ty.kind() {
            TypeKind::Half => Some(Self::F16),
            TypeKind::BFloat => Some(Self::Bf16),
            TypeKind::Float => Some(Self::F32),
            TypeKind::Double => Some(Self::F64),
            _ => None,
        }
    }

    pub(crate) fn name(self) -> &'static str {
        ["f16", "bf16", "f32", "f64"][self as usize]
    }
}
