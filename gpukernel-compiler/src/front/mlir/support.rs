//! Refuses the operations that a target cannot have, by name and line.

use std::collections::BTreeSet;

use gpukernel_model::{Backend, Diagnostic};

use super::ir::{Op, is_scalable};
use super::lowering::Lowering;
use crate::Outcome;

/// AMD's operations that the cpu back end maps to its own.
const ALSO_ON_CPU: [&str; 3] = ["rocdl.workitem.id.", "rocdl.workgroup.id.", "rocdl.barrier"];

/// Whether MLIR lowers an operation for NVIDIA alone. The other back ends translate what comes of it.
pub(super) fn is_nvidias(name: &str) -> bool {
    ["nvvm.", "nvgpu.", "gpu.subgroup_mma_"].iter().any(|start| name.starts_with(start))
}

fn is_amds(op: Op<'_>) -> bool {
    matches!(op.dialect(), "rocdl" | "amdgpu")
}

/// Checks the source's operations, before anything is rewritten.
pub(super) fn check_source(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let (ops, backend) = (root.walk(), lowering.chip.backend());
    let (has_amds, has_clusters) = match backend {
        Backend::Nvvm => (false, true),
        Backend::Rocdl => (true, false),
        Backend::Cpu => (false, false),
    };
    let is_mapped =
        |op: Op<'_>| !backend.is_gpu() && ALSO_ON_CPU.iter().any(|it| op.name().starts_with(it));
    let needs_cluster = |op: Op<'_>| !has_clusters && op.name().starts_with("gpu.cluster_");
    refuse(&ops, needs_cluster, "it is for NVIDIA's chips alone", lowering)?;
    refuse(
        &ops,
        |op| !has_amds && is_amds(op) && !is_mapped(op),
        "it is for AMD's chips alone",
        lowering,
    )?;
    let has_scalable = |op: Op<'_>| {
        op.name() == "vector.vscale"
            || [op.operands(), op.results()].concat().iter().any(|value| is_scalable(value.ty()))
    };
    refuse(&ops, has_scalable, "a kernel cannot have scalable vectors", lowering)?;
    let is_dma =
        |op: Op<'_>| op.name().starts_with("memref.dma_") || op.name().starts_with("affine.dma_");
    refuse(&ops, is_dma, "no chip has such an engine; `memref.copy` copies", lowering)?;

    // MLIR lowers these with an `index` of 64 bits, whatever it is told.
    let has_index = |op: &&Op<'_>| {
        op.dialect() == "nvgpu" && !op.name().starts_with("nvgpu.mma") && op.name() != "nvgpu.rcp"
    };
    if let Some(op) = ops.iter().find(has_index).filter(|_| lowering.settings.index_bits != 64) {
        let error = Diagnostic::error(format!("`{}` needs `index-bits = 64`", op.name()));
        return Err(error.at(op.position()).unless("index-bits", 64).into());
    }

    // MLIR would run such a loop whole in every thread.
    let is_mapped_loop = |op: &&Op<'_>| {
        matches!(op.name(), "scf.forall" | "scf.parallel") && !op.array("mapping").is_empty()
    };
    match ops.iter().find(is_mapped_loop) {
        Some(op) => Err(Diagnostic::error(format!(
            "this `{}` is mapped to threads, but has not been distributed",
            op.name()
        ))
        .at(op.position())
        .help("distribute it first, or remove `mapping` to run all of it in each thread")
        .into()),
        None => Ok(()),
    }
}

/// Fails at the first operation that `is_refused`, and names the others.
fn refuse<'m>(
    ops: &[Op<'m>],
    is_refused: impl Fn(Op<'m>) -> bool,
    reason: &str,
    lowering: &Lowering<'_>,
) -> Outcome<()> {
    let mut refused = ops.iter().copied().filter(|&op| is_refused(op));
    let Some(first) = refused.next() else { return Ok(()) };
    let others =
        refused.filter(|op| op.name() != first.name()).map(|op| format!("`{}`", op.name()));
    let others = Vec::from_iter(BTreeSet::from_iter(others));
    let mut error = lowering.unsupported(first).note(reason);
    error
        .notes
        .extend((!others.is_empty()).then(|| format!("the same goes for {}", others.join(", "))));
    Err(error.into())
}

/// Checks that the conversion has left only what can be translated.
pub(super) fn check_lowered(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let mut left = root.walk();
    left.retain(|&op| op != root && !matches!(op.dialect(), "llvm" | "nvvm" | "rocdl"));
    // Casts stand between what was converted and what was not, so they are seldom the cause.
    match left.iter().find(|op| op.dialect() != "builtin").or(left.first()) {
        Some(&op) => Err(lowering
            .unsupported(op)
            .note(format!("gpukernel and MLIR have no lowering for this form of `{}`", op.name()))
            .into()),
        None => Ok(()),
    }
}
