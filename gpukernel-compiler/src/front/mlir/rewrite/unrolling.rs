//! The forms of `vector` operations that MLIR has no patterns for, or lowers with another meaning.

use super::elements::positions;
use super::{Op, Outcome, Snippet, op};
use crate::front::mlir::types::shape_of;

/// What stands for an operand in a list of static positions.
const DYNAMIC: i64 = i64::MIN;

pub(super) fn unroll(root: Op<'_>) -> Outcome<()> {
    for op in root.walk() {
        match op.name().strip_prefix("vector.") {
            Some("fma") => fma(op),
            Some("extract" | "insert") => select_row(op),
            _ => Ok(()),
        }?;
    }
    Ok(())
}

/// The operation is defined as fused, but MLIR would leave that to each chip.
fn fma(op: Op<'_>) -> Outcome<()> {
    let mut code = Snippet::before(op);
    let names: Vec<_> = op.operands().into_iter().map(|operand| code.input(operand)).collect();
    let fused = op!(code, "math.fma {} : {}", names.join(", "), op.results()[0].ty());
    code.replace(&[&fused])
}

/// LLVM indexes only a row at run time. For any other dimension, every choice is made and the
/// right one selected.
fn select_row(op: Op<'_>) -> Outcome<()> {
    let (operands, stated) = (op.operands(), op.longs("static_position"));
    let vectors = if op.name() == "vector.insert" { 2 } else { 1 };
    let (whole_type, ty) = (operands[vectors - 1].ty(), op.results()[0].ty());
    let sizes = shape_of(whole_type);
    if !stated.iter().take(sizes.len().saturating_sub(1)).any(|&at| at == DYNAMIC) {
        return Ok(());
    }

    let mut code = Snippet::before(op);
    let names: Vec<_> = operands.iter().map(|&operand| code.input(operand)).collect();
    let mut choices = positions(&sizes[..stated.len()]);
    choices.retain(|choice| {
        choice.iter().zip(&stated).all(|(&at, &stated)| stated == DYNAMIC || stated == at as i64)
    });
    let result = choices.into_iter().fold(op!(code, "ub.poison : {ty}"), |otherwise, choice| {
        let chosen = match vectors {
            1 => op!(code, "vector.extract {}{choice:?} : {ty} from {whole_type}", names[0]),
            _ => op!(
                code,
                "vector.insert {}, {}{choice:?} : {} into {ty}",
                names[0],
                names[1],
                operands[0].ty()
            ),
        };
        let open = choice.iter().zip(&stated).filter(|&(_, &stated)| stated == DYNAMIC);
        open.zip(&names[vectors..]).fold(chosen, |chosen, ((at, _), index)| {
            let at = code.constant(at, "index");
            let is_here = op!(code, "arith.cmpi eq, {index}, {at} : index");
            op!(code, "arith.select {is_here}, {chosen}, {otherwise} : {ty}")
        })
    });
    code.replace(&[&result])
}
