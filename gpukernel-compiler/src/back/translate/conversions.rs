//! `cvt`.

use super::Attempt;
use super::code::{F32, Ty, Val};
use super::floats::{canonical, clamp_to_unit, flush, landmarks, magnitude, rectify};
use super::rounding::Rounding;
use super::step::Step;
use super::types::{Kind, Type};
use crate::interface::Float;

pub(super) fn convert<'c>(step: &Step<'_, 'c>) -> Attempt<()> {
    if step.has("pack") {
        return pack(step);
    }
    let is_number = |it: Type| (8..=64).contains(&it.bits);
    let (to, from) = (step.ty_that(is_number)?, step.ty_that(is_number)?);
    // Of two operands, the first is the upper.
    let sources = match (to.count, from.count) {
        (2, 1) => step.sources::<2>(from)?.into_iter().rev().collect(),
        (1, 2) => return Err("its two types do not go together".into()),
        _ => step.read(1, from)?.parts(from.bits),
    };
    let how = Conversion {
        to,
        from,
        rounding: Rounding::of(step, ""),
        to_whole: Rounding::of(step, "i"),
        ties_away: to.kind == Kind::Tf32 && step.has("rna"),
        flushes: step.has("ftz"),
        saturates: step.has("sat"),
        stays_finite: !to.is_integer() && step.has("satfinite"),
        rectifies: !to.is_integer() && step.has("relu"),
    };
    let results = sources.into_iter().map(|it| how.apply(it)).collect::<Option<Vec<_>>>();
    let results = results.ok_or("it is not translated for these types with this rounding")?;
    step.write(step.operand(0)?, Val::join(results), to.is_signed())
}

struct Conversion {
    to: Type,
    from: Type,
    rounding: Option<Rounding>,
    to_whole: Option<Rounding>,
    ties_away: bool,
    flushes: bool,
    saturates: bool,
    stays_finite: bool,
    rectifies: bool,
}

impl Conversion {
    fn apply<'c>(&self, bits: Val<'c>) -> Option<Val<'c>> {
        let Self { to, from, .. } = *self;
        let value = match from.kind {
            Kind::Float(float) => self.flushed(bits.as_float(float)),
            Kind::Byte(fraction) => from_byte(bits, fraction),
            Kind::Tf32 | Kind::Predicate => return None,
            _ if to.is_integer() && self.saturates => {
                let wide = bits.resize(2 * from.bits.max(to.bits), from.is_signed());
                return Some(wide.saturate(to.bits, to.is_signed()).to(to.bits));
            }
            _ if to.is_integer() => return Some(bits.resize(to.bits, from.is_signed())),
            _ => {
                let value =
                    self.rounding?.of_integer(bits, from.is_signed(), Ty::Float(to.float()?));
                return Some(self.limited(value));
            }
        };
        let wide = if value.bits() < 32 { value.convert(F32) } else { value };
        Some(match to.kind {
            Kind::Float(float) => {
                let ty = Ty::Float(float);
                let result = match self.to_whole {
                    Some(rounding) => rounding.whole(wide).convert(ty),
                    None if ty.bits() < from.bits => self.rounding?.convert(value, ty),
                    None => self.rounding.unwrap_or(Rounding::Nearest).convert(value, ty),
                };
                self.limited(self.flushed(result))
            }
            Kind::Tf32 if value.ty == F32 => self.limited(self.to_tf32(value)?).as_int() & !0x1fff,
            Kind::Byte(fraction) if self.stays_finite && wide.ty == F32 => {
                self.rounding.filter(|&it| it == Rounding::Nearest)?;
                to_byte(if self.rectifies { rectify(wide) } else { wide }, fraction)
            }
            _ if to.is_integer() => {
                let name = format!("fpto{}.sat", to.signed("i"));
                let whole = self.to_whole?.whole(wide);
                let result = bits.code.intrinsic(Ty::Int(to.bits), &name, &[whole]);
                match from.bits == 64 || to.bits == 64 {
                    true => result.unless(wide.is_nan(), 1i128 << (to.bits - 1)),
                    false => result,
                }
            }
            _ => return None,
        })
    }

    /// `.ftz` is about `f32` alone.
    fn flushed<'c>(&self, value: Val<'c>) -> Val<'c> {
        if self.flushes && value.ty == F32 { flush(value) } else { value }
    }

    fn limited<'c>(&self, mut value: Val<'c>) -> Val<'c> {
        if self.stays_finite {
            let is_infinite = magnitude(value).is("eq", landmarks(value.ty).0);
            value = (value.as_int() - is_infinite.to(value.bits())).cast("bitcast", value.ty);
        }
        match (self.saturates, self.rectifies) {
            (true, _) => clamp_to_unit(value),
            (_, true) => rectify(value),
            _ if value.bits() == 16 || self.to.kind == Kind::Tf32 => canonical(value),
            _ => value,
        }
    }

    fn to_tf32<'c>(&self, value: Val<'c>) -> Option<Val<'c>> {
        let bits = value.as_int();
        let rounded = match self.rounding {
            None if self.ties_away => bits + 0x1000,
            Some(Rounding::Nearest) => bits + 0xfff + ((bits >> 13) & 1),
            Some(Rounding::Zero) => bits,
            _ => return None,
        };
        Some((rounded & !0x1fff).as_float(Float::F32).unless(value.is_nan(), value))
    }
}

/// The bias of the exponent, and the bits of the largest number, of a float of 8 bits.
fn byte_format(fraction: u32) -> (u32, u32) {
    if fraction == 3 { (7, 0x7e) } else { (15, 0x7b) }
}

/// A float of 8 bits as a half.
pub(super) fn from_byte(byte: Val<'_>, fraction: u32) -> Val<'_> {
    let bits = byte.to(16);
    if fraction == 2 {
        return (bits << 8).as_float(Float::F16);
    }
    let size = bits & 0x7f;
    let scaled = (((bits & 0x80) << 8) | (size << 7)).as_float(Float::F16) * 256;
    scaled.unless(size.is("eq", 0x7f), f64::NAN)
}

/// The nearest finite float of 8 bits for an `f32`.
fn to_byte(value: Val<'_>, fraction: u32) -> Val<'_> {
    let ((bias, largest), size, dropped) = (byte_format(fraction), magnitude(value), 23 - fraction);
    let rounded = (size + ((1u32 << (dropped - 1)) - 1) + ((size >> dropped) & 1)) >> dropped;
    let normal = rounded - ((127 - bias) << fraction);
    // Added to this power of two, a denormal is rounded to its own last place.
    let anchor = value.code.int(32, (128 - bias + dropped) << 23);
    let denormal = (size.as_float(Float::F32) + anchor.as_float(Float::F32)).as_int() - anchor;
    let byte = normal.unless(size.is("ult", (128 - bias) << 23), denormal).with("umin", largest);
    (byte | ((value.as_int() >> 24) & 0x80)).unless(value.is_nan(), 0x7f).to(8)
}

/// `cvt.pack`: two saturated integers, below what is left of a third operand.
fn pack(step: &Step<'_, '_>) -> Attempt<()> {
    step.one_of(&["sat"])?;
    let to = step.ty_that(|it| it.is_integer() && (2..=16).contains(&it.bits))?;
    let [upper, lower] = step.sources(step.word()?)?.map(|it| it.saturate(to.bits, to.is_signed()));
    let packed = Val::join([lower.to(to.bits), upper.to(to.bits)]).to(32);
    step.give(match to.bits {
        16 => packed,
        bits => packed | (step.read(3, step.word()?)? << (2 * bits)),
    })
}
