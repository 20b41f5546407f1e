//! Integer arithmetic.

use super::Attempt;
use super::code::Val;
use super::step::Step;
use super::types::Type;

/// `add`, `sub`, `addc` and `subc`.
pub(super) fn sum(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.integer()?;
    let ([a, b], subtracts) = (step.sources(ty)?, step.name.starts_with("sub"));
    if ty.is_signed() && step.name.len() == 3 && step.has("sat") {
        return step.give(a.with(if subtracts { "ssub.sat" } else { "sadd.sat" }, b));
    }
    // As in NVIDIA's chips, a subtraction adds the complement, so its carry is "no borrow". That
    // shows only where `addc` follows `sub.cc`, or `subc` follows `add.cc`.
    step.give(add_with_carry(step, a, if subtracts { !b } else { b }, subtracts))
}

/// `a + b + first`, where the carry flag takes the place of `first` in `addc` and its kin.
fn add_with_carry<'c>(step: &Step<'_, 'c>, a: Val<'c>, b: Val<'c>, first: bool) -> Val<'c> {
    let carry = match step.name.ends_with('c') {
        true => step.routine.carry().get(),
        false => step.code.int(1, first),
    };
    let partial = a + b;
    let sum = partial + carry.to(a.bits());
    if step.has("cc") {
        step.routine.carry().set(partial.is("ult", a) | sum.is("ult", partial));
    }
    sum
}

/// `mul` and `mad`, also with a carry or of 24 bits.
pub(super) fn product(step: &Step<'_, '_>) -> Attempt<()> {
    let is_short = step.name.ends_with("24");
    let ty = if is_short { step.word()? } else { step.integer()? };
    let part = step.one_of(if is_short { &["lo", "hi"] } else { &["lo", "hi", "wide"] })?;
    let factors = step.sources(ty)?.map(|it| if is_short { it.to(24) } else { it });
    let [a, b] = factors.map(|it| it.resize(2 * ty.bits, ty.is_signed()));
    let product = match part {
        "lo" => a.to(ty.bits) * b.to(ty.bits),
        "hi" => ((a * b) >> if is_short { 16 } else { ty.bits }).to(ty.bits),
        _ => a * b,
    };
    if step.name.starts_with("mul") {
        return step.give(product);
    }
    let addend = step.read(3, Type::of_bits(product.bits()))?;
    step.give(match ty.is_signed() && part == "hi" && step.has("sat") {
        true => product.with("sadd.sat", addend),
        false => add_with_carry(step, product, addend, false),
    })
}

/// `div` and `rem`. Neither traps: PTX leaves the result open for a divisor of 0.
pub(super) fn quotient(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.integer()?;
    let [a, b] = step.sources(ty)?;
    let mut is_bad = b.is("eq", 0);
    if ty.is_signed() {
        is_bad = is_bad | (b.is("eq", -1) & a.is("eq", 1i128 << (ty.bits - 1)));
    }
    step.give(a.binary(&ty.signed(step.name), b.unless(is_bad, 1)).unless(b.is("eq", 0), -1))
}

/// `abs`, `neg`, `min`, `max` and `sad`.
pub(super) fn plain(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.integer()?;
    let a = step.read(1, ty)?;
    step.give(match step.name {
        "abs" => a.total("abs"),
        "neg" => -a,
        "sad" => {
            let [_, b, start] = step.sources(ty)?;
            start + (a - b).unless(a.is(&ty.signed("lt"), b), b - a)
        }
        extreme => a.with(&ty.signed(extreme), step.read(2, ty)?),
    })
}

/// `dp4a` and `dp2a`.
pub(super) fn dot(step: &Step<'_, '_>) -> Attempt<()> {
    let (a_type, b_type) = (step.word()?, step.word()?);
    let [a, b, start] = step.sources(Type::WORD)?;
    let (bits, skipped) = match step.name {
        "dp4a" => (8, 0),
        _ => (16, if step.one_of(&["lo", "hi"])? == "hi" { 2 } else { 0 }),
    };
    let pairs = a.parts(bits).into_iter().zip(b.parts(8).into_iter().skip(skipped));
    step.give(pairs.fold(start, |sum, (a, b)| {
        sum + a.resize(32, a_type.is_signed()) * b.resize(32, b_type.is_signed())
    }))
}
