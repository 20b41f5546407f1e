//! Atomic updates and fences.

use super::Attempt;
use super::code::{Ty, Val};
use super::memory::{self, Space};
use super::step::Step;

/// Takes the one of `choices` that says what an access orders, and gives LLVM's name for it.
pub(super) fn order(step: &Step<'_, '_>, choices: &[&str]) -> Option<&'static str> {
    Some(match step.any_of(choices)? {
        "relaxed" => "monotonic",
        "acquire" => "acquire",
        "release" => "release",
        "acq_rel" => "acq_rel",
        _ => "seq_cst",
    })
}

/// Takes the scope of an instruction, and gives it as LLVM spells it. A cluster is one block here.
pub(super) fn scope(step: &Step<'_, '_>) -> String {
    let setting = step.routine.setting;
    let name = match step.any_of(&["cta", "cluster", "gpu", "gl", "sys"]) {
        Some("cta" | "cluster") => setting.block_scope,
        Some("sys") => "",
        _ => setting.device_scope,
    };
    format!("syncscope(\"{name}\")")
}

/// `atomicrmw`. `how` is its scope and its order.
pub(super) fn modify<'c>(operation: &str, pointer: Val<'c>, value: Val<'c>, how: &str) -> Val<'c> {
    pointer.code.value(value.ty, format_args!("atomicrmw {operation} {pointer}, {value} {how}"))
}

/// `cmpxchg`, which gives the value that it found. `how` is its scope and both its orders.
pub(super) fn swap<'c>(pointer: Val<'c>, expected: Val<'c>, value: Val<'c>, how: &str) -> Val<'c> {
    let (code, ty) = (pointer.code, value.ty);
    let both = code.untyped(format_args!("cmpxchg {pointer}, {expected}, {value} {how}"));
    code.value(ty, format_args!("extractvalue {{ {ty}, i1 }} {both}, 0"))
}

/// `atom` and `red`.
pub(super) fn update(step: &Step<'_, '_>) -> Attempt<()> {
    let first = usize::from(step.name == "atom");
    let ty = step.ty_that(|it| (16..=64).contains(&it.bits))?;
    let (pointer, value) =
        (memory::pointer(step, first, Space::of(step))?, step.read(first + 1, ty)?);
    let order = order(step, &["relaxed", "acquire", "release", "acq_rel"]).unwrap_or("monotonic");
    let how = format!("{} {order}", scope(step));
    memory::take_hints(step, first + 2)?;

    let old = if let Some(float) = ty.float() {
        step.one_of(&["add"])?;
        step.has("noftz");
        // Each half of a pair is updated on its own.
        Val::join((0..).zip(value.parts(ty.bits)).map(|(at, part)| {
            modify("fadd", pointer.offset(step.code.int(64, 2 * at)), part.as_float(float), &how)
        }))
    } else {
        let operations = ["add", "and", "or", "xor", "min", "max", "inc", "dec", "exch", "cas"];
        match step.one_of(&operations)? {
            "cas" => {
                let otherwise = if order.starts_with("acq") { "acquire" } else { "monotonic" };
                swap(pointer, value, step.read(first + 2, ty)?, &format!("{how} {otherwise}"))
            }
            "exch" => modify("xchg", pointer, value, &how),
            "inc" => modify("uinc_wrap", pointer, value, &how),
            "dec" => modify("udec_wrap", pointer, value, &how),
            "min" if !ty.is_signed() => modify("umin", pointer, value, &how),
            "max" if !ty.is_signed() => modify("umax", pointer, value, &how),
            operation => modify(operation, pointer, value, &how),
        }
    };
    if first == 1 { step.give(old) } else { Ok(()) }
}

/// An atomic load of what `modify` and `swap` write.
pub(super) fn watch<'c>(pointer: Val<'c>, bits: u32, how: &str) -> Val<'c> {
    let text = format!("load atomic i{bits}, {pointer} {how}, align {}", bits / 8);
    pointer.code.value(Ty::Int(bits), text)
}

/// `fence` and `membar`.
pub(super) fn fence(step: &Step<'_, '_>) -> Attempt<()> {
    let unstated = if step.name == "membar" { "seq_cst" } else { "acq_rel" };
    let order = order(step, &["sc", "acq_rel", "acquire", "release"]).unwrap_or(unstated);
    step.code.line(format_args!("fence {} {order}", scope(step)));
    Ok(())
}
