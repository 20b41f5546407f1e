//! What the one host object of a module is compiled with, which serves all its targets.

use std::collections::BTreeMap;

use gpukernel_compiler::HostSide;
use gpukernel_model::{Backend, Chip, Diagnostic, Options, Target};

use super::{Found, PlannedTarget, Planner};

#[derive(Debug)]
pub(crate) struct PlannedHost {
    pub(crate) planned: PlannedTarget,
    pub(crate) side: HostSide,
}

/// The options that both sides of a source must agree on.
fn shared(planned: &PlannedTarget) -> Options {
    let Options { host_code, defines, include_dirs, clang_args, .. } =
        planned.target.options().clone();
    Options {
        host_code: host_code.filter(|&it| it),
        defines,
        include_dirs,
        clang_args,
        ..Options::default()
    }
}

impl Planner<'_> {
    pub(super) fn host_side(
        &mut self,
        found: &Found,
        targets: &BTreeMap<Chip, PlannedTarget>,
    ) -> Option<PlannedHost> {
        // Launchers must link even in a build that leaves their kernels out.
        let usual = targets.is_empty().then(|| self.usual_target(found)).flatten();
        let all: Vec<_> =
            targets.values().chain(&usual).filter(|_| found.language.has_host_side()).collect();
        let &first = all.iter().find(|it| shared(it).host_code.is_some())?;
        let translated =
            Vec::from_iter(all.iter().filter(|it| it.target.chip().backend() != Backend::Nvvm));
        let cuda_arch = translated.first().and_then(|it| it.target.options().cuda_arch.clone());
        let by_arch = translated.iter().find(|it| it.target.options().cuda_arch != cuda_arch);
        let odd = all.iter().find(|it| shared(it) != shared(first)).map(|&it| (first, it));
        if let Some((first, other)) = odd.or(by_arch.map(|&&it| (*translated[0], it))) {
            let (name, [a, b]) = (&found.info.name, [first, other].map(|it| it.target.chip()));
            let error = Diagnostic::error(format!("`{name}` has one host side, but {a} and {b} read its source differently"))
                .note("`host-code`, `defines`, `include-dirs` and `clang-args` must be the same for all its targets, and `cuda-arch` for all that have it")
                .help("let device code test `__CUDA_ARCH__`, `__AMDGCN__` or `__GPUKERNEL_CPU__`");
            self.report(error.at(other.location.clone()));
        }

        // A vendor's headers are for its own chips alone. No other choice of chips changes the object.
        let backend = first.target.chip().backend();
        let chip =
            match all.iter().all(|it| it.target.chip().backend() == backend).then_some(backend) {
                Some(Backend::Nvvm) => "sm_90",
                Some(Backend::Rocdl) => "gfx942",
                Some(Backend::Cpu) | None => "cpu",
            };
        let debug = all.iter().any(|it| it.target.options().debug == Some(true)).then_some(true);
        let opt_level = all.iter().filter_map(|it| it.target.options().opt_level).min();
        let target = Target::new(
            chip.parse().ok()?,
            Options { debug, opt_level, cuda_arch, ..shared(first) },
        )
        .ok()?;
        let side =
            HostSide { subgroup_sizes: all.iter().map(|it| it.target.subgroup_size()).collect() };
        Some(PlannedHost { planned: PlannedTarget { target, ..first.clone() }, side })
    }
}
