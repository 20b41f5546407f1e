//! Turns the ranges that lowered code states for its position into bounds that a launch checks.
//!
//! MLIR writes them for a kernel of known size. Left as they are, they would let LLVM compute wrong
//! results for any other.

use gpukernel_model::Kernel;

use crate::llvm::{Place, Unit};

/// The vendors' intrinsics for a position, and the functions of the device interface that they equal.
const VENDOR_POSITIONS: [(&str, &str); 6] = [
    ("llvm.nvvm.read.ptx.sreg.tid.", "thread_id"),
    ("llvm.nvvm.read.ptx.sreg.ctaid.", "block_id"),
    ("llvm.nvvm.read.ptx.sreg.ntid.", "block_dim"),
    ("llvm.nvvm.read.ptx.sreg.nctaid.", "grid_dim"),
    ("llvm.amdgcn.workitem.id.", "thread_id"),
    ("llvm.amdgcn.workgroup.id.", "block_id"),
];

/// NVIDIA's largest block and grid. LLVM states these for code of any size, so they are no bounds.
const LARGEST: [[u64; 3]; 2] = [[1024, 1024, 64], [i32::MAX as u64, 65535, 65535]];

/// Which position a vendor's intrinsic reads, and along which axis.
pub(super) fn position(intrinsic: &str) -> Option<(&'static str, &str)> {
    VENDOR_POSITIONS.iter().find_map(|&(theirs, ours)| {
        Some((ours, intrinsic.strip_prefix(theirs).filter(|&axis| axis != "w")?))
    })
}

/// Takes the ranges off the positions and parameters in `unit`, and bounds `kernels` by the former.
pub(super) fn move_to_bounds(unit: &Unit<'_>, kernels: &mut [Kernel]) {
    let mut limits = Vec::new();
    for intrinsic in unit.imports() {
        let name = intrinsic.name();
        let Some((of, axis)) = position(&name) else { continue };
        let Some(axis) = "xyz".find(axis) else { continue };
        let is_grid = matches!(of, "block_id" | "grid_dim");
        for call in intrinsic.calls() {
            let size = call.take_range().saturating_add(of.ends_with("_id").into());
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
