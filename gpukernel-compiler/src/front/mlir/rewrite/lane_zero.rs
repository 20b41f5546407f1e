//! `gpu.warp_execute_on_lane_0`, whose region sees whole the vectors that the lanes share out.

use std::fmt::Display;

use super::reductions::too_wide;
use super::{Lowering, Op, Outcome, Snippet, op, text};
use crate::front::mlir::ir::Type;
use crate::front::mlir::types;

/// Becomes an `scf.if`, with broadcasts to gather its arguments and to hand out its results.
pub(in crate::front::mlir) fn lane_zero(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.find("gpu.warp_execute_on_lane_0") {
        let (lanes, size) = (op.integer("warp_size").unwrap_or(0), lowering.settings.subgroup_size);
        if lanes != i64::from(size) {
            let error = too_wide(op, lanes, size).help(
                "write it for the target's size, or keep the module to chips that have this one",
            );
            return Err(error.note(format!("the target is {}", lowering.chip)).into());
        }
        let (operands, body) = (op.operands(), op.body().expect("it has a region"));
        for (&share, argument) in operands[1..].iter().zip(body.arguments()) {
            let mut code = Snippet::before(op);
            let name = code.input(share);
            let whole = gather(&mut code, &name, share.ty(), argument.ty(), size);
            argument.replace_uses(code.value(&whole, argument.ty())?);
        }

        let mut ops = body.ops();
        let exit = ops.pop().expect("the region yields");
        let whole_types: Vec<_> = exit.operands().into_iter().map(|value| value.ty()).collect();
        let list = whole_types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let mut code = Snippet::before(op);
        let (lane, zero) = (code.input(operands[0]), code.constant(0, "index"));
        let nothing = whole_types
            .iter()
            .map(|ty| op!(code, "ub.poison : {ty}"))
            .collect::<Vec<_>>()
            .join(", ");
        let is_first = op!(code, "arith.cmpi eq, {lane}, {zero} : index");
        let wholes = code.fresh();
        let assign = if whole_types.is_empty() {
            String::new()
        } else {
            format!("{wholes}:{} =", whole_types.len())
        };
        let yields = format!("\"scf.yield\"({nothing}) : ({list}) -> ()");
        text!(code, "{assign} scf.if {is_first} -> ({list}) {{ {yields} }} else {{ {yields} }}");
        let shares =
            op.results().into_iter().zip(&whole_types).enumerate().map(|(at, (share, &ty))| {
                let first = code.constant(0, "i32");
                let whole =
                    op!(code, "gpu.subgroup_broadcast {wholes}#{at}, specific_lane {first} : {ty}");
                hand_out(&mut code, &whole, ty, share.ty(), &lane)
            });
        let shares: Vec<_> = shares.collect();

        let share_types: Vec<_> = op.results().into_iter().map(|share| share.ty()).collect();
        let mut wanted = vec![(is_first.as_str(), &"i1" as &dyn Display)];
        wanted.extend(
            shares.iter().zip(&share_types).map(|(name, ty)| (name.as_str(), ty as &dyn Display)),
        );
        let values = code.insert(&wanted)?;

        let then_yield = values[0].users()[0].children()[0];
        ops.into_iter().for_each(|op| op.move_before(then_yield));
        exit.operands()
            .into_iter()
            .enumerate()
            .for_each(|(at, value)| then_yield.set_operand(at, value));
        op.replace(&values[1..]);
    }
    Ok(())
}

/// The shapes of a whole vector and of a lane's share, unless every lane has all of it.
fn shapes(whole: Type<'_>, share: Type<'_>) -> Option<(Vec<u64>, Vec<u64>)> {
    types::lanes(whole).1.zip(types::lanes(share).1).filter(|_| whole != share)
}

/// Where a lane's share starts. The lanes take the shares in row-major order.
fn share_start(lane: u64, whole: &[u64], share: &[u64]) -> Vec<u64> {
    let mut rest = lane;
    let mut start = vec![0; whole.len()];
    for at in (0..whole.len()).rev() {
        let count = whole[at] / share[at];
        (start[at], rest) = (rest % count * share[at], rest / count);
    }
    start
}

fn gather(
    code: &mut Snippet<'_>,
    name: &str,
    share: Type<'_>,
    whole: Type<'_>,
    size: u32,
) -> String {
    let Some((whole_shape, share_shape)) = shapes(whole, share) else { return name.to_owned() };
    let steps = vec![1; whole_shape.len()];
    (0..size).fold(op!(code, "ub.poison : {whole}"), |so_far, lane| {
        let start = share_start(lane.into(), &whole_shape, &share_shape);
        let lane = code.constant(lane, "i32");
        let theirs = op!(code, "gpu.subgroup_broadcast {name}, specific_lane {lane} : {share}");
        op!(code, "vector.insert_strided_slice {theirs}, {so_far} {{offsets = {start:?}, strides = {steps:?}}} : {share} into {whole}")
    })
}

fn hand_out(
    code: &mut Snippet<'_>,
    name: &str,
    whole: Type<'_>,
    share: Type<'_>,
    lane: &str,
) -> String {
    let Some((whole_shape, share_shape)) = shapes(whole, share) else { return name.to_owned() };
    let steps = vec![1; whole_shape.len()];
    let lanes = whole_shape.iter().product::<u64>() / share_shape.iter().product::<u64>();
    (0..lanes).fold(op!(code, "ub.poison : {share}"), |so_far, candidate| {
        let start = share_start(candidate, &whole_shape, &share_shape);
        let theirs = op!(code, "vector.extract_strided_slice {name} {{offsets = {start:?}, sizes = {share_shape:?}, strides = {steps:?}}} : {whole} to {share}");
        let candidate = code.constant(candidate, "index");
        let is_ours = op!(code, "arith.cmpi eq, {lane}, {candidate} : index");
        op!(code, "arith.select {is_ours}, {theirs}, {so_far} : {share}")
    })
}
