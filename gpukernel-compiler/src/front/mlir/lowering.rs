//! What the steps of a lowering know of their job.

use std::collections::BTreeMap;

use gpukernel_model::{Backend, CallingConvention, Chip, Diagnostic, Location};

use super::extract::Extracted;
use super::ir::Op;
use crate::front::Request;
use crate::program::Form;
use crate::unsupported::unsupported;
use crate::{Source, Stage};

/// All that a program depends on. Chips that agree on these share it.
#[derive(PartialEq, Eq)]
pub(super) struct Settings {
    pub(super) module: usize,
    pub(super) backend: Backend,
    /// The AMD processor, if the module has operations whose lowering depends on it.
    pub(super) chipset: Option<&'static str>,
    pub(super) calling_convention: CallingConvention,
    pub(super) index_bits: u32,
    /// 0 if the module cannot tell.
    pub(super) subgroup_size: u32,
    /// Whether that is half of the chip's.
    pub(super) has_half_subgroups: bool,
    pub(super) bounds_checks: bool,
    pub(super) form: Form,
    pub(super) keep_mlir: bool,
}

impl Settings {
    pub(super) fn new(request: &Request<'_>, module: &Extracted) -> Self {
        let target = &request.job.target;
        let has_amdgpu = module.operations.iter().any(|name| name.starts_with("amdgpu."));
        #[rustfmt::skip]
        const BLIND_TO_SUBGROUPS: [&str; 11] = [
            "module", "func", "return", "thread_id", "block_id", "block_dim", "grid_dim",
            "global_id", "barrier", "printf", "dynamic_shared_memory",
        ];
        let mut gpu_ops = module.operations.iter().filter_map(|name| name.strip_prefix("gpu."));
        let is_blind = gpu_ops.all(|name| BLIND_TO_SUBGROUPS.contains(&name));
        let has_half_subgroups = target.subgroup_size() == 64
            && module.operations.iter().any(|name| super::warps::is_for_warps(name));
        let size = if has_half_subgroups { 32 } else { target.subgroup_size() };
        Self {
            module: request.job.module,
            backend: target.chip().backend(),
            chipset: match target.chip() {
                // MLIR refuses a generic chip, and its oldest member has what all of them have.
                Chip::Amd(chip) => has_amdgpu.then(|| chip.members()[0]),
                Chip::Nvidia(_) | Chip::Cpu => None,
            },
            calling_convention: target.options().calling_convention.unwrap_or_default(),
            index_bits: target.options().index_bits.unwrap_or(64),
            subgroup_size: if is_blind { 0 } else { size },
            has_half_subgroups,
            bounds_checks: target.options().bounds_checks == Some(true),
            form: request.form.clone(),
            keep_mlir: request.job.emit.contains(&Stage::Mlir),
        }
    }
}

/// What each step knows of the job.
pub(super) struct Lowering<'a> {
    pub(super) source: &'a Source,
    pub(super) settings: &'a Settings,
    /// For errors alone; a program may not depend on it.
    pub(super) chip: Chip,
    pub(super) name: &'a str,
    pub(super) operations: BTreeMap<Location, String>,
}

impl Lowering<'_> {
    /// The integer type that `index` becomes.
    pub(super) fn index_type(&self) -> String {
        format!("i{}", self.settings.index_bits)
    }

    /// The error for `op`, under the name of the operation in the source that it comes from.
    pub(super) fn unsupported(&self, op: Op<'_>) -> Diagnostic {
        self.unsupported_at(op.position(), op.name())
    }

    fn unsupported_at(&self, position: Option<Location>, otherwise: &str) -> Diagnostic {
        let name = position.as_ref().and_then(|position| self.operations.get(position));
        unsupported(name.map_or(otherwise, String::as_str), self.chip).at(position)
    }

    /// Turns what one of MLIR's passes says into an error that names the operation and the chip.
    pub(super) fn blame(&self, errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
        let first =
            errors.into_iter().next().unwrap_or_else(|| Diagnostic::error("MLIR gives no reason"));
        self.unsupported_at(first.location, self.name).note(first.message).into()
    }
}
