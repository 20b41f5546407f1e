//! The way through: front end, then back end.

use gpukernel_model::Diagnostic;

use crate::{Compiled, Job, ModuleInfo, Outcome, Source};

/// Scans and compiles sources, keeping between calls what later ones can use again.
#[derive(Default)]
pub struct Compiler {}

impl Compiler {
    /// Lists the modules of `source`.
    pub fn scan(&mut self, source: &Source) -> Outcome<Vec<ModuleInfo>> {
        Err(vec![Diagnostic::error(format!("no front end reads `{}`", source.name))])
    }

    /// Compiles one module of `source` for one target. Jobs are fastest in the order of their
    /// source, module and back end.
    pub fn compile(&mut self, source: &Source, job: &Job) -> Outcome<Compiled> {
        let chip = job.target.chip();
        Err(vec![Diagnostic::error(format!("no back end compiles `{}` for {chip}", source.name))])
    }
}
