//! Gives a module that works with NVIDIA's warps subgroups of 32 lanes, where the chip's have 64.

use inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage;

use crate::Outcome;
use crate::interface::{Function, Group, PREFIX};
use crate::llvm::Unit;

/// Whether an operation is one for the 32 lanes of a warp, or may be.
pub(super) fn is_for_warps(name: &str) -> bool {
    #[rustfmt::skip]
    const STARTS: [&str; 15] = [
        "gpu.subgroup_mma_", "nvgpu.ldmatrix", "nvgpu.mma.", "nvvm.bar.warp", "nvvm.inline_ptx",
        "nvvm.ldmatrix", "nvvm.match", "nvvm.mma.", "nvvm.movmatrix", "nvvm.read.ptx.sreg.lane",
        "nvvm.read.ptx.sreg.warp", "nvvm.redux", "nvvm.shfl", "nvvm.vote", "nvvm.wmma.",
    ];
    STARTS.iter().any(|start| name.starts_with(start))
}

/// Has a unit that was lowered for 32 lanes keep to its half of the subgroup.
pub(super) fn halve_subgroups(unit: &mut Unit<'_>) -> Outcome<()> {
    let is_of_lanes = |it: &Function| {
        *it == Function::LaneId || it.definition().waits_for == Some(Group::Subgroup)
    };
    let names = Vec::from_iter(Function::all().filter(is_of_lanes).map(Function::symbol));
    let for_warp = |name: &str| format!("warp.{name}");
    for function in names.iter().filter_map(|it| unit.function(it)) {
        unit.editor().rename(function, &for_warp(&function.name()));
    }
    let by_distance = include_str!("../../back/shuffles.ll").replace("SUBGROUP_SIZE", "32");
    let by_distance = by_distance.replace(PREFIX, &for_warp(PREFIX));
    unit.define_needed(&(by_distance + include_str!("warps.ll")))?;
    for function in names.iter().filter_map(|it| unit.function(&for_warp(it))) {
        unit.editor().set_linkage(function, LLVMInternalLinkage);
    }
    Ok(())
}
