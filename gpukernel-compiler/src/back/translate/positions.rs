//! PTX's special registers.

use super::code::Val;
use super::routine::Routine;
use super::warps::Warp;
use crate::interface::{Axis, Function, Position};

/// The value of one, unless only NVIDIA's chips have it.
pub(super) fn special<'c>(
    routine: &Routine<'c>,
    name: &str,
    axis: Option<&str>,
) -> Option<Val<'c>> {
    let (code, warp) = (routine.code, Warp::of(routine));
    let position = |of, axis| code.ask(Function::Position(of, axis), &[]);
    if let Some(axis) = axis {
        let of = match name {
            "%tid" => Position::ThreadId,
            "%ctaid" => Position::BlockId,
            "%ntid" => Position::BlockDim,
            "%nctaid" => Position::GridDim,
            _ => return None,
        };
        return Some(position(of, Axis::named(axis)?));
    }
    let own = || code.int(32, 1) << warp.lane();
    Some(match name {
        "%laneid" => warp.lane(),
        "%warpid" => thread_in_block(routine) >> 5,
        "%lanemask_eq" => own(),
        "%lanemask_lt" => own() - 1,
        "%lanemask_le" => (own() << 1) - 1,
        "%lanemask_gt" => -(own() << 1),
        "%lanemask_ge" => -own(),
        "%dynamic_smem_size" => code.ask(Function::DynamicSharedBytes, &[]),
        "%clock" | "%globaltimer_lo" => code.ask(Function::Clock, &[]).to(32),
        "%clock64" | "%globaltimer" => code.ask(Function::Clock, &[]),
        _ => return None,
    })
}

pub(super) fn thread_in_block<'c>(routine: &Routine<'c>) -> Val<'c> {
    let ask = |of| Axis::ALL.map(|axis| routine.code.ask(Function::Position(of, axis), &[]));
    let ([x, y, z], [width, height, _]) = (ask(Position::ThreadId), ask(Position::BlockDim));
    (z * height + y) * width + x
}
