//! Printing, and assertions.

use gpukernel_model::Backend;
use melior::ir::TypeLike;

use super::elements::scalars;
use super::{Lowering, Op, Outcome, Snippet, op, text};
use crate::front::mlir::extract::is_function;
use crate::front::mlir::types;

pub(in crate::front::mlir) fn printing(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.walk() {
        let mut code = Snippet::before(op);
        match op.name() {
            "gpu.printf" => {
                let values: Vec<_> = op
                    .operands()
                    .into_iter()
                    .map(|value| (code.input(value), value.ty().to_string()))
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
    values: Vec<(String, String)>,
    lowering: &Lowering<'_>,
) {
    let format = code.string(format);
    let (mut names, mut types) = (vec![format], vec!["!llvm.ptr".to_owned()]);
    for (name, ty) in values {
        let signless = if ty == "index" {
            lowering.index_type()
        } else {
            ty.replacen("ui", "i", 1).replacen("si", "i", 1)
        };
        names.push(match ty.as_str() {
            "index" => op!(code, "arith.index_cast {name} : index to {signless}"),
            _ if ty == signless => name,
            _ => op!(code, "builtin.unrealized_conversion_cast {name} : {ty} to {signless}"),
        });
        types.push(signless);
    }
    code.global(
        "__gpukernel_printf",
        "llvm.func @__gpukernel_printf(!llvm.ptr, ...) -> i32".to_owned(),
    );
    op!(
        code,
        "llvm.call @__gpukernel_printf({}) vararg(!llvm.func<i32 (ptr, ...)>) : ({}) -> i32",
        names.join(", "),
        types.join(", ")
    );
}

/// Prints as MLIR's host runtime does: `( 1, 2 )`.
fn vector_print<'m>(code: &mut Snippet<'m>, op: Op<'m>, lowering: &Lowering<'_>) {
    let mut format = op.text("stringLiteral").unwrap_or_default().replace('%', "%%");
    let mut values = Vec::new();
    if let Some(&value) = op.operands().first() {
        let (name, ty) = (code.input(value), value.ty());
        let (scalar, shape) = types::lanes(ty);
        let conversion = match scalar.to_string() {
            _ if scalar.is_float() => "%g",
            spelling if spelling.starts_with('u') || spelling == "index" => "%llu",
            _ => "%lld",
        };
        let row = |row: String, &size: &u64| format!("( {} )", vec![row; size as usize].join(", "));
        format += &shape.iter().flatten().rev().fold(conversion.to_owned(), row);
        values =
            scalars(code, &name, ty).into_iter().map(|name| (name, scalar.to_string())).collect();
    }
    let punctuation = match op.keyword("punctuation").as_deref() {
        Some("no_punctuation") => "",
        Some("comma") => ", ",
        Some("open") => "( ",
        Some("close") => " )",
        _ if op.attribute("stringLiteral").is_some() => "",
        _ => "\n",
    };
    printf(code, &(format + punctuation), values, lowering);
}

fn assert<'m>(code: &mut Snippet<'m>, op: Op<'m>, lowering: &Lowering<'_>) {
    let position = op.position();
    let file = position
        .as_ref()
        .and_then(|position| position.file.as_deref())
        .unwrap_or(&lowering.source.name);
    let function =
        op.ancestors().find(|&op| is_function(op)).and_then(Op::symbol).unwrap_or_default();
    // Only NVIDIA prints the position from the image, so the others stay the same when lines move.
    let (file, line) = match lowering.settings.backend {
        Backend::Nvvm => (file, position.as_ref().map_or(0, |position| position.line)),
        _ => ("", 0),
    };

    let holds = code.input(op.operands()[0]);
    text!(code, "scf.if {holds} {{}} else {{");
    let [message, file, function] =
        [&op.text("msg").unwrap_or_default(), file, &function].map(|text| code.string(text));
    let line = code.constant(line, "i32");
    code.call(
        "assert_fail",
        &[(&message, "!llvm.ptr"), (&file, "!llvm.ptr"), (&line, "i32"), (&function, "!llvm.ptr")],
        "()",
    );
    text!(code, "}}");
}
