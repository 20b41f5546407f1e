//! The front end for CUDA and HIP: clang compiles one side of a source, and optimises nothing.

mod annotations;
mod arguments;
mod clang;
mod cooperation;
mod declarations;
mod diagnostics;
mod dialect;
mod editor;
mod headers;
mod host;
#[cfg(test)]
mod interface;
mod invocation;
mod lookups;
mod meaning;
mod preamble;
mod precompiled;
mod run;
mod signatures;
mod twins;
mod types;

use std::rc::Rc;

use gpukernel_model::{Backend, Diagnostic, Options, Target};
use sha2::{Digest, Sha256};

use self::clang::{Clang, Translation};
pub use self::editor::clangd_arguments;
use super::{FrontEnd, Request};
use crate::llvm::{LlvmContext, Unit};
use crate::program::Program;
use crate::{Job, Language, ModuleInfo, Outcome, Source, Tool};

#[derive(Default)]
pub(super) struct Cpp {
    clang: Clang,
}

/// Whose headers declare what a source uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Platform {
    /// Ours, which have the common core for every chip.
    Core,
    /// NVIDIA's.
    Cuda,
    /// AMD's.
    Hip,
}

/// What a source turns out to need beyond the common core, once clang has missed it.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Needs {
    /// All the headers that nvcc includes by itself.
    implicit: bool,
    /// NVIDIA's open libraries: libcu++, CUB and Thrust.
    libraries: bool,
    /// To be read as for NVIDIA, without which clang refuses its builtins and most inline PTX.
    nvptx: bool,
}

/// Which half of a source clang compiles.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Device,
    /// With this value for HIP's `warpSize`.
    Host {
        subgroup_size: u32,
    },
}

impl Platform {
    fn native_to(language: Language) -> Self {
        if language == Language::Hip { Self::Hip } else { Self::Cuda }
    }

    /// The vendor's headers that a source reads.
    fn tool(self, needs: Needs) -> Option<Tool> {
        match self {
            Self::Core => needs.libraries.then_some(Tool::CudaHeaders),
            Self::Cuda => Some(Tool::CudaHeaders),
            Self::Hip => Some(Tool::HipHeaders),
        }
    }
}

impl FrontEnd for Cpp {
    /// What a file holds depends on the chip, so only a job can tell. clang limits nesting itself.
    fn scan(&mut self, source: &Source, _max_depth: u64) -> Outcome<Vec<ModuleInfo>> {
        // The name counts, since it decides what `#include "…"` and `__FILE__` mean.
        let digest = Sha256::new().chain_update(&source.name).chain_update([0]);
        Ok(vec![ModuleInfo {
            index: 0,
            name: source.stem(),
            location: None,
            targets: Vec::new(),
            fingerprint: format!("{:x}", digest.chain_update(source.text()?).finalize()),
            first_line: 0,
            has_assertions: false,
            docs: Default::default(),
        }])
    }

    fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>> {
        let Request { source, form, .. } = *request;
        if let Some(side) = &request.job.host_side {
            return host::lower(self, request, side).map(Rc::new);
        }
        let Translation { bitcode, warnings, headers, tools } =
            self.translate(request, Side::Device)?;
        let llvm = LlvmContext::new();
        let mut unit = parse(&llvm, &bitcode, source)?;

        super::ported::adapt(&unit, request)?;
        annotations::apply(&unit);
        meaning::follow_nvcc(&unit, &request.job.target);
        let kernels =
            signatures::of(&unit, source, request.job.target.options().host_code == Some(true));
        unit.release_constants();
        let (declarations, globals) = declarations::of(&unit, request, &kernels);
        form.trim(&mut unit);
        let bitcode = unit.bitcode();
        Ok(Rc::new(Program {
            bitcode,
            excuses_returned: true,
            wraps_templates: true,
            kernels,
            globals,
            declarations,
            warnings,
            headers,
            tools,
            ..request.program(source.stem())
        }))
    }
}

fn parse<'s>(llvm: &'s LlvmContext, bitcode: &[u8], source: &Source) -> Outcome<Unit<'s>> {
    Ok(llvm.parse(bitcode).map_err(|error| {
        Diagnostic::error(format!("clang made no LLVM IR of `{}`", source.name))
            .note(error.message)
            .help("take the arguments that choose its output out of `clang-args`")
    })?)
}

impl Cpp {
    /// Which headers are used depends on the source and the chip, never on what is installed.
    fn translate(&mut self, request: &Request<'_>, side: Side) -> Outcome<Translation> {
        let Request { source, job, .. } = *request;
        let native = Platform::native_to(source.language);
        match (native, job.target.chip().backend()) {
            (Platform::Cuda, Backend::Nvvm) => self.clang.translate(request, native, side)?,
            (Platform::Hip, Backend::Rocdl) if job.toolkit.get(Tool::HipHeaders).is_some() => {
                let core = self.clang.translate(request, Platform::Core, side)?;
                core.or_else(|_| self.clang.translate(request, native, side)?)
            }
            (_, Backend::Nvvm | Backend::Rocdl | Backend::Cpu) => {
                let core = self.clang.translate(request, Platform::Core, side)?;
                core.map_err(|errors| {
                    let verdict = self.errors_with(native, request, side);
                    diagnostics::beyond_core(errors, verdict, native, job.target.chip())
                })
            }
        }
    }

    /// What is wrong with a source even with its vendor's headers, if those are installed.
    fn errors_with(
        &mut self,
        native: Platform,
        request: &Request<'_>,
        side: Side,
    ) -> Option<Vec<Diagnostic>> {
        let chip = if native == Platform::Hip { "gfx942" } else { "sm_90a" }.parse().ok()?;
        let Options { defines, include_dirs, clang_args, .. } =
            request.job.target.options().clone();
        let options = Options { defines, include_dirs, clang_args, ..Options::default() };
        let job = &Job { target: Target::new(chip, options).ok()?, ..request.job.clone() };
        let outcome = self.clang.translate(&Request { job, ..*request }, native, side).ok()?;
        Some(outcome.err().unwrap_or_default())
    }
}
