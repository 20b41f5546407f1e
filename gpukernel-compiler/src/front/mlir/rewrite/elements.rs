//! Taking vectors apart and putting them together.

use super::{Op, Outcome, Snippet, op};
use crate::front::mlir::ir::Type;
use crate::front::mlir::types;

/// Every position in a shape, in row-major order.
pub(super) fn positions(shape: &[u64]) -> Vec<Vec<u64>> {
    let extend = |starts: Vec<Vec<u64>>, &size: &u64| {
        starts
            .iter()
            .flat_map(|start| (0..size).map(move |at| [start, &[at][..]].concat()))
            .collect()
    };
    shape.iter().fold(vec![Vec::new()], extend)
}

/// The names of a vector's elements in row-major order, or a scalar's own.
pub(super) fn scalars(code: &mut Snippet<'_>, name: &str, ty: Type<'_>) -> Vec<String> {
    positions(&types::shape_of(ty)).iter().map(|at| element(code, name, ty, at)).collect()
}

/// A vector of type `ty`, whose element at each position is the one that `element` names.
fn assemble<'m>(
    code: &mut Snippet<'m>,
    ty: Type<'_>,
    mut element: impl FnMut(&mut Snippet<'m>, &[u64]) -> String,
) -> String {
    let (scalar, Some(shape)) = types::lanes(ty) else { return element(code, &[]) };
    positions(&shape).into_iter().fold(op!(code, "ub.poison : {ty}"), |whole, at| {
        let element = element(code, &at);
        op!(code, "vector.insert {element}, {whole}{at:?} : {scalar} into {ty}")
    })
}

/// The element of a vector at a position, or a scalar itself.
pub(super) fn element(code: &mut Snippet<'_>, name: &str, ty: Type<'_>, at: &[u64]) -> String {
    match types::lanes(ty) {
        (scalar, Some(_)) => op!(code, "vector.extract {name}{at:?} : {scalar} from {ty}"),
        (_, None) => name.to_owned(),
    }
}

/// How to compute an operation on scalars: from the snippet, the operands' names and their types.
pub(super) type Scalar<'a> = &'a dyn Fn(&mut Snippet<'_>, &[String], &[Type<'_>]) -> String;

/// Replaces an elementwise operation, given how to compute each of its results on scalars.
pub(super) fn each_lane(op: Op<'_>, results: &[Scalar<'_>]) -> Outcome<()> {
    let mut code = Snippet::before(op);
    let operands: Vec<_> =
        op.operands().into_iter().map(|value| (code.input(value), value.ty())).collect();
    let scalar_types: Vec<_> = operands.iter().map(|&(_, ty)| types::lanes(ty).0).collect();
    let names = op.results().into_iter().zip(results).map(|(result, compute)| {
        assemble(&mut code, result.ty(), |code, at| {
            let lanes: Vec<_> =
                operands.iter().map(|(name, ty)| element(code, name, *ty, at)).collect();
            compute(code, &lanes, &scalar_types)
        })
    });
    let names: Vec<_> = names.collect();
    code.replace(&names.iter().map(String::as_str).collect::<Vec<_>>())
}
