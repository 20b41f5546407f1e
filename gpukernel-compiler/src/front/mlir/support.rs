//! Refuses the operations that a target cannot have, by name and line.

use std::collections::BTreeSet;

use gpukernel_model::{Backend, Diagnostic};

use super::ir::Op;
use super::lower::Lowering;
use crate::Outcome;

/// The vendors' operations that the cpu back end maps to its own.
#[rustfmt::skip]
const ALSO_ON_CPU: [&str; 8] = [
    "nvvm.read.ptx.sreg.tid.", "nvvm.read.ptx.sreg.ntid.", "nvvm.read.ptx.sreg.ctaid.",
    "nvvm.read.ptx.sreg.nctaid.", "nvvm.barrier0", "rocdl.workitem.id.", "rocdl.workgroup.id.",
    "rocdl.barrier",
];

/// The one back end that has an operation, if only one does.
fn vendor(op: Op<'_>) -> Option<Backend> {
    match op.dialect() {
        "nvvm" | "nvgpu" => Some(Backend::Nvvm),
        "rocdl" | "amdgpu" => Some(Backend::Rocdl),
        _ if op.name().starts_with("gpu.subgroup_mma_")
            || op.name().starts_with("gpu.cluster_") =>
        {
            Some(Backend::Nvvm)
        }
        _ => None,
    }
}

/// Checks the source's operations, before anything is rewritten.
pub(super) fn check_source(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let backend = lowering.chip.backend();
    let is_mapped = |op: Op<'_>| {
        backend == Backend::Cpu && ALSO_ON_CPU.iter().any(|name| op.name().starts_with(name))
    };
    let ops = root.walk();
    let foreign = |op: Op<'_>| vendor(op).filter(|&vendor| vendor != backend && !is_mapped(op));
    if let Some((first, vendor)) = ops.iter().find_map(|&op| Some((op, foreign(op)?))) {
        let others =
            ops.iter().filter(|&&op| foreign(op) == Some(vendor) && op.name() != first.name());
        let others: BTreeSet<_> = others.map(|op| format!("`{}`", op.name())).collect();
        let vendor = if vendor == Backend::Nvvm { "NVIDIA" } else { "AMD" };
        let mut error =
            lowering.unsupported(first).note(format!("it is for {vendor}'s chips alone"));
        error.notes.extend(
            (!others.is_empty())
                .then(|| format!("the same goes for {}", Vec::from_iter(others).join(", "))),
        );
        return Err(error.into());
    }
    for op in ops {
        // MLIR would run such a loop whole in every thread.
        if matches!(op.name(), "scf.forall" | "scf.parallel") && !op.array("mapping").is_empty() {
            let error = Diagnostic::error(format!(
                "this `{}` is mapped to threads, but has not been distributed",
                op.name()
            ));
            return Err(error
                .at(op.position())
                .help("distribute it first, or remove `mapping` to run all of it in each thread")
                .into());
        }
    }
    Ok(())
}

/// Checks that the conversion has left only what can be translated.
pub(super) fn check_lowered(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let mut left = root.walk();
    left.retain(|&op| op != root && !matches!(op.dialect(), "llvm" | "nvvm" | "rocdl"));
    // Casts stand between what was converted and what was not, so they are seldom the cause.
    match left.iter().find(|op| op.dialect() != "builtin").or(left.first()) {
        Some(&op) => Err(lowering
            .unsupported(op)
            .note("gpukernel and MLIR have no lowering for it in this form")
            .into()),
        None => Ok(()),
    }
}
