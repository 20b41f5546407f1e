//! Sends the math that has no exact instruction to a library.
//!
//! Libraries have scalar functions in f32 and f64. So each call goes to a generated function that
//! takes its vector apart, and computes f16 and bf16 in f32.

use std::collections::BTreeMap;
use std::fmt::Write;

use inkwell::llvm_sys::LLVMOpcode;

use super::Build;
use crate::Outcome;
use crate::interface::{Float, Function, Math, Passed};
use crate::llvm::{FloatFlags, Type, Unit, Value};

/// No kernel reads `errno`.
const PURE: &str = "nounwind willreturn memory(none)";

/// A scalar function to find in a library.
pub(super) struct Wanted<'a> {
    /// Its name in C, for doubles.
    pub(super) name: &'a str,
    pub(super) is_double: bool,
    /// Whether the call allows an approximation.
    pub(super) approximate: bool,
}

/// Replaces library math with calls of the functions that `symbol` names.
pub(super) fn lower(
    build: &Build<'_>,
    unit: &mut Unit<'_>,
    symbol: impl Fn(&Wanted<'_>) -> String,
) -> Outcome<()> {
    let mut text = BTreeMap::new();
    let editor = unit.editor();
    for instruction in unit.instructions() {
        let Some((math, arguments)) = recognize(instruction) else { continue };
        let (name, ty) = (math.name(), instruction.ty());
        let float = Float::of(ty.lanes().0).ok_or_else(|| {
            build.unsupported(instruction).note(format!("no library has `{name}` for {ty}"))
        })?;
        let is_double = float == Float::F64;
        let approximate = editor.has_fast_math(instruction, FloatFlags::APPROXIMATE);
        let symbol = symbol(&Wanted { name, is_double, approximate });

        let wrapper = format!("__gpukernel_lanes_{symbol}_{}", ty.suffix());
        let wide = if is_double { Float::F64 } else { Float::F32 };
        editor.replace_with_call(instruction, &wrapper, &arguments);
        let params = vec![Passed::Float(wide).to_string(); arguments.len()].join(", ");
        let declaration = format!("declare {} @{symbol}({params}) {PURE}\n", Passed::Float(wide));
        text.entry(wrapper).or_insert_with_key(|wrapper| {
            lane_by_lane(wrapper, &symbol, ty, wide, arguments.len())
        });
        text.insert(symbol, declaration);
    }
    drop(editor);
    if text.is_empty() {
        Ok(())
    } else {
        unit.define_needed(&text.into_values().collect::<String>())
    }
}

/// The function that an instruction computes, and on what.
fn recognize(instruction: Value<'_>) -> Option<(Math, Vec<Value<'_>>)> {
    if instruction.opcode()? == LLVMOpcode::LLVMFRem {
        return Some((Math::named("fmod")?, instruction.operands()));
    }
    let callee = instruction.callee()?;
    let math = match Function::of(callee) {
        Some(Function::Math(math, _)) => math,
        _ => Math::named(callee.intrinsic()?.strip_prefix("llvm.")?)?,
    };
    Some((math, instruction.arguments()))
}

fn lane_by_lane(wrapper: &str, symbol: &str, ty: Type<'_>, wide: Float, arity: usize) -> String {
    let (lane, lanes) = ty.lanes();
    let (widen, narrow) =
        if Float::of(lane) == Some(wide) { ("bitcast", "bitcast") } else { ("fpext", "fptrunc") };
    let wide = Passed::Float(wide);
    let list = |item: &dyn Fn(usize) -> String| (0..arity).map(item).collect::<Vec<_>>().join(", ");

    let mut text =
        format!("define {ty} @{wrapper}({}) alwaysinline {{\n", list(&|at| format!("{ty} %a{at}")));
    let mut line = |line: String| writeln!(text, "  {line}").expect("a string takes any text");
    let mut result = "poison".to_owned();
    for n in 0..lanes.unwrap_or(1) {
        for at in 0..arity {
            line(match lanes {
                Some(_) => format!("%lane{n}.{at} = extractelement {ty} %a{at}, i32 {n}"),
                None => format!("%lane{n}.{at} = bitcast {ty} %a{at} to {lane}"),
            });
            line(format!("%wide{n}.{at} = {widen} {lane} %lane{n}.{at} to {wide}"));
        }
        line(format!(
            "%wide{n} = call {wide} @{symbol}({})",
            list(&|at| format!("{wide} %wide{n}.{at}"))
        ));
        line(format!("%lane{n} = {narrow} {wide} %wide{n} to {lane}"));
        line(match lanes {
            Some(_) => {
                format!("%result{n} = insertelement {ty} {result}, {lane} %lane{n}, i32 {n}")
            }
            None => format!("%result{n} = bitcast {lane} %lane{n} to {ty}"),
        });
        result = format!("%result{n}");
    }
    text + &format!("  ret {ty} {result}\n}}\n")
}
