//! The forms of `vector` operations that MLIR's C interface offers no patterns for, spelled out
//! element by element. LLVM finds the shuffles in them again.

use super::elements::{assemble, element, positions};
use super::{Op, Outcome, Snippet, op};
use crate::front::mlir::types::{self, shape_of};

/// What stands for an operand in a list of static positions.
const DYNAMIC: i64 = i64::MIN;

pub(super) fn unroll(root: Op<'_>) -> Outcome<()> {
    for op in root.walk() {
        match op.name().strip_prefix("vector.") {
            Some("step") => step(op),
            Some("fma") => fma(op),
            Some("extract_strided_slice" | "insert_strided_slice") => slice(op),
            Some("deinterleave") => deinterleave(op),
            Some("extract" | "insert") => select_row(op),
            _ => Ok(()),
        }?;
    }
    Ok(())
}

fn step(op: Op<'_>) -> Outcome<()> {
    let (mut code, ty) = (Snippet::before(op), op.results()[0].ty());
    let steps = code.constant(format!("{:?}", Vec::from_iter(0..shape_of(ty)[0])), ty);
    code.replace(&[&steps])
}

/// The operation is defined as fused, but MLIR would leave that to each chip.
fn fma(op: Op<'_>) -> Outcome<()> {
    let mut code = Snippet::before(op);
    let names: Vec<_> = op.operands().into_iter().map(|operand| code.input(operand)).collect();
    let fused = op!(code, "math.fma {} : {}", names.join(", "), op.results()[0].ty());
    code.replace(&[&fused])
}

/// A slice's strides are all 1. Its offsets may leave out the last dimensions.
fn slice(op: Op<'_>) -> Outcome<()> {
    let mut code = Snippet::before(op);
    let (operands, ty, offsets) = (op.operands(), op.results()[0].ty(), op.longs("offsets"));
    let moved = |at: &[u64]| {
        Vec::from_iter(
            at.iter()
                .enumerate()
                .map(|(axis, at)| at + offsets.get(axis).map_or(0, |&by| by as u64)),
        )
    };
    let (source, source_type) = (code.input(operands[0]), operands[0].ty());
    let result = match operands.get(1) {
        None => assemble(&mut code, ty, |code, at| element(code, &source, source_type, &moved(at))),
        Some(&into) => {
            positions(&shape_of(source_type)).into_iter().fold(code.input(into), |whole, at| {
                let value = element(&mut code, &source, source_type, &at);
                let at = moved(&[vec![0; offsets.len() - at.len()], at].concat());
                op!(code, "vector.insert {value}, {whole}{at:?} : {} into {ty}", types::lanes(ty).0)
            })
        }
    };
    code.replace(&[&result])
}

fn deinterleave(op: Op<'_>) -> Outcome<()> {
    let (mut code, source) = (Snippet::before(op), op.operands()[0]);
    let name = code.input(source);
    let [even, odd] = [0, 1].map(|parity| {
        assemble(&mut code, op.results()[0].ty(), |code, at| {
            let mut at = at.to_vec();
            at.last_mut().into_iter().for_each(|last| *last = 2 * *last + parity);
            element(code, &name, source.ty(), &at)
        })
    });
    code.replace(&[&even, &odd])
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
