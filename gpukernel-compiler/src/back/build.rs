//! One job on its way through a back end.

use std::collections::HashSet;
use std::fs;
use std::rc::Rc;

use gpukernel_model::{Diagnostic, Kernel, Location, Target};

use super::libraries::Libraries;
use super::{Traits, blame, division, floats, lanes, memory, symbols, wide};
use crate::interface::Function;
use crate::llvm::{LlvmContext, Machine, Output, Place, Unit, lld};
use crate::scratch::Scratch;
use crate::{Compiled, Job, Outcome, Part, Program, Stage, StageText, source};

pub(super) struct Build<'a> {
    pub(super) program: &'a Program,
    pub(super) job: &'a Job,
    pub(super) traits: &'static Traits,
    pub(super) machine: Rc<Machine>,
    pub(super) libraries: &'a mut Libraries,
    /// What it compiles, if that is not a whole module.
    pub(super) part: Option<&'a Part>,
    /// Whether line tables stay to the end, for the user or to place an error.
    pub(super) keep_lines: bool,
    /// Whether code has to be generated in another process; see [`blame::may_abort`].
    pub(super) may_abort: bool,
    /// Whether the source or its libraries have inline assembly.
    pub(super) has_assembly: bool,
    /// Whether a library of the user's has a variable that can change.
    pub(super) links_state: bool,
    pub(super) result: Compiled,
}

impl Build<'_> {
    pub(super) fn target(&self) -> &Target {
        &self.job.target
    }

    pub(super) fn kernels(&self) -> &[Kernel] {
        &self.result.kernels
    }

    /// The program's code, for this machine.
    pub(super) fn parse<'s>(&self, llvm: &'s LlvmContext) -> Outcome<Unit<'s>> {
        let mut unit = llvm.parse(&self.program.bitcode).map_err(|it| self.failure(&it.message))?;
        self.machine.claim(&mut unit);
        Ok(unit)
    }

    /// A position that the line tables give.
    pub(super) fn location(&self, file: &str, line: u32, column: u32) -> Location {
        source::location(&self.program.source, file, line, column)
    }

    pub(super) fn keep_stage(
        &mut self,
        stage: Stage,
        extension: &str,
        text: impl FnOnce() -> Outcome<String>,
    ) -> Outcome<()> {
        if self.job.emit.contains(&stage) {
            self.result.stages.push(StageText { extension: extension.to_owned(), text: text()? });
        }
        Ok(())
    }

    /// Optimises a unit that has all its libraries.
    pub(super) fn optimize(&self, unit: &mut Unit<'_>, exports: &[String]) -> Outcome<()> {
        if !self.keep_lines {
            unit.strip_debug_info();
        }
        symbols::internalize(unit, exports);
        floats::set_denormal_mode(self, unit);
        unit.verify().map_err(|error| self.failure(&error))?;
        self.machine.optimize(unit).map_err(|error| self.failure(&error))?;
        wide::expand_conversions(unit);
        Ok(())
    }

    /// The same for a GPU, with the rewrites that the optimiser would undo.
    pub(super) fn optimize_for_gpu(&self, unit: &mut Unit<'_>, prelude: &str) -> Outcome<()> {
        let exports = self.exports();
        if self.program.wraps_templates && self.target().options().opt_level > Some(1) {
            inline_sole_calls(unit);
        }
        self.optimize(unit, &exports)?;
        memory::align_as_accessed(unit);
        lanes::settle(self, unit);
        if !Function::SubgroupBarrier.calls(unit).is_empty() {
            unit.define_needed(prelude)?;
            symbols::internalize(unit, &exports);
            let passes = "always-inline,function(instsimplify)";
            self.machine.run(unit, passes).map_err(|error| self.failure(&error))?;
        }
        self.part.inspect(|part| division::keep_names_apart(part, unit));
        Ok(())
    }

    /// Takes a unit as the code generator will get it. What it still lacks must be `provided`.
    pub(super) fn conclude(
        &mut self,
        unit: &Unit<'_>,
        provided: impl Fn(&str) -> bool,
    ) -> Outcome<()> {
        symbols::check_defined(self, unit, provided)?;
        self.keep_stage(Stage::LlvmIr, "ll", || Ok(unit.text()))
    }

    /// The symbols of the kernels.
    pub(super) fn exports(&self) -> Vec<String> {
        self.kernels().iter().map(|kernel| kernel.symbol.clone()).collect()
    }

    /// Generates an object file, and its assembly if the job keeps that.
    pub(super) fn emit_object(&mut self, unit: Unit<'_>) -> Outcome<Vec<u8>> {
        if self.job.emit.contains(&Stage::Asm) {
            let text = self.machine.emit_apart(&unit, Output::Assembly);
            let text = text.map_err(|error| blame::explain(self, &self.machine, &unit, &error))?;
            self.keep_stage(Stage::Asm, "s", || Ok(String::from_utf8_lossy(&text).into_owned()))?;
        }
        if !self.may_abort {
            return self.machine.emit(unit, Output::Object).map_err(|error| self.failure(&error));
        }
        let object = self.machine.emit_apart(&unit, Output::Object);
        object.map_err(|error| blame::explain(self, &self.machine, &unit, &error))
    }

    /// Links ELF objects with LLD.
    pub(super) fn link(&self, options: &[&str], objects: &[&[u8]]) -> Outcome<Vec<u8>> {
        let scratch = Scratch::new()?;
        let path = |name: String| scratch.path().join(name);
        let (inputs, output) =
            ((0..objects.len()).map(|it| path(format!("{it}.o"))), path("output".into()));
        let inputs = Vec::from_iter(inputs);
        inputs.iter().zip(objects).try_for_each(|(path, object)| scratch.write(path, object))?;
        let fixed =
            [&["ld.lld", "--threads=1", "--no-mmap-output-file"], options, &["-o"]].concat();
        let paths =
            [&output].into_iter().chain(&inputs).map(|it| it.as_os_str().as_encoded_bytes());
        let linked = lld(&Vec::from_iter(fixed.into_iter().map(str::as_bytes).chain(paths)));
        linked.and_then(|()| fs::read(&output).map_err(|cause| cause.to_string())).or_else(|said| {
            scratch.check_room(2 * objects.iter().map(|it| it.len()).sum::<usize>())?;
            Err(self.failure(&said))
        })
    }

    /// An error for what LLVM or a vendor's tool says, where nothing in the source is to blame.
    pub(super) fn failure(&self, said: &str) -> Vec<Diagnostic> {
        let (name, chip) = (&self.program.name, self.target().chip());
        let first_line = said.lines().next().unwrap_or_default();
        Diagnostic::error(format!("cannot compile the module `{name}` for {chip}"))
            .note(first_line.trim_start_matches("<unknown>:0:0: "))
            .into()
    }
}

/// Has what only one kernel calls, once, inlined before it is optimised. LLVM would inline it
/// afterwards, and so go over the body of every kernel that wraps a template twice.
fn inline_sole_calls(unit: &Unit<'_>) {
    let (editor, kernels) = (unit.editor(), HashSet::<_>::from_iter(unit.kernels()));
    for function in unit.functions().into_iter().filter(|it| !it.is_declaration()) {
        let is_kept =
            ["noinline", "cold"].iter().any(|it| function.has_attribute(Place::Function, it));
        if let [call] = *function.users()
            && call.callee() == Some(function)
            && call.parent().is_some_and(|it| kernels.contains(&it))
            && !is_kept
        {
            editor.set_attribute(function, "alwaysinline", "");
        }
    }
}
