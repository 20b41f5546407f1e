//! Printing, and assertions.

use super::elements::scalars;
use super::{Function, Lowering, Op, Outcome, Snippet, op, text};
use crate::front::mlir::extract::is_function;
use crate::front::mlir::ir::{Kind, Type};
use crate::front::mlir::types;

pub(in crate::front::mlir) fn printing(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.walk() {
        let mut code = Snippet::before(op);
        match op.name() {
            "gpu.printf" => {
                let values: Vec<_> = op
                    .operands()
                    .into_iter()
                    .map(|value| (code.input(value), value.ty()))
                    .collect();
                printf(&mut code, &op.text("format").unwrap_or_default(), values, lowering);
            }
            "vector.print" => vector_print(&mut code, op, lowering),
            "cf.assert" => assert(&mut code, op, lowering),
            _ => continue,
        }
        code.replace(&[])?;
    }
    Ok(())
}

/// Prints (name, type) pairs. The back end gives each the width that the format reads.
fn printf(
    code: &mut Snippet<'_>,
    format: &str,
    values: Vec<(String, Type<'_>)>,
    lowering: &Lowering<'_>,
) {
    let format = code.string(format);
    let values = values.into_iter().map(|(name, ty)| match Kind::of(ty) {
        Kind::Index => {
            let int = lowering.index_type();
            (op!(code, "arith.index_cast {name} : index to {int}"), int)
        }
        Kind::Integer { bits, .. } => (
            op!(code, "builtin.unrealized_conversion_cast {name} : {ty} to i{bits}"),
            format!("i{bits}"),
        ),
        _ => (name, ty.to_string()),
    });
    let values: Vec<_> = values.collect();
    code.call_with_more(Function::Printf, &[&format], &values);
}

/// Prints as MLIR's host runtime does: `( 1, 2 )`.
fn vector_print<'m>(code: &mut Snippet<'m>, op: Op<'m>, lowering: &Lowering<'_>) {
    let mut format = op.text("stringLiteral").unwrap_or_default().replace('%', "%%");
    let mut values = Vec::new();
    if let Some(&value) = op.operands().first() {
        let (name, ty) = (code.input(value), value.ty());
        let (scalar, shape) = types::lanes(ty);
        let conversion = match Kind::of(scalar) {
            Kind::Float(_) | Kind::OtherFloat(_) => "%g",
            Kind::Index | Kind::Integer { is_unsigned: true, .. } => "%llu",
            _ => "%lld",
        };
        let row = |row: String, &size: &u64| format!("( {} )", vec![row; size as usize].join(", "));
        format += &shape.iter().flatten().rev().fold(conversion.to_owned(), row);
        values = scalars(code, &name, ty).into_iter().map(|name| (name, scalar)).collect();
    }
    let punctuation = match op.keyword("punctuation").as_deref() {
        Some("no_punctuation") => "",
        Some("comma") => ", ",
        Some("open") => "( ",
        Some("close") => " )",
        _ if op.attribute("stringLiteral").is_some() => "",
        _ => "\n",
    };
    // NVIDIA prints at most 32 values at a time. With values, each `%` starts a conversion.
    let (mut rest, mut later) = (format + punctuation, Vec::new());
    for (index, values) in values.chunks(32).enumerate().skip(1).rev() {
        let (start, _) = rest.match_indices('%').nth(32 * index).unwrap_or_default();
        later.push((rest.split_off(start), values.to_vec()));
    }
    values.truncate(32);
    for (format, values) in [(rest, values)].into_iter().chain(later.into_iter().rev()) {
        printf(code, &format, values, lowering);
    }
}

fn assert<'m>(code: &mut Snippet<'m>, op: Op<'m>, lowering: &Lowering<'_>) {
    let position = op.position();
    let file = position
        .as_ref()
        .and_then(|position| position.file.as_deref())
        .unwrap_or(&lowering.source.name);
    let function =
        op.ancestors().find(|&op| is_function(op)).and_then(Op::symbol).unwrap_or_default();
    // An image that would not print the position stays the same when lines move.
    let (file, line) = match lowering.settings.form.prints_assertions {
        true => (file, position.as_ref().map_or(0, |position| position.line)),
        false => ("", 0),
    };

    let holds = code.input(op.operands()[0]);
    text!(code, "scf.if {holds} {{}} else {{");
    let [message, file, function] =
        [&op.text("msg").unwrap_or_default(), file, &function].map(|text| code.string(text));
    let line = code.constant(line, "i32");
    code.call(Function::AssertFail, &[&message, &file, &line, &function]);
    text!(code, "}}");
}
