//! The types and operations of random kernels: how MLIR spells each, and what it computes.
//!
//! A value is its bits. Operands are limited so that no result is undefined.

use fastrand::Rng;
use gpukernel::{bf16, f16};

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Integer(u32),
    F16,
    Bf16,
    F32,
    F64,
}

#[rustfmt::skip]
const INTEGER_OPERATIONS: &[&str] = &[
    "addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui", "divsi", "divui", "remsi",
    "remui", "floordivsi", "ceildivsi", "ceildivui", "shli", "shrsi", "shrui", "absi", "ctlz",
    "cttz", "ctpop",
];

#[rustfmt::skip]
const FLOAT_OPERATIONS: &[&str] = &[
    "addf", "subf", "mulf", "divf", "remf", "maximumf", "minimumf", "negf", "absf", "sqrt", "floor",
    "ceil", "trunc", "round", "roundeven", "fma",
];

impl Kind {
    pub(super) fn name(self) -> String {
        match self {
            Self::Integer(bits) => format!("i{bits}"),
            Self::Bf16 => "bf16".to_owned(),
            _ => format!("f{}", self.bits()),
        }
    }

    pub(super) fn bits(self) -> u32 {
        match self {
            Self::Integer(bits) => bits,
            Self::F16 | Self::Bf16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }

    fn is_integer(self) -> bool {
        matches!(self, Self::Integer(_))
    }

    pub(super) fn operations(self) -> Vec<&'static str> {
        if self.is_integer() { INTEGER_OPERATIONS } else { FLOAT_OPERATIONS }.to_vec()
    }

    /// Any bits, a small number, or one at an edge.
    pub(super) fn random(self, rng: &mut Rng) -> u64 {
        let top = 1 << (self.bits() - 1);
        self.wrap(match rng.u8(..4) {
            0 => rng.u64(..),
            1 => rng.choice([0, 1, top, top - 1, u64::MAX]).unwrap(),
            _ if self.is_integer() => rng.i64(-20..20) as u64,
            _ => self.round(f64::from(rng.i8(..)) / 4.0),
        })
    }

    /// The constants that [`Self::spell`] uses.
    pub(super) fn constants(self) -> String {
        let Self::Integer(bits) = self else { return String::new() };
        let constants =
            [("one", 1), ("last_bit", u64::from(bits) - 1), ("positive", u64::MAX >> (65 - bits))];
        constants
            .map(|(name, number)| format!("%{name} = arith.constant {number} : i{bits}\n"))
            .concat()
    }

    pub(super) fn comparison(self) -> &'static str {
        if self.is_integer() { "arith.cmpi slt" } else { "arith.cmpf olt" }
    }

    pub(super) fn is_below(self, a: u64, b: u64) -> bool {
        if self.is_integer() {
            self.signed(a) < self.signed(b)
        } else {
            self.float(a) < self.float(b)
        }
    }

    /// Whether two results agree. NaNs all do.
    pub(super) fn same(self, a: u64, b: u64) -> bool {
        a == b || (!self.is_integer() && self.float(a).is_nan() && self.float(b).is_nan())
    }

    /// Code that leaves the result in `%r`.
    pub(super) fn spell(self, operation: &str, [a, b, c]: [&str; 3]) -> String {
        let ty = self.name();
        match operation {
            "shli" | "shrsi" | "shrui" => format!(
                "%by = arith.andi {b}, %last_bit : {ty}\n%r = arith.{operation} {a}, %by : {ty}"
            ),
            _ if self.is_integer() && (operation.contains("div") || operation.contains("rem")) => {
                format!(
                    "%size = arith.andi {b}, %positive : {ty}\n%by = arith.ori %size, %one : {ty}\n%r = arith.{operation} {a}, %by : {ty}"
                )
            }
            "fma" => format!("%r = math.fma {a}, {b}, {c} : {ty}"),
            "negf" => format!("%r = arith.negf {a} : {ty}"),
            _ if operation.ends_with(['i', 'f']) && !operation.starts_with("abs") => {
                format!("%r = arith.{operation} {a}, {b} : {ty}")
            }
            _ => format!("%r = math.{operation} {a} : {ty}"),
        }
    }

    pub(super) fn apply(self, operation: &str, operands: [u64; 3]) -> u64 {
        match self {
            Self::Integer(_) => self.wrap(self.on_integers(operation, operands[0], operands[1])),
            _ => self.round(self.on_floats(operation, operands.map(|bits| self.float(bits)))),
        }
    }

    fn on_integers(self, operation: &str, a: u64, b: u64) -> u64 {
        let (bits, signed) = (self.bits(), self.signed(a));
        let (divisor, shift) = (b & (u64::MAX >> (65 - bits)) | 1, b % u64::from(bits));
        match operation {
            "addi" => a.wrapping_add(b),
            "subi" => a.wrapping_sub(b),
            "muli" => a.wrapping_mul(b),
            "andi" => a & b,
            "ori" => a | b,
            "xori" => a ^ b,
            "minsi" => signed.min(self.signed(b)) as u64,
            "maxui" => a.max(b),
            "divsi" => (signed / divisor as i64) as u64,
            "divui" => a / divisor,
            "remsi" => (signed % divisor as i64) as u64,
            "remui" => a % divisor,
            "floordivsi" => signed.div_euclid(divisor as i64) as u64,
            "ceildivsi" => (-(-i128::from(signed)).div_euclid(divisor.into())) as u64,
            "ceildivui" => a.div_ceil(divisor),
            "shli" => a << shift,
            "shrsi" => (signed >> shift) as u64,
            "shrui" => a >> shift,
            "absi" => signed.unsigned_abs(),
            "ctlz" => (a.leading_zeros() + bits - 64).into(),
            "cttz" => a.trailing_zeros().min(bits).into(),
            "ctpop" => a.count_ones().into(),
            _ => unreachable!("{operation}"),
        }
    }

    /// In f64, which has bits enough that rounding again to a narrower type changes nothing.
    fn on_floats(self, operation: &str, [a, b, c]: [f64; 3]) -> f64 {
        match operation {
            "addf" => a + b,
            "subf" => a - b,
            "mulf" => a * b,
            "divf" => a / b,
            "remf" => a % b,
            "maximumf" | "minimumf" if a.is_nan() || b.is_nan() => f64::NAN,
            "maximumf" => std::cmp::max_by(a, b, f64::total_cmp),
            "minimumf" => std::cmp::min_by(a, b, f64::total_cmp),
            "negf" => -a,
            "absf" => a.abs(),
            "sqrt" => a.sqrt(),
            "floor" => a.floor(),
            "ceil" => a.ceil(),
            "trunc" => a.trunc(),
            "round" => a.round(),
            "roundeven" => a.round_ties_even(),
            "fma" if matches!(self, Self::F64) => a.mul_add(b, c),
            // As on every chip that has no such instruction for bf16.
            "fma" if matches!(self, Self::Bf16) => (a as f32).mul_add(b as f32, c as f32).into(),
            // The product is exact, but the sum is not.
            "fma" => sum_rounded_to_odd(a * b, c),
            _ => unreachable!("{operation}"),
        }
    }

    fn wrap(self, bits: u64) -> u64 {
        bits & (u64::MAX >> (64 - self.bits()))
    }

    fn signed(self, bits: u64) -> i64 {
        (bits << (64 - self.bits())) as i64 >> (64 - self.bits())
    }

    fn float(self, bits: u64) -> f64 {
        match self {
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::Bf16 => bf16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    fn round(self, number: f64) -> u64 {
        // `half` drops an f64's low bits, so they are folded into the last bit of an f32 first.
        let near = number as f32;
        let toward_zero = near.to_bits() - u32::from(f64::from(near).abs() > number.abs());
        let odd = f32::from_bits(toward_zero | u32::from(f64::from(near) != number));
        match self {
            Self::F16 => f16::from_f32(odd).to_bits().into(),
            Self::Bf16 => bf16::from_f32(odd).to_bits().into(),
            Self::F32 => near.to_bits().into(),
            _ => number.to_bits(),
        }
    }
}

/// A sum whose last bit is set if it is inexact, so that it can be rounded again.
fn sum_rounded_to_odd(a: f64, b: f64) -> f64 {
    let sum = a + b;
    let error = (a - (sum - (sum - a))) + (b - (sum - a));
    match sum.to_bits() % 2 {
        0 if error > 0.0 => sum.next_up(),
        0 if error < 0.0 => sum.next_down(),
        _ => sum,
    }
}
