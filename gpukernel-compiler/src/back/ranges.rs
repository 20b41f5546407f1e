//! Turns the ranges that lowered code states for its position into bounds that a launch checks.
//!
//! MLIR writes them for a kernel of known size. Left as they are, they would let LLVM compute wrong
//! results for any other.

use gpukernel_model::Kernel;

use crate::interface::{Axis, Position};
use crate::llvm::{Place, Unit, Value};

/// The vendors' intrinsics for a position, and the functions of the device interface that they equal.
const VENDOR_POSITIONS: [(&str, Position); 6] = [
    ("llvm.nvvm.read.ptx.sreg.tid.", Position::ThreadId),
    ("llvm.nvvm.read.ptx.sreg.ctaid.", Position::BlockId),
    ("llvm.nvvm.read.ptx.sreg.ntid.", Position::BlockDim),
    ("llvm.nvvm.read.ptx.sreg.nctaid.", Position::GridDim),
    ("llvm.amdgcn.workitem.id.", Position::ThreadId),
    ("llvm.amdgcn.workgroup.id.", Position::BlockId),
];

/// NVIDIA's largest block and grid. LLVM states these for code of any size, so they are no bounds.
const LARGEST: [[u64; 3]; 2] = [[1024, 1024, 64], [i32::MAX as u64, 65535, 65535]];

/// Which position a vendor's intrinsic reads, and along which axis.
pub(super) fn position(intrinsic: Value<'_>) -> Option<(Position, Axis)> {
    let name = intrinsic.intrinsic()?;
    VENDOR_POSITIONS
        .iter()
        .find_map(|&(theirs, ours)| Some((ours, Axis::named(name.strip_prefix(theirs)?)?)))
}

/// Takes the ranges off the positions and parameters in `unit`, and bounds `kernels` by the former.
pub(super) fn move_to_bounds(unit: &Unit<'_>, kernels: &mut [Kernel]) {
    let mut limits = Vec::new();
    for intrinsic in unit.imports() {
        let Some((of, axis)) = position(intrinsic) else { continue };
        let (is_grid, axis) = (of.is_of_grid(), axis as usize);
        for call in intrinsic.calls() {
            let size = call.take_range().saturating_add((!of.is_size()).into());
            if size < LARGEST[usize::from(is_grid)][axis] {
                limits.extend(call.parent().map(|function| (function, is_grid, axis, size as u32)));
            }
        }
    }

    let editor = unit.editor();
    for Kernel { symbol, bounds, .. } in kernels {
        let Some(kernel) = unit.function(symbol) else { continue };
        for index in 0..kernel.params().len() {
            editor.remove_attribute(kernel, Place::Param(index), "range");
        }
        let reached = if limits.is_empty() { Vec::new() } else { kernel.reachable() };
        for &(_, is_grid, axis, size) in limits.iter().filter(|limit| reached.contains(&limit.0)) {
            let most = if is_grid { &mut bounds.max_grid } else { &mut bounds.max_block };
            let most = &mut most.get_or_insert([u32::MAX; 3])[axis];
            *most = size.min(*most);
        }
    }
}
