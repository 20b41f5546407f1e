//! Makes `ub.poison` zero, before MLIR folds away the `select` that it is a side of.

use super::{Op, Outcome, Snippet, op};
use crate::front::mlir::ir::Kind;
use crate::front::mlir::types;

pub(in crate::front::mlir) fn poison(root: Op<'_>) -> Outcome<()> {
    for op in root.find("ub.poison") {
        let ty = op.results()[0].ty();
        let (scalar, shape) = types::lanes(ty);
        let zero = match Kind::of(scalar) {
            Kind::Float(_) => "0.0",
            Kind::Integer { is_unsigned: false, .. } | Kind::Index => "0",
            _ => continue,
        };
        let mut code = Snippet::before(op);
        let value = match shape {
            Some(_) => op!(code, "arith.constant dense<{zero}> : {ty}"),
            None => op!(code, "arith.constant {zero} : {ty}"),
        };
        code.replace(&[&value])?;
    }
    Ok(())
}
