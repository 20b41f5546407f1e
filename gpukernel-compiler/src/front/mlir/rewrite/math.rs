//! The math that MLIR would compute inexactly, or send to a library though the chip has it.

use super::elements::each_lane;
use super::{Function, Lowering, Op, Outcome, Snippet, op, text};
use crate::front::mlir::ir::{Kind, Type};
use crate::front::mlir::types;
use crate::interface::Math;

pub(in crate::front::mlir) fn math(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root
        .walk()
        .into_iter()
        .filter(|op| matches!(op.dialect(), "math" | "arith") || op.name() == "llvm.frem")
    {
        // The two dialects spell their flags alike.
        let flags = op.keyword("fastmath").unwrap_or_else(|| "none".to_owned());
        let flags = format!("{{fastmathFlags = #llvm.fastmath<{flags}>}}");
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
            "remf" | "frem" => library_call(op, "fmod", lowering),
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
                each_lane(op, &[&|code, x, ty| power(code, name, x, ty, lowering)])
            }
            "erf" | "erfc" | "cbrt" | "asinh" | "acosh" | "atanh" | "expm1" | "log1p" => {
                library_call(op, name, lowering)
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
fn library_call(op: Op<'_>, name: &str, lowering: &Lowering<'_>) -> Outcome<()> {
    let ty = types::lanes(op.results()[0].ty()).0;
    let (Some(math), Kind::Float(float)) = (Math::named(name), Kind::of(ty)) else {
        return Err(lowering
            .unsupported(op)
            .note(format!("no library has `{name}` for {ty}"))
            .into());
    };
    each_lane(
        op,
        &[&|code, x, _| {
            code.call(
                Function::Math(math, float),
                &x.iter().map(String::as_str).collect::<Vec<_>>(),
            )
        }],
    )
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

/// A whole power of scalars, in a form that `convert-math-to-funcs` takes. It knows no `index`, and
/// would divide by zero for a negative power of 0, which here is 0 like that of 2.
fn power(
    code: &mut Snippet<'_>,
    name: &str,
    operands: &[String],
    types: &[Type<'_>],
    lowering: &Lowering<'_>,
) -> String {
    let [(base, ty), (exponent, int)] =
        [0, 1].map(|at| match (&operands[at], lowering.index_type()) {
            (value, int) if types[at].is_index() => {
                (op!(code, "arith.index_cast {value} : index to {int}"), int)
            }
            (value, _) => (value.clone(), types[at].to_string()),
        });
    if name == "fpowi" {
        return op!(code, "math.fpowi {base}, {exponent} : {ty}, {int}");
    }
    let zero = code.constant(0, &ty);
    let is_zero = op!(code, "arith.cmpi eq, {base}, {zero} : {ty}");
    let is_negative = op!(code, "arith.cmpi slt, {exponent}, {zero} : {ty}");
    let would_divide = op!(code, "arith.andi {is_zero}, {is_negative} : i1");
    let one = code.constant(1, &ty);
    let exponent = op!(code, "arith.select {would_divide}, {one}, {exponent} : {ty}");
    let result = op!(code, "math.ipowi {base}, {exponent} : {ty}");
    if types[0].is_index() {
        op!(code, "arith.index_cast {result} : {ty} to index")
    } else {
        result
    }
}
