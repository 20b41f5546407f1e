//! The video instructions, which work on the bytes and halves of words.

use super::code::Val;
use super::step::Step;
use super::syntax::Operand;
use super::types::{Kind, Type};
use super::{Attempt, bits, comparisons};

const PACKED: [&str; 7] = ["vadd", "vsub", "vavrg", "vabsdiff", "vmin", "vmax", "vset"];

/// Operands are compared once they have been widened, and so as signed numbers.
const WIDE: Type = Type { kind: Kind::Signed, bits: 64, count: 1 };

pub(super) fn is_packed(name: &str) -> bool {
    name.strip_suffix(['2', '4']).is_some_and(|it| PACKED.contains(&it))
}

/// An operand, whose register may have a selector and a minus.
struct Source<'a, 'c> {
    word: Val<'c>,
    selector: Option<&'a str>,
    is_negated: bool,
}

fn source<'a, 'c>(step: &Step<'a, 'c>, at: usize) -> Attempt<Source<'a, 'c>> {
    Ok(match *step.operand(at)? {
        Operand::Name { name, selector, sign } if sign.is_none() || step.name == "vmad" => {
            Source { word: step.register(name, None, 32)?, selector, is_negated: sign.is_some() }
        }
        _ => Source { word: step.read(at, Type::WORD)?, selector: None, is_negated: false },
    })
}

fn destination<'a>(step: &Step<'a, '_>) -> Attempt<(&'a str, Option<&'a str>)> {
    match *step.operand(0)? {
        Operand::Name { name, selector, sign: None } => Ok((name, selector)),
        _ => Err("its result needs a register".into()),
    }
}

/// The size of the part of a word that a selector names, and which it is.
fn part(selector: Option<&str>) -> Attempt<(u32, usize)> {
    let Some(selector) = selector else { return Ok((32, 0)) };
    let bits = if selector.starts_with('b') { 8 } else { 16 };
    match *digits(selector, bits, 32 / bits)? {
        [at] => Ok((bits, at)),
        _ => Err(format!("`.{selector}` names more than one part")),
    }
}

/// The numbers in a selector such as `.b3210`, from the last. Each is below `end`.
fn digits(selector: &str, bits: u32, end: u32) -> Attempt<Vec<usize>> {
    let digits = selector
        .strip_prefix(if bits == 8 { 'b' } else { 'h' })
        .and_then(|it| it.chars().rev().map(|it| it.to_digit(end).map(|it| it as usize)).collect());
    digits.ok_or_else(|| format!("`.{selector}` is no selector for it"))
}

impl<'c> Source<'_, 'c> {
    fn selected(&self, ty: Type, bits: u32) -> Attempt<Val<'c>> {
        let (size, at) = part(self.selector)?;
        Ok(self.word.parts(size)[at].resize(bits, ty.is_signed()))
    }
}

/// Whether the result is signed, and the types of the two operands. `vset` states no first type.
fn types(step: &Step<'_, '_>) -> Attempt<(bool, [Type; 2])> {
    let is_signed = !step.name.starts_with("vset") && step.word()?.is_signed();
    Ok((is_signed, [step.word()?, step.word()?]))
}

/// What an instruction does with two operands that are too wide to overflow.
fn operation<'c>(step: &Step<'_, 'c>) -> Attempt<Box<dyn Fn(Val<'c>, Val<'c>) -> Val<'c> + 'c>> {
    Ok(match step.name.trim_end_matches(['2', '4']) {
        "vadd" => Box::new(|a, b| a + b),
        "vsub" => Box::new(|a, b| a - b),
        "vavrg" => Box::new(|a, b| (a + b + (a + b).is("sge", 0).to(a.bits())).binary("ashr", 1)),
        "vabsdiff" => Box::new(|a, b| (a - b).total("abs")),
        "vmin" => Box::new(|a, b| a.with("smin", b)),
        "vmax" => Box::new(|a, b| a.with("smax", b)),
        "vset" => {
            let relation = comparisons::relation(step, WIDE)?;
            Box::new(move |a, b| a.is(&relation, b).to(a.bits()))
        }
        name => {
            let (limit, opcode) =
                (bits::limiter(step)?, if name == "vshl" { "shl" } else { "ashr" });
            Box::new(move |a, b| a.binary(opcode, limit(b)))
        }
    })
}

pub(super) fn scalar(step: &Step<'_, '_>) -> Attempt<()> {
    let ((is_signed, [a_type, b_type]), operation) = (types(step)?, operation(step)?);
    let (a, b) = (source(step, 1)?.selected(a_type, 64)?, source(step, 2)?.selected(b_type, 64)?);
    let (name, selector) = destination(step)?;
    let ((bits, at), mut result) = (part(selector)?, operation(a, b));
    // The manual does not say how many bits a left shift keeps for a comparison.
    let compares = step.name != "vshl";
    if compares && step.has("sat") {
        result = result.saturate(bits, is_signed);
    }
    let third = || step.read(3, Type::WORD);
    if selector.is_some() {
        let mut parts = third()?.parts(bits);
        parts[at] = result.to(bits);
        result = Val::join(parts);
    } else if step.has("add") {
        result = result + third()?.to(64);
    } else if let Some(extreme) = compares.then(|| step.any_of(&["min", "max"])).flatten() {
        result = result.with(&format!("s{extreme}"), third()?.resize(64, is_signed));
    }
    step.set(name, result.to(32), false)
}

/// `vmad`.
pub(super) fn multiply(step: &Step<'_, '_>) -> Attempt<()> {
    let ((_, [a_type, b_type]), a, b, c) =
        (types(step)?, source(step, 1)?, source(step, 2)?, source(step, 3)?);
    let is_negated = a.is_negated != b.is_negated;
    let has_signs = a_type.is_signed() || b_type.is_signed() || is_negated;
    let product = a.selected(a_type, 128)? * b.selected(b_type, 128)?;
    let addend = c.selected(if has_signs { WIDE } else { Type::WORD }, 128)?;
    let mut sum = if is_negated { -product } else { product };
    sum = if c.is_negated { sum - addend } else { sum + addend } + u32::from(step.has("po"));
    if let Some(scale) = step.any_of(&["shr7", "shr15"]) {
        sum = sum.binary("ashr", if scale == "shr7" { 7 } else { 15 });
    }
    if step.has("sat") {
        sum = sum.saturate(32, has_signs || c.is_negated);
    }
    step.give(sum.to(32))
}

/// Those on two halves or four bytes at once.
pub(super) fn packed(step: &Step<'_, '_>) -> Attempt<()> {
    let count = if step.name.ends_with('2') { 2 } else { 4 };
    let (bits, (is_signed, types), operation) = (32 / count as u32, types(step)?, operation(step)?);
    let (sources, third) = ([source(step, 1)?, source(step, 2)?], step.read(3, Type::WORD)?);
    let both = [sources[0].word.parts(bits), sources[1].word.parts(bits)].concat();
    let chosen = |side: usize| {
        let places = match sources[side].selector {
            Some(selector) => digits(selector, bits, 2 * count as u32)?,
            None => (side * count..(side + 1) * count).collect(),
        };
        let numbers = places.iter().map(|&at| both[at].resize(32, types[side].is_signed()));
        match places.len() == count {
            true => Ok(Vec::from_iter(numbers)),
            false => Err(format!("a selector of it names {count} parts")),
        }
    };
    let (a, b, (name, mask)) = (chosen(0)?, chosen(1)?, destination(step)?);
    let places = mask.map_or(Ok((0..count).collect()), |it| digits(it, bits, count as u32))?;
    let results = places.into_iter().map(|at| (at, operation(a[at], b[at])));
    if step.has("add") {
        return step.set(name, results.fold(third, |sum, (_, result)| sum + result), false);
    }
    let (saturates, mut parts) = (step.has("sat"), third.parts(bits));
    for (at, result) in results {
        parts[at] = if saturates { result.saturate(bits, is_signed) } else { result }.to(bits);
    }
    step.set(name, Val::join(parts), false)
}
