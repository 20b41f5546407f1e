//! The elementwise operations on tensor-core matrices that MLIR crashes on.

use super::{Lowering, Op, Outcome, Snippet, op};

pub(in crate::front::mlir) fn matrices(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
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
