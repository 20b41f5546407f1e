//! The operations on tensor-core matrices that MLIR crashes on, or lowers for SPIR-V alone.

use super::{Lowering, Op, Outcome, Snippet, op};

pub(in crate::front::mlir) fn matrices(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.walk().into_iter().filter(|op| op.name().ends_with("_thread_local")) {
        own_element(op, lowering)?;
    }
    for op in root.find("gpu.subgroup_mma_elementwise") {
        let kind = op.keyword("opType").unwrap_or_default();
        if ["addf", "mulf", "divf", "maxf", "minf"].contains(&kind.as_str()) {
            continue;
        }
        let ty = op.results()[0].ty().to_string();
        let scalar =
            ["f16", "f32", "f64"].into_iter().find(|scalar| ty.contains(&format!("x{scalar},")));
        let (Some(scalar), "subf" | "negatef") = (scalar, kind.as_str()) else {
            return Err(lowering
                .unsupported(op)
                .note(format!("MLIR has no lowering of `{kind}` on such a matrix"))
                .into());
        };

        let mut code = Snippet::before(op);
        let mut operands: Vec<_> =
            op.operands().into_iter().map(|value| code.input(value)).collect();
        let (last, minus_one) = (operands.pop().unwrap_or_default(), code.constant("-1.0", scalar));
        let minus_ones = op!(code, "gpu.subgroup_mma_constant_matrix {minus_one} : {ty}");
        let negated = op!(
            code,
            "gpu.subgroup_mma_elementwise mulf {last}, {minus_ones} : ({ty}, {ty}) -> {ty}"
        );
        let result = operands.iter().fold(negated, |negated, first| {
            op!(code, "gpu.subgroup_mma_elementwise addf {first}, {negated} : ({ty}, {ty}) -> {ty}")
        });
        code.replace(&[&result])?;
    }
    Ok(())
}

/// Reads or sets one of the elements that a thread holds of a matrix.
fn own_element(op: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let operands = op.operands();
    let at = usize::from(op.name().contains("insert"));
    let ty = operands[at].ty().to_string();
    // The registers of a fragment, which are the same in each of the shapes that `wmma` has.
    let (scalar, register, count, lanes) = match (ty.contains("xf16,"), ty.contains("COp")) {
        _ if operands.len() != at + 2 => {
            return Err(lowering.unsupported(op).note("a thread's elements have one index").into());
        }
        (true, is_sum) => ("f16", "vector<2xf16>", if is_sum { 4 } else { 8 }, 2),
        (false, true) if ty.contains("xf32,") => ("f32", "f32", 8, 1),
        (false, true) if ty.contains("xi32,") => ("i32", "i32", 8, 1),
        _ => return Err(lowering.unsupported(op).note("its elements are packed").into()),
    };
    let fragment = format!("!llvm.struct<({})>", vec![register; count].join(", "));
    let (row, flat) =
        (format!("vector<{lanes}x{scalar}>"), format!("vector<{}x{scalar}>", count * lanes));

    let mut code = Snippet::before(op);
    let names: Vec<_> = operands.iter().map(|&operand| code.input(operand)).collect();
    let registers =
        op!(code, "builtin.unrealized_conversion_cast {} : {ty} to {fragment}", names[at]);
    let elements = (0..count).fold(op!(code, "ub.poison : {flat}"), |elements, number| {
        let part = op!(code, "llvm.extractvalue {registers}[{number}] : {fragment}");
        let part = op!(code, "llvm.bitcast {part} : {register} to {row}");
        op!(code, "vector.insert_strided_slice {part}, {elements} {{offsets = [{}], strides = [1]}} : {row} into {flat}", number * lanes)
    });
    if at == 0 {
        let element = op!(code, "vector.extract {elements}[{}] : {scalar} from {flat}", names[1]);
        return code.replace(&[&element]);
    }
    let elements =
        op!(code, "vector.insert {}, {elements}[{}] : {scalar} into {flat}", names[0], names[2]);
    let parts = (0..count).map(|number| {
        let slice = format!("offsets = [{}], sizes = [{lanes}], strides = [1]", number * lanes);
        let part =
            op!(code, "vector.extract_strided_slice {elements} {{{slice}}} : {flat} to {row}");
        (number, op!(code, "llvm.bitcast {part} : {row} to {register}"))
    });
    let parts: Vec<_> = parts.collect();
    let registers = code.aggregate(&fragment, &parts);
    let matrix = op!(code, "builtin.unrealized_conversion_cast {registers} : {fragment} to {ty}");
    code.replace(&[&matrix])
}
