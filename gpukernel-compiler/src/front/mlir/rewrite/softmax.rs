//! `linalg.softmax`, which MLIR decomposes on tensors alone.

use super::memory::loops_over;
use super::{Op, Outcome, Snippet, op, text};
use crate::front::mlir::ir::MemRefType;

pub(in crate::front::mlir) fn softmax(root: Op<'_>) -> Outcome<()> {
    for op in root.find("linalg.softmax") {
        let operands = op.operands();
        let Some(input_type) = MemRefType::of(operands[0].ty()) else { continue };
        let (ty, axis) = (input_type.element(), op.integer("dimension").unwrap_or(0) as usize);
        let mut code = Snippet::before(op);
        let [input, output] = [0, 1].map(|at| code.input(operands[at]));
        let (indices, mut ranges) = loops_over(&mut code, operands[0]);
        let (along, at) = (ranges.remove(axis), indices.join(", "));
        let load = format!("memref.load {input}[{at}] : {input_type}");
        let power = |code: &mut Snippet<'_>, greatest: &str| {
            let value = code.define(&load);
            let shifted = op!(code, "arith.subf {value}, {greatest} : {ty}");
            op!(code, "math.exp {shifted} : {ty}")
        };

        ranges.iter().for_each(|range| text!(code, "{range} {{"));
        let [nothing, minus_one] = ["0.0", "-1.0"].map(|number| code.constant(number, ty));
        let least = op!(code, "arith.divf {minus_one}, {nothing} : {ty}");
        let so_far = code.fresh();
        let greatest = op!(code, "{along} iter_args({so_far} = {least}) -> {ty} {{");
        let value = code.define(&load);
        let greater = op!(code, "arith.maxnumf {so_far}, {value} : {ty}");
        text!(code, "scf.yield {greater} : {ty} }}");

        let sum = op!(code, "{along} iter_args({so_far} = {nothing}) -> {ty} {{");
        let term = power(&mut code, &greatest);
        let more = op!(code, "arith.addf {so_far}, {term} : {ty}");
        text!(code, "scf.yield {more} : {ty} }}");

        text!(code, "{along} {{");
        let term = power(&mut code, &greatest);
        let share = op!(code, "arith.divf {term}, {sum} : {ty}");
        text!(
            code,
            "memref.store {share}, {output}[{at}] : {} {}",
            operands[1].ty(),
            "}".repeat(indices.len())
        );
        code.replace(&[])?;
    }
    Ok(())
}
