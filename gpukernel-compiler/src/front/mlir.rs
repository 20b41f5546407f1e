//! The front end for MLIR.
//!
//! `extract` cuts a file into modules. `lower` takes one through MLIR's passes and our `rewrite`s to
//! the LLVM dialect, and translates it.

mod extract;
mod ir;
mod lower;
mod lowering;
mod names;
mod position;
mod rewrite;
mod signature;
mod snippet;
mod support;
mod types;
mod warps;
mod written_targets;

use std::cell::OnceCell;
use std::rc::Rc;

use gpukernel_model::Diagnostic;

use self::extract::Extracted;
use self::ir::Context;
use self::lowering::Settings;
use super::{FrontEnd, Request, nesting};
use crate::program::Program;
use crate::{ModuleInfo, Outcome, Source};

const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

#[derive(Default)]
pub(super) struct Mlir {
    /// The context that files share, since loading the dialects takes longer than most modules.
    shared: OnceCell<Rc<Context>>,
    /// The file that was read last.
    file: Option<File>,
}

struct File {
    source: Source,
    /// Whether its public functions are kept, for other sources to call.
    is_joined: bool,
    context: Rc<Context>,
    modules: Vec<Extracted>,
    /// The programs made from the module that was lowered last.
    programs: Vec<(Settings, Rc<Program>)>,
}

impl Mlir {
    fn read(&mut self, source: &Source, is_joined: bool) -> Outcome<&mut File> {
        let file = match self
            .file
            .take()
            .filter(|file| file.source == *source && file.is_joined == is_joined)
        {
            Some(file) => file,
            None => {
                let contents = source.contents(BYTECODE_MAGIC)?;
                let context = match stays_in_context(&contents) {
                    true => Rc::new(Context::new()),
                    false => self.shared.get_or_init(|| Rc::new(Context::new())).clone(),
                };
                let modules = extract::modules(&context, source, &contents, is_joined)?;
                File { source: source.clone(), is_joined, context, modules, programs: Vec::new() }
            }
        };
        Ok(self.file.insert(file))
    }
}

/// Whether a file may name structs or resources. A context keeps those for good, so they would
/// clash with another file's.
fn stays_in_context(contents: &[u8]) -> bool {
    let text = String::from_utf8_lossy(contents);
    let names_a_struct = text
        .split("struct")
        .skip(1)
        .any(|rest| rest.trim_start_matches(['<', ' ', '\n']).starts_with('"'));
    contents.starts_with(BYTECODE_MAGIC) || names_a_struct || text.contains("_resource")
}

impl FrontEnd for Mlir {
    fn scan(&mut self, source: &Source, max_depth: u64) -> Outcome<Vec<ModuleInfo>> {
        nesting::check(&source.bytes, b"//", max_depth)?;
        Ok(self.read(source, false)?.modules.iter().map(|module| module.info.clone()).collect())
    }

    fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>> {
        let File { source, context, modules, programs, .. } =
            self.read(request.source, request.member.is_some())?;
        let index = request.job.module;
        let module = modules.get(index).ok_or_else(|| {
            Diagnostic::error(format!("`{}` has no module number {index}", source.name))
        })?;
        let settings = Settings::new(request, module);
        programs.retain(|(made_with, _)| made_with.module == index);
        if let Some((_, program)) = programs.iter().find(|(made_with, _)| *made_with == settings) {
            return Ok(program.clone());
        }
        let program = Rc::new(lower::lower(context, request, module, &settings)?);
        programs.push((settings, program.clone()));
        Ok(program)
    }
}
