//! Floats that are rounded otherwise than to the nearest.
//!
//! No target lets one instruction choose its rounding. So each result is rounded to the nearest,
//! the sign of its error is worked out exactly, and it moves on by one step if it must.

use super::code::{F64, Ty, Val};
use super::step::Step;
use crate::interface::Float;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rounding {
    Nearest,
    Zero,
    Down,
    Up,
}

impl Rounding {
    /// Takes `.rn` or its kin, with `suffix` behind it.
    pub(super) fn of(step: &Step<'_, '_>, suffix: &str) -> Option<Self> {
        step.find(|modifier| match modifier.strip_suffix(suffix)? {
            "rn" => Some(Self::Nearest),
            "rz" => Some(Self::Zero),
            "rm" => Some(Self::Down),
            "rp" => Some(Self::Up),
            _ => None,
        })
    }

    /// The whole number for a float.
    pub(super) fn whole(self, value: Val<'_>) -> Val<'_> {
        value.apply(["roundeven", "trunc", "floor", "ceil"][self as usize])
    }

    /// The neighbour that this takes, given the `nearest` and how far the truth lies above that.
    /// Only the sign of `error` counts, and NaN is as good as 0.
    fn adjust<'c>(self, nearest: Val<'c>, error: Val<'c>) -> Val<'c> {
        let (bits, is_negative) = (nearest.as_int(), nearest.as_int().is("slt", 0));
        let (is_above, is_below) = (error.is("ogt", 0), error.is("olt", 0));
        let (moves, grows) = match self {
            Self::Nearest => return nearest,
            Self::Zero => (is_negative.select(is_above, is_below), nearest.code.int(1, 0)),
            Self::Down => (is_below, is_negative),
            Self::Up => (is_above, !is_negative),
        };
        bits.unless(moves, grows.select(bits + 1, bits - 1)).cast("bitcast", nearest.ty)
    }

    /// A float in another type.
    pub(super) fn convert(self, value: Val<'_>, to: Ty) -> Val<'_> {
        let nearest = value.convert(to);
        match self {
            Self::Nearest => nearest,
            _ => self.adjust(nearest, value.convert(F64) - nearest.convert(F64)),
        }
    }

    /// An integer as a float.
    pub(super) fn of_integer(self, value: Val<'_>, is_signed: bool, to: Ty) -> Val<'_> {
        let opcode = if is_signed { "sitofp" } else { "uitofp" };
        if self == Self::Nearest && to.bits() >= 32 {
            return value.cast(opcode, to);
        }
        // Each half is exact as a double.
        let whole = value.resize(64, is_signed);
        let high = (whole >> 32).to(32).cast(opcode, F64) * 4_294_967_296.0;
        self.sum_of_doubles(high, whole.to(32).cast("uitofp", F64), to)
    }

    /// The sum of two doubles, rounded once.
    fn sum_of_doubles<'c>(self, a: Val<'c>, b: Val<'c>, to: Ty) -> Val<'c> {
        let (sum, error) = two_sum(a, b);
        if to == F64 {
            return self.adjust(sum, error);
        }
        // The last bit keeps whether anything was lost, which is all that a narrower type can tell.
        let odd = Self::Zero.adjust(sum, error).as_int() | error.is("one", 0).to(64);
        self.convert(odd.as_float(Float::F64), to)
    }

    /// `result`, but a sum of `a` and `b` that cancels is -0 when rounding down.
    fn signed_zero<'c>(self, result: Val<'c>, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        match self {
            Self::Down => result.unless(a.is("oeq", -b), -(-a - b).convert(result.ty)),
            _ => result,
        }
    }

    pub(super) fn add<'c>(self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        if self == Self::Nearest {
            return a + b;
        }
        let (sum, error) = two_sum(a, b);
        self.signed_zero(self.adjust(sum, error), a, b)
    }

    pub(super) fn multiply<'c>(self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        let product = a * b;
        if self == Self::Nearest {
            return product;
        }
        let ((a, a_power), (b, b_power)) = (split(a), split(b));
        self.adjust(product, a.fma(b, -product.with("ldexp", -(a_power + b_power))))
    }

    pub(super) fn divide<'c>(self, a: Val<'c>, b: Val<'c>) -> Val<'c> {
        let quotient = a / b;
        if self == Self::Nearest {
            return quotient;
        }
        let ((a, a_power), (b, b_power)) = (split(a), split(b));
        self.adjust(quotient, (-quotient.with("ldexp", b_power - a_power)).fma(b, a) * b)
    }

    pub(super) fn root(self, a: Val<'_>) -> Val<'_> {
        let root = a.apply("sqrt");
        if self == Self::Nearest {
            return root;
        }
        let (fraction, power) = split(root);
        self.adjust(root, (-fraction).fma(fraction, a.with("ldexp", power * -2)))
    }

    /// `a * b + c`, unless those are doubles and this is not to the nearest.
    pub(super) fn fused<'c>(self, a: Val<'c>, b: Val<'c>, c: Val<'c>) -> Option<Val<'c>> {
        // For bf16, LLVM would round twice.
        if self == Self::Nearest && a.ty != Ty::Float(Float::Bf16) {
            return Some(a.fma(b, c));
        }
        (a.ty != F64).then(|| {
            let (product, addend) = (a.convert(F64) * b.convert(F64), c.convert(F64));
            self.signed_zero(self.sum_of_doubles(product, addend, a.ty), product, addend)
        })
    }
}

/// The nearest sum, and its exact error. That is infinite if the sum overflows.
fn two_sum<'c>(a: Val<'c>, b: Val<'c>) -> (Val<'c>, Val<'c>) {
    let (sum, is_swapped) = (a + b, a.apply("fabs").is("olt", b.apply("fabs")));
    let (large, small) = (a.unless(is_swapped, b), b.unless(is_swapped, a));
    (sum, small - (sum - large))
}

/// A fraction near 1 and a power of two. With fractions, an error cannot underflow.
pub(super) fn split(value: Val<'_>) -> (Val<'_>, Val<'_>) {
    let (code, pair) = (value.code, format!("{{ {}, i32 }}", value.ty));
    let both = code.untyped(format_args!("call {pair} @llvm.frexp({value})"));
    let field = |ty, at| code.value(ty, format_args!("extractvalue {pair} {both}, {at}"));
    let is_finite = value.apply("fabs").is("olt", f64::INFINITY);
    (field(value.ty, 0), is_finite.select(field(Ty::Int(32), 1), 0))
}
