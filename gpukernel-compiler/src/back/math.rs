//! Sends the math that has no exact instruction to a library.
//!
//! Libraries have scalar functions in f32 and f64. So each call goes to a generated function that
//! takes its vector apart, and computes f16 and bf16 in f32.

use std::collections::BTreeMap;
use std::fmt::Write;

use inkwell::llvm_sys::LLVMOpcode;

use super::Build;
use crate::Outcome;
use crate::llvm::{FastMath, Type, TypeKind, Unit, Value};

/// The functions of C's `math.h` that no chip has an exact instruction for.
#[rustfmt::skip]
pub(super) const FUNCTIONS: [&str; 31] = [
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "cos", "cosh", "erf",
    "erfc", "exp", "exp10", "exp2", "expm1", "fmod", "hypot", "lgamma", "log", "log10", "log1p",
    "log2", "nextafter", "pow", "remainder", "sin", "sinh", "tan", "tanh", "tgamma",
];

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
        let Some((name, arguments)) = recognize(instruction) else { continue };
        let ty = instruction.ty();
        let is_double = match ty.lanes().0.kind() {
            TypeKind::Half | TypeKind::BFloat | TypeKind::Float => false,
            TypeKind::Double => true,
            _ => {
                return Err(build
                    .unsupported(instruction)
                    .note(format!("no library has `{name}` for {ty}"))
                    .into());
            }
        };
        let approximate = editor.has_fast_math(instruction, FastMath::APPROXIMATE);
        let symbol = symbol(&Wanted { name, is_double, approximate });

        let wrapper =
            format!("__gpukernel_lanes_{symbol}_{}", ty.to_string().replace(['<', '>', ' '], ""));
        let wide = if is_double { "double" } else { "float" };
        editor.replace_with_call(instruction, &wrapper, &arguments);
        let declaration =
            format!("declare {wide} @{symbol}({})\n", vec![wide; arguments.len()].join(", "));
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

/// The function of [`FUNCTIONS`] that an instruction computes, and on what.
fn recognize(instruction: Value<'_>) -> Option<(&'static str, Vec<Value<'_>>)> {
    if instruction.opcode()? == LLVMOpcode::LLVMFRem {
        return Some(("fmod", instruction.operands()));
    }
    let callee = instruction.callee().filter(|callee| callee.is_declaration())?.name();
    let name = callee.strip_prefix("llvm.").or_else(|| callee.strip_prefix("__gpukernel_math_"))?;
    let name = name.split(['.', '_']).next()?;
    Some((FUNCTIONS.into_iter().find(|&known| known == name)?, instruction.arguments()))
}

fn lane_by_lane(wrapper: &str, symbol: &str, ty: Type<'_>, wide: &str, arity: usize) -> String {
    let (lane, lanes) = ty.lanes();
    let (widen, narrow) =
        if lane.to_string() == wide { ("bitcast", "bitcast") } else { ("fpext", "fptrunc") };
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
