//! Comparing and choosing.

use super::code::Val;
use super::floats::{flush, landmarks, magnitude};
use super::step::Step;
use super::types::{Kind, Type};
use super::{Attempt, code::Ty};

/// Takes the modifier that says how to compare numbers of `ty`, and gives LLVM's name for that.
pub(super) fn relation(step: &Step<'_, '_>, ty: Type) -> Attempt<String> {
    let relation = step.find(|modifier| {
        Some(match (modifier, ty.float().is_some()) {
            ("eq" | "ne" | "lt" | "le" | "gt" | "ge", true) => format!("o{modifier}"),
            ("equ" | "neu" | "ltu" | "leu" | "gtu" | "geu", true) => format!("u{}", &modifier[..2]),
            ("num", true) => "ord".into(),
            ("nan", true) => "uno".into(),
            ("eq" | "ne", false) => modifier.into(),
            ("lt" | "le" | "gt" | "ge", false) => ty.signed(modifier),
            ("lo", false) => "ult".into(),
            ("ls", false) => "ule".into(),
            ("hi", false) => "ugt".into(),
            ("hs", false) => "uge".into(),
            _ => return None,
        })
    });
    relation.ok_or_else(|| "it lacks a comparison that its type has".into())
}

/// `set` and `setp`.
pub(super) fn compare<'c>(step: &Step<'_, 'c>) -> Attempt<()> {
    let is_plain = |it: Type| it.bits >= 16 && (it.is_integer() || it.float().is_some());
    let result = (step.name == "set").then(|| step.ty_that(is_plain)).transpose()?;
    let ty = step.ty_that(is_plain)?;
    let (relation, flushes) = (relation(step, ty)?, step.has("ftz"));
    let number = |bits: Val<'c>| match ty.float().map(|it| bits.as_float(it)) {
        Some(float) if flushes => flush(float),
        float => float.unwrap_or(bits),
    };
    let [a, b] = step.sources(ty)?.map(|it| it.parts(ty.bits));
    let mut truths =
        Vec::from_iter(a.into_iter().zip(b).map(|(a, b)| number(a).is(&relation, number(b))));
    if result.is_none() && ty.count == 1 {
        truths.push(!truths[0]);
    }
    if let Some(operation) = step.any_of(&["and", "or", "xor"]) {
        let other = step.read(3, Type::PREDICATE)?;
        truths.iter_mut().for_each(|it| *it = it.binary(operation, other));
    }

    let Some(result) = result else {
        let (first, second) = step.pair(0)?;
        step.write(first, truths[0], false)?;
        return second.map_or(Ok(()), |it| step.write(it, truths[1], false));
    };
    if result.float().is_some() && result.count != ty.count {
        return Err("its two types do not go together".into());
    }
    step.give(Val::join(truths.into_iter().map(|truth| match result.kind {
        Kind::Float(float) => truth.select(step.code.number(Ty::Float(float), 1.0), 0),
        _ => truth.resize(result.bits / ty.count, true),
    })))
}

/// `selp` and `slct`.
pub(super) fn select(step: &Step<'_, '_>) -> Attempt<()> {
    let [yes, no] = step.sources(step.ty()?)?;
    if step.name == "selp" {
        return step.give(step.read(3, Type::PREDICATE)?.select(yes, no));
    }
    let ty = step.ty_that(|it| it.bits == 32)?;
    let sign = step.read(3, ty)?;
    let is_natural = match ty.float().map(|it| sign.as_float(it)) {
        Some(float) if step.has("ftz") => flush(float).is("oge", 0),
        Some(float) => float.is("oge", 0),
        None => sign.is("sge", 0),
    };
    step.give(is_natural.select(yes, no))
}

/// `testp`, to which zero is normal.
pub(super) fn classify(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.ty_that(|it| it.float().is_some() && it.bits >= 32)?;
    let value = step.read(1, ty)?.as_float(ty.float().expect("it is one"));
    let (size, (infinity, least)) = (magnitude(value), landmarks(value.ty));
    let is_subnormal = || (size - 1).is("ult", least - 1);
    let classes = ["finite", "infinite", "number", "notanumber", "normal", "subnormal"];
    step.give(match step.one_of(&classes)? {
        "finite" => size.is("ult", infinity),
        "infinite" => size.is("eq", infinity),
        "number" => size.is("ule", infinity),
        "notanumber" => size.is("ugt", infinity),
        "normal" => size.is("ult", infinity) & !is_subnormal(),
        _ => is_subnormal(),
    })
}
