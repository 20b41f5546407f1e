//! CUDA's functions of doubles that C's library lacks, in terms of those that it has.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

use super::code::{F64, Like, Ty, Val};
use super::floats::library;

pub(super) fn compute<'c>(name: &str, arguments: &[Val<'c>]) -> Option<Val<'c>> {
    let x = arguments[0];
    let length = || arguments[1..].iter().fold(x, |a, &b| library("hypot", &[a, b], false));
    Some(match (name, arguments.len()) {
        ("sinpi", 1) => sine_of_half_turns(x, false),
        ("cospi", 1) => sine_of_half_turns(x, true),
        ("rcbrt", 1) => 1.like(x) / of("cbrt", x),
        ("norm3d", 3) | ("norm4d", 4) => length(),
        ("rhypot", 2) | ("rnorm3d", 3) | ("rnorm4d", 4) => 1.like(x) / length(),
        ("erfcx", 1) => scaled_erfc(x),
        ("erfinv", 1) => inverse_erf(x, 1.like(x) - x.apply("fabs")),
        ("erfcinv", 1) => inverse_erfc(x),
        ("normcdf", 1) => of("erfc", x * -FRAC_1_SQRT_2) * 0.5,
        ("normcdfinv", 1) => inverse_erfc(x * 2) * -SQRT_2 + 0,
        _ => return None,
    })
}

fn of<'c>(name: &str, x: Val<'c>) -> Val<'c> {
    library(name, &[x], false)
}

/// `sin(πx)` or `cos(πx)`. The argument is reduced exactly, so zeros are exact.
fn sine_of_half_turns(x: Val<'_>, is_cosine: bool) -> Val<'_> {
    let within = x - (x * 0.5).apply("trunc") * 2;
    let quarters = (within * 2).apply("roundeven");
    let angle = (within - quarters * 0.5) * PI;
    let quadrant = x.code.intrinsic(Ty::Int(32), "fptosi.sat", &[quarters]) + u32::from(is_cosine);
    let size = quadrant.to(1).select(of("cos", angle), of("sin", angle));
    let result = size.unless((quadrant >> 1).to(1), -size);
    result.unless(
        result.is("oeq", 0),
        if is_cosine { 0.like(x) } else { 0.like(x).with("copysign", x) },
    )
}

/// `exp(x²) erfc(x)`.
fn scaled_erfc(x: Val<'_>) -> Val<'_> {
    let square = x * x;
    let lost = x.fma(x, -square).unless(x.is("olt", -30), 0);
    let near = of("exp", square) * of("erfc", x) * (lost + 1);
    // From here on `erfc` underflows, and nine terms of the asymptotic series are enough.
    let step = 0.5.like(x) / square;
    let series = (1..=8).rev().fold(1.like(x), |rest, n| 1.like(x) - rest * step * (2 * n - 1));
    near.unless(x.is("ogt", 26), series * (FRAC_2_SQRT_PI / 2.0) / x)
}

fn inverse_erfc(y: Val<'_>) -> Val<'_> {
    inverse_erf(1.like(y) - y, y.unless(y.is("ogt", 1), 2.like(y) - y))
}

/// The `x` whose `erf` is `z`. `rest` is `1 - |z|`, which decides wherever it is the smaller.
///
/// Newton's method converges from both starts, in the tails on the logarithm of `erfc`.
fn inverse_erf<'c>(z: Val<'c>, rest: Val<'c>) -> Val<'c> {
    let (code, size, slope) = (z.code, z.apply("fabs"), 1.0 / FRAC_2_SQRT_PI);
    let (is_tail, goal) = (rest.is("olt", 0.5), of("log", rest));
    let guess = code.local(is_tail.select((-goal).apply("sqrt"), size * slope));
    code.repeat(8, |_| {
        let x = guess.get();
        let in_tail = || {
            let scaled = scaled_erfc(x);
            vec![((-x).fma(x, -goal) + of("log", scaled)) * scaled]
        };
        let step = code.either(is_tail, in_tail, || vec![(size - of("erf", x)) * of("exp", x * x)]);
        guess.set(x + step[0] * slope);
    });
    guess.get().unless(rest.is("oeq", 0), code.number(F64, f64::INFINITY)).with("copysign", z)
}
