//! The front ends: a source in, a [`Program`] out.

mod comments;
mod cpp;
mod join;
mod llvm_ir;
mod mlir;
mod nesting;
mod ported;
pub mod rust;

use std::rc::Rc;

pub use self::cpp::clangd_arguments;
use crate::program::{Form, Program};
use crate::{Job, Language, ModuleInfo, Outcome, Source};

/// What a front end is asked to lower.
pub(crate) struct Request<'a> {
    pub(crate) source: &'a Source,
    pub(crate) job: &'a Job,
    pub(crate) form: &'a Form,
    /// The source's place among those that are joined, if others may use what it defines.
    pub(crate) member: Option<u32>,
}

impl Request<'_> {
    /// A program of this name, for a front end to fill in.
    fn program(&self, name: String) -> Program {
        let (source, form) = (self.source.name.clone(), self.form.clone());
        Program {
            name,
            source,
            form,
            fast_math: self.source.language.fast_math(),
            ..Program::default()
        }
    }
}

/// The reader of one language.
pub(crate) trait FrontEnd {
    /// Lists the modules. A parser that recurses is spared text that nests beyond `max_depth`.
    fn scan(&mut self, source: &Source, max_depth: u64) -> Outcome<Vec<ModuleInfo>>;

    fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>>;
}

#[derive(Default)]
pub(crate) struct FrontEnds {
    mlir: mlir::Mlir,
    llvm_ir: llvm_ir::LlvmIr,
    cpp: cpp::Cpp,
    rust: rust::Rust,
}

impl FrontEnds {
    /// The program of all the job's sources.
    pub(crate) fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>> {
        match &request.job.joined {
            None => self.of(request.source.language).lower(request),
            Some(others) => join::lower(self, request, others).map(Rc::new),
        }
    }

    pub(crate) fn of(&mut self, language: Language) -> &mut dyn FrontEnd {
        match language {
            Language::Mlir => &mut self.mlir,
            Language::LlvmIr => &mut self.llvm_ir,
            Language::Cuda | Language::Hip => &mut self.cpp,
            Language::Rust => &mut self.rust,
        }
    }
}
