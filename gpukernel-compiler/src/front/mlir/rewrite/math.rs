//! The math that MLIR would compute inexactly, or send to a library though the chip has it.

use melior::ir::Type;

use super::elements::each_lane;
use super::{Lowering, Op, Outcome, Snippet, op, text};
use crate::front::mlir::types;

pub(in crate::front::mlir) fn math(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root
        .walk()
        .into_iter()
        .filter(|op| matches!(op.dialect(), "math" | "arith") || op.name() == "llvm.frem")
    {
        // The two dialects spell their flags alike.
        let flags = format!(
            "{{fastmathFlags = #llvm.fastmath<{}>}}",
            op.attribute("fastmath").map_or("none".to_owned(), |it| it
                .to_string()
                .replace("#arith.fastmath<", "")
                .replace('>', ""))
        );
        let intrinsic = |name: &str, code: &mut Snippet<'_>, a: &str, b: &str, ty: Type<'_>| {
            op!(code, "llvm.intr.{name}({a}, {b}) {flags} : ({ty}, {ty}) -> {ty}")
        };
        let class = |bits: u32, code: &mut Snippet<'_>, a: &str, ty: Type<'_>| {
            op!(code, "\"llvm.intr.is.fpclass\"({a}) <{{bit = {bits} : i32}}> : ({ty}) -> i1")
        };

        let (_, name) = op.name().split_once('.').unwrap_or_default();
        match name {
            "maximumf" | "minimumf" | "maxnumf" | "minnumf" => each_lane(
                op,
                &[&|code, x, ty| intrinsic(name.trim_end_matches('f'), code, &x[0], &x[1], ty[0])],
            ),
            "remf" | "frem" => {
                each_lane(op, &[&|code, x, ty| library_call(code, "fmod", x, ty[0])])
            }
            "clampf" => each_lane(
                op,
                &[&|code, x, ty| {
                    let below = intrinsic("minimum", code, &x[0], &x[2], ty[0]);
                    intrinsic("maximum", code, &below, &x[1], ty[0])
                }],
            ),
            "isinf" => each_lane(op, &[&|code, x, ty| class(0b10_0000_0100, code, &x[0], ty[0])]),
            "isnormal" => {
                each_lane(op, &[&|code, x, ty| class(0b01_0000_1000, code, &x[0], ty[0])])
            }
            "sincos" => each_lane(
                op,
                &[
                    &|code, x, ty| {
                        op!(code, "llvm.intr.sin({0}) {flags} : ({1}) -> {1}", x[0], ty[0])
                    },
                    &|code, x, ty| {
                        op!(code, "llvm.intr.cos({0}) {flags} : ({1}) -> {1}", x[0], ty[0])
                    },
                ],
            ),
            "fpowi" | "ipowi" => {
                each_lane(op, &[&|code, x, ty| power(code, x, ty, name == "fpowi")])
            }
            "erf" | "erfc" | "cbrt" | "asinh" | "acosh" | "atanh" | "expm1" | "log1p" => {
                each_lane(op, &[&|code, x, ty| library_call(code, name, x, ty[0])])
            }
            // MLIR's own lowering of this one would give `index` 64 bits.
            "absi" if lowering.settings.index_bits != 64 => each_lane(
                op,
                &[&|code, x, ty| {
                    let zero = code.constant(0, ty[0]);
                    let negated = op!(code, "arith.subi {zero}, {} : {}", x[0], ty[0]);
                    op!(code, "arith.maxsi {negated}, {} : {}", x[0], ty[0])
                }],
            ),
            // MLIR lowers these for one dimension at most.
            "absi" | "ctlz" | "cttz" | "isnan" | "isfinite"
                if types::shape_of(op.results()[0].ty()).len() > 1 =>
            {
                each_lane(op, &[&|code, x, ty| op!(code, "math.{name} {} : {}", x[0], ty[0])])
            }
            "addui_extended" | "mulsi_extended" | "mului_extended"
                if types::shape_of(op.results()[0].ty()).len() > 1 =>
            {
                let part = |at: usize, code: &mut Snippet<'_>, x: &[String], ty: Type<'_>| {
                    let (both, carry) =
                        (code.fresh(), if name == "addui_extended" { ", i1" } else { "" });
                    text!(code, "{both}:2 = arith.{name} {}, {} : {ty}{carry}", x[0], x[1]);
                    format!("{both}#{at}")
                };
                each_lane(
                    op,
                    &[&|code, x, ty| part(0, code, x, ty[0]), &|code, x, ty| {
                        part(1, code, x, ty[0])
                    }],
                )
            }
            _ => Ok(()),
        }?;
    }
    Ok(())
}

/// Calls a function of C's `math.h`, which the back end finds in its library.
fn library_call(code: &mut Snippet<'_>, name: &str, operands: &[String], ty: Type<'_>) -> String {
    let ty = ty.to_string();
    let arguments: Vec<_> = operands.iter().map(|operand| (&**operand, &*ty)).collect();
    code.call(&format!("math_{name}_{ty}"), &arguments, &ty)
}

/// MLIR's GPU conversions forbid these intrinsics, for fear of code generators that lack them. The
/// back ends see to that, so they become plain calls, which the conversions let through.
pub(in crate::front::mlir) fn hide_intrinsics(root: Op<'_>) -> Outcome<()> {
    #[rustfmt::skip]
    const FORBIDDEN: [&str; 16] = [
        "ceil", "copysign", "cos", "exp", "exp2", "fabs", "floor", "fma", "log", "log10", "log2",
        "pow", "round", "roundeven", "sin", "sqrt",
    ];
    for op in root.walk() {
        let Some(name) =
            op.name().strip_prefix("llvm.intr.").filter(|name| FORBIDDEN.contains(name))
        else {
            continue;
        };
        let mut code = Snippet::before(op);
        let (names, types): (Vec<_>, Vec<_>) = op
            .operands()
            .into_iter()
            .map(|value| (code.input(value), value.ty().to_string()))
            .unzip();
        let flags = op
            .attribute("fastmathFlags")
            .map(|flags| format!("fastmathFlags = {flags}"))
            .unwrap_or_default();
        let result = op!(
            code,
            "llvm.call_intrinsic \"llvm.{name}\"({}) {{{flags}}} : ({}) -> {}",
            names.join(", "),
            types.join(", "),
            types[0]
        );
        code.replace(&[&result])?;
    }
    Ok(())
}

/// A whole power, by squaring.
fn power(
    code: &mut Snippet<'_>,
    operands: &[String],
    types: &[Type<'_>],
    is_float: bool,
) -> String {
    let ([base, exponent], [ty, int]) = (operands, types) else {
        unreachable!("a power has two operands")
    };
    let multiply = if is_float { "arith.mulf" } else { "arith.muli" };
    let (unit, zero, one) = (
        code.constant(if is_float { "1.0" } else { "1" }, ty),
        code.constant(0, int),
        code.constant(1, int),
    );
    let is_negative = op!(code, "arith.cmpi slt, {exponent}, {zero} : {int}");
    let negated = op!(code, "arith.subi {zero}, {exponent} : {int}");
    let count = op!(code, "arith.select {is_negative}, {negated}, {exponent} : {int}");
    let [results, product, square, left, next_product, next_square, next_left] =
        [(); 7].map(|()| code.fresh());
    let state = format!("{ty}, {ty}, {int}");
    text!(
        code,
        "{results}:3 = scf.while ({product} = {unit}, {square} = {base}, {left} = {count}) : ({state}) -> ({state}) {{"
    );
    let more = op!(code, "arith.cmpi ne, {left}, {zero} : {int}");
    text!(code, "scf.condition({more}) {product}, {square}, {left} : {state} }} do {{");
    text!(code, "^next({next_product}: {ty}, {next_square}: {ty}, {next_left}: {int}):");
    let bit = op!(code, "arith.andi {next_left}, {one} : {int}");
    let is_odd = op!(code, "arith.cmpi ne, {bit}, {zero} : {int}");
    let multiplied = op!(code, "{multiply} {next_product}, {next_square} : {ty}");
    let product = op!(code, "arith.select {is_odd}, {multiplied}, {next_product} : {ty}");
    let square = op!(code, "{multiply} {next_square}, {next_square} : {ty}");
    let left = op!(code, "arith.shrui {next_left}, {one} : {int}");
    text!(code, "scf.yield {product}, {square}, {left} : {state} }}");

    let reciprocal = if is_float {
        op!(code, "arith.divf {unit}, {results}#0 : {ty}")
    } else {
        // Only 1 and -1 have a whole reciprocal, and it is their own.
        let shifted = op!(code, "arith.addi {base}, {one} : {ty}");
        let two = code.constant(2, ty);
        let is_small = op!(code, "arith.cmpi ule, {shifted}, {two} : {ty}");
        op!(code, "arith.select {is_small}, {results}#0, {zero} : {ty}")
    };
    op!(code, "arith.select {is_negative}, {reciprocal}, {results}#0 : {ty}")
}
