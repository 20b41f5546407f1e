//! The front end for CUDA and HIP: clang compiles the device side, and optimises nothing.

mod annotations;
mod arguments;
mod clang;
mod diagnostics;
mod files;
mod headers;
mod rivals;
mod signatures;
mod types;

use std::rc::Rc;

use gpukernel_model::{Backend, Diagnostic};
use sha2::{Digest, Sha256};

use self::clang::{Clang, Translation};
use super::{FrontEnd, Request};
use crate::llvm::Session;
use crate::program::Program;
use crate::{Language, ModuleInfo, Outcome, Source, Tool};

#[derive(Default)]
pub(super) struct Cpp {
    clang: Clang,
}

/// Whose headers declare what a source uses.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Platform {
    /// Ours, which have the common core for every chip.
    Core,
    /// NVIDIA's.
    Cuda,
    /// AMD's.
    Hip,
}

impl Platform {
    fn tool(self) -> Option<Tool> {
        match self {
            Self::Core => None,
            Self::Cuda => Some(Tool::CudaHeaders),
            Self::Hip => Some(Tool::HipHeaders),
        }
    }
}

impl FrontEnd for Cpp {
    /// What a file holds depends on the chip, so only a job can tell.
    fn scan(&mut self, source: &Source) -> Outcome<Vec<ModuleInfo>> {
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
        }])
    }

    fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>> {
        let Request { source, job, lines, .. } = *request;
        let Translation { bitcode, warnings, headers, tools } = self.translate(request)?;
        let session = Session::new();
        let mut unit = session.parse(&bitcode).map_err(|error| {
            Diagnostic::error(format!("clang made no LLVM IR of `{}`", source.name))
                .note(error)
                .help("take the arguments that choose its output out of `clang-args`")
        })?;

        annotations::apply(&unit);
        let kernels = signatures::of(&unit, source);
        if lines {
            // ptxas will not optimise code that has more than directives.
            unit.keep_only_lines(job.target.chip().backend() == Backend::Nvvm);
        } else {
            unit.strip_debug_info();
        }
        let (name, bitcode) = (source.stem(), unit.bitcode());
        Ok(Rc::new(Program {
            name,
            bitcode,
            kernels,
            warnings,
            headers,
            tools,
            ..Program::default()
        }))
    }
}

impl Cpp {
    /// Which headers are used depends on the source and the chip, never on what is installed.
    fn translate(&mut self, request: &Request<'_>) -> Outcome<Translation> {
        let Request { source, job, .. } = *request;
        let backend = job.target.chip().backend();
        if (source.language, backend) == (Language::Cuda, Backend::Nvvm) {
            return self.clang.translate(request, Platform::Cuda)?;
        }
        let errors = match self.clang.translate(request, Platform::Core)? {
            Ok(translation) => return Ok(translation),
            Err(errors) => errors,
        };
        if (source.language, backend) != (Language::Hip, Backend::Rocdl) {
            return Err(diagnostics::beyond_core(errors, request, None));
        }
        match job.toolkit.0.get(&Tool::HipHeaders) {
            Some(Ok(_)) => self.clang.translate(request, Platform::Hip)?,
            found => {
                let missing = found.and_then(|found| found.as_ref().err());
                Err(diagnostics::beyond_core(errors, request, missing))
            }
        }
    }
}
