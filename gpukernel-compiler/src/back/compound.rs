//! Spells out the intrinsics that some code generator would leave to a support library, in terms
//! of those that all have.

use std::collections::BTreeMap;

use crate::Outcome;
use crate::llvm::{Type, Unit, Value};

pub(super) fn expand(unit: &mut Unit<'_>) -> Outcome<()> {
    let mut text = BTreeMap::new();
    for function in unit.imports() {
        for call in function.calls() {
            let types: Vec<_> = call.arguments().into_iter().map(Value::ty).collect();
            let Some(body) = function.intrinsic().and_then(|it| body(&it, call.ty(), &types))
            else {
                break;
            };
            let name = format!("__gpukernel_{}", function.name().replace('.', "_"));
            let params: Vec<_> =
                types.iter().zip(["%x", "%n"]).map(|(ty, it)| format!("{ty} {it}")).collect();
            let head = format!("define {} @{name}({}) alwaysinline", call.ty(), params.join(", "));
            unit.editor().replace_with_call(call, &name, &call.arguments());
            text.insert(name, format!("{head} {{\n{body}\n}}\n"));
        }
    }
    if text.is_empty() {
        Ok(())
    } else {
        unit.define_needed(&text.into_values().collect::<String>())
    }
}

/// What `intrinsic` does with its arguments `%x` and `%n`.
fn body(intrinsic: &str, result: Type<'_>, params: &[Type<'_>]) -> Option<String> {
    let ty = *params.first()?;
    let of_x = |name: &str| format!("call {ty} @llvm.{name}({ty} %x)");
    let pair = || {
        format!(
            "%half = insertvalue {result} poison, {ty} %first, 0
             %both = insertvalue {result} %half, {ty} %second, 1
             ret {result} %both"
        )
    };
    let rounded = |how| {
        format!(
            "%whole = {}
             %integer = call {result} @llvm.fptosi.sat({ty} %whole)
             ret {result} %integer",
            of_x(how)
        )
    };
    Some(match intrinsic {
        "llvm.lround" | "llvm.llround" => rounded("round"),
        "llvm.lrint" | "llvm.llrint" => rounded("roundeven"),
        "llvm.sincos" => format!("%first = {}\n%second = {}\n{}", of_x("sin"), of_x("cos"), pair()),
        "llvm.modf" => format!(
            "%second = {}
             %rest = fsub {ty} %x, %second
             %is_whole = fcmp oeq {ty} %x, %second
             %part = select {} %is_whole, {ty} zeroinitializer, {ty} %rest
             %first = call {ty} @llvm.copysign({ty} %part, {ty} %x)
             {}",
            of_x("trunc"),
            ty.lanes().1.map_or("i1".to_owned(), |lanes| format!("<{lanes} x i1>")),
            pair()
        ),
        "llvm.powi" => power(ty, *params.get(1)?),
        _ => return None,
    })
}

/// By squaring, in the order of compiler-rt's `__powisf2`, which a host's program gets.
fn power(ty: Type<'_>, integer: Type<'_>) -> String {
    let one =
        if ty.lanes().1.is_some() { format!("splat ({} 1.0)", ty.lanes().0) } else { "1.0".into() };
    format!(
        "start:
           %size = call {integer} @llvm.abs({integer} %n, i1 false)
           br label %step
         step:
           %bits = phi {integer} [%size, %start], [%rest, %step]
           %square = phi {ty} [%x, %start], [%next, %step]
           %before = phi {ty} [{one}, %start], [%product, %step]
           %is_odd = trunc {integer} %bits to i1
           %times = fmul {ty} %before, %square
           %product = select i1 %is_odd, {ty} %times, {ty} %before
           %next = fmul {ty} %square, %square
           %rest = lshr {integer} %bits, 1
           %is_done = icmp eq {integer} %rest, 0
           br i1 %is_done, label %done, label %step
         done:
           %is_negative = icmp slt {integer} %n, 0
           %inverse = fdiv {ty} {one}, %product
           %power = select i1 %is_negative, {ty} %inverse, {ty} %product
           ret {ty} %power"
    )
}
