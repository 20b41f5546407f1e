//! Arithmetic on floats, also on pairs of halves.

use super::Attempt;
use super::code::{F32, Like, Ty, Val, list};
use super::rounding::Rounding;
use super::step::Step;
use crate::interface::{Float, Function, Math};

/// The bits of infinity, and of the least normal number.
pub(super) fn landmarks(ty: Ty) -> (i128, i128) {
    let fraction = match ty {
        Ty::Float(Float::F16) => 10,
        Ty::Float(Float::Bf16) => 7,
        Ty::Float(Float::F32) => 23,
        _ => 52,
    };
    ((1 << (ty.bits() - 1)) - (1 << fraction), 1 << fraction)
}

/// The bits of a float, without its sign.
pub(super) fn magnitude(value: Val<'_>) -> Val<'_> {
    value.as_int() & ((1i128 << (value.bits() - 1)) - 1)
}

/// A denormal becomes a zero of its sign.
pub(super) fn flush(value: Val<'_>) -> Val<'_> {
    let (bits, size) = (value.as_int(), magnitude(value));
    bits.unless(size.is("ult", landmarks(value.ty).1), bits ^ size).cast("bitcast", value.ty)
}

/// Any NaN becomes PTX's canonical one.
pub(super) fn canonical(value: Val<'_>) -> Val<'_> {
    let is_nan = magnitude(value).is("ugt", landmarks(value.ty).0);
    value.as_int().unless(is_nan, (1i128 << (value.bits() - 1)) - 1).cast("bitcast", value.ty)
}

/// `.sat`: from 0 to 1, and 0 for NaN.
pub(super) fn clamp_to_unit(value: Val<'_>) -> Val<'_> {
    value.unless(value.is("ogt", 1), 1).unless(value.is("ule", 0), 0)
}

/// `.relu`: 0 for what is negative.
pub(super) fn rectify(value: Val<'_>) -> Val<'_> {
    canonical(value.unless(value.is("ole", 0), 0))
}

/// Gives the result of `compute` for each number of its type, with `.ftz` heeded on both sides.
fn each<'c, const N: usize>(
    step: &Step<'_, 'c>,
    compute: impl Fn([Val<'c>; N], bool) -> Attempt<Val<'c>>,
) -> Attempt<()> {
    let ((ty, float), flushes) = (step.float()?, step.has("ftz"));
    let flushed = |value| if flushes { flush(value) } else { value };
    let operands = step.sources::<N>(ty)?.map(|it| it.parts(ty.bits));
    let results = (0..ty.count as usize).map(|at| {
        compute(operands.each_ref().map(|it| flushed(it[at].as_float(float))), flushes).map(flushed)
    });
    step.give(Val::join(results.collect::<Attempt<Vec<_>>>()?))
}

/// `add`, `sub`, `mul`, `fma`, `mad`, `div`, `rcp` and `sqrt`.
pub(super) fn arithmetic<'c>(step: &Step<'_, 'c>) -> Attempt<()> {
    let rounding = Rounding::of(step, "").unwrap_or(Rounding::Nearest);
    let limited = step.any_of(&["sat", "relu"]);
    let limit = |value| match limited {
        Some("sat") => clamp_to_unit(value),
        Some(_) => rectify(value),
        None => value,
    };
    // Where PTX allows an error, the exact result will do.
    let is_rough = step.any_of(&["approx", "full"]) == Some("approx");
    match step.name {
        "add" => each(step, |[a, b], _| Ok(limit(rounding.add(a, b)))),
        "sub" => each(step, |[a, b], _| Ok(limit(rounding.add(a, -b)))),
        "mul" => each(step, |[a, b], _| Ok(limit(rounding.multiply(a, b)))),
        "rcp" => each(step, |[a], _| Ok(rounding.divide(1.like(a), a))),
        "sqrt" => each(step, |[a], _| Ok(rounding.root(a))),
        "div" => each(step, |[a, b], _| {
            let quotient = rounding.divide(a, b);
            if !is_rough || a.ty != F32 {
                return Ok(quotient);
            }
            // It multiplies by a reciprocal, which for such a divisor is flushed.
            let is_huge = b.apply("fabs").is("ogt", 2f64.powi(126));
            Ok(quotient.unless(is_huge, a * 0.like(b).with("copysign", b)))
        }),
        _ => each(step, |[a, b, c], _| {
            let result = rounding.fused(a, b, c).map(limit);
            result.ok_or_else(|| "for doubles, it is translated only with `.rn`".into())
        }),
    }
}

/// `abs`, `neg` and `copysign`.
pub(super) fn sign(step: &Step<'_, '_>) -> Attempt<()> {
    match step.name {
        "abs" => each(step, |[a], _| Ok(a.apply("fabs"))),
        "neg" => each(step, |[a], _| Ok(-a)),
        _ => each(step, |[sign, size], _| Ok(size.with("copysign", sign))),
    }
}

/// `min` and `max`, to which -0 is less than 0.
pub(super) fn extreme<'c>(step: &Step<'_, 'c>) -> Attempt<()> {
    let (keeps_nan, is_by_size) = (step.has("NaN"), step.has("xorsign") && step.has("abs"));
    each(step, |[a, b], _| {
        let (ty, top) = (a.ty, 1i128 << (a.bits() - 1));
        let [a_is_nan, b_is_nan] = [a, b].map(|it| magnitude(it).is("ugt", landmarks(ty).0));
        let [x, y] = [a, b].map(|it| if is_by_size { magnitude(it) } else { it.as_int() });
        // As signed integers, these are in the order of the floats.
        let [x_rank, y_rank] = [x, y].map(|it| it.unless(it.is("slt", 0), it ^ (top - 1)));
        let wins = x_rank.is(if step.name == "min" { "slt" } else { "sgt" }, y_rank);
        let mut chosen = ((wins & !a_is_nan) | b_is_nan).select(x, y);
        if is_by_size {
            chosen = chosen | ((a.as_int() ^ b.as_int()) & top);
        }
        let is_nan = if keeps_nan { a_is_nan | b_is_nan } else { a_is_nan & b_is_nan };
        Ok(chosen.unless(is_nan, top - 1).cast("bitcast", ty))
    })
}

/// A function of C's `math.h`. With `is_rough`, the chip's own instruction will do.
pub(super) fn library<'c>(name: &str, operands: &[Val<'c>], is_rough: bool) -> Val<'c> {
    let (Val { code, ty, .. }, math) = (operands[0], Math::named(name).expect("it is one"));
    match ty {
        Ty::Float(_) if is_rough => {
            let operands = list(operands);
            code.value(ty, format_args!("call afn {ty} @llvm.{name}({operands})"))
        }
        Ty::Float(float) => code.ask(Function::Math(math, float), operands),
        _ => unreachable!("math is of floats"),
    }
}

/// `rsqrt`, `sin`, `cos`, `lg2`, `ex2` and `tanh`, at least as exact as PTX promises.
pub(super) fn approximation(step: &Step<'_, '_>) -> Attempt<()> {
    step.one_of(&["approx"])?;
    each(step, |[a], flushes| {
        let wide = if a.bits() < 32 { a.convert(F32) } else { a };
        let result = match step.name {
            "rsqrt" => 1.like(wide) / wide.apply("sqrt"),
            // The instructions of AMD's chips for these flush denormals.
            "lg2" => library("log2", &[wide], flushes),
            "ex2" => library("exp2", &[wide], flushes),
            name => library(name, &[wide], false),
        };
        Ok(result.convert(a.ty))
    })
}
