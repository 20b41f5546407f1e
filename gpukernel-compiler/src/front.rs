//! The front ends: a source in, a [`Program`] out.

mod cpp;
mod llvm_ir;
mod mlir;

use std::rc::Rc;

use crate::program::Program;
use crate::{Job, Language, ModuleInfo, Outcome, Source};

/// What a front end is asked to lower.
pub(crate) struct Request<'a> {
    pub(crate) source: &'a Source,
    pub(crate) job: &'a Job,
    /// The target's, as LLVM spells it.
    pub(crate) data_layout: &'a str,
    /// Whether the IR should have line tables.
    pub(crate) lines: bool,
}

/// The reader of one language.
pub(crate) trait FrontEnd {
    fn scan(&mut self, source: &Source) -> Outcome<Vec<ModuleInfo>>;

    fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>>;
}

#[derive(Default)]
pub(crate) struct FrontEnds {
    mlir: mlir::Mlir,
    llvm_ir: llvm_ir::LlvmIr,
    cpp: cpp::Cpp,
}

impl FrontEnds {
    pub(crate) fn of(&mut self, language: Language) -> &mut dyn FrontEnd {
        match language {
            Language::Mlir => &mut self.mlir,
            Language::LlvmIr => &mut self.llvm_ir,
            Language::Cuda | Language::Hip => &mut self.cpp,
        }
    }
}
