//! One job on its way through a back end.

use gpukernel_model::{Diagnostic, Kernel, Location, Target};

use super::libraries::Libraries;
use super::{Traits, blame, floats, lanes, memory, symbols, wide};
use crate::interface::Function;
use crate::llvm::{Machine, Output, Unit};
use crate::{Compiled, Job, Outcome, Program, Stage, StageText, source};

pub(super) struct Build<'a> {
    pub(super) program: &'a Program,
    pub(super) job: &'a Job,
    pub(super) traits: &'static Traits,
    pub(super) machine: &'a Machine,
    pub(super) libraries: &'a mut Libraries,
    /// Whether line tables stay to the end, for the user or to place an error.
    pub(super) keep_lines: bool,
    /// Whether code has to be generated in another process; see [`blame::may_abort`].
    pub(super) may_abort: bool,
    /// Whether the source or its libraries have inline assembly.
    pub(super) has_assembly: bool,
    pub(super) result: Compiled,
}

impl Build<'_> {
    pub(super) fn target(&self) -> &Target {
        &self.job.target
    }

    pub(super) fn kernels(&self) -> &[Kernel] {
        &self.result.kernels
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
        self.optimize(unit, &exports)?;
        memory::align_as_accessed(unit);
        lanes::settle(self, unit);
        if Function::SubgroupBarrier.calls(unit).is_empty() {
            return Ok(());
        }
        unit.define_needed(prelude)?;
        symbols::internalize(unit, &exports);
        self.machine
            .run(unit, "always-inline,function(instsimplify)")
            .map_err(|error| self.failure(&error))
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
            let text = blame::emit_copy(self.machine, &unit, Output::Assembly);
            let text = text.map_err(|error| blame::explain(self, self.machine, &unit, &error))?;
            self.keep_stage(Stage::Asm, "s", || Ok(String::from_utf8_lossy(&text).into_owned()))?;
        }
        if !self.may_abort {
            return self.machine.emit(unit, Output::Object).map_err(|error| self.failure(&error));
        }
        let object = blame::emit_copy(self.machine, &unit, Output::Object);
        object.map_err(|error| blame::explain(self, self.machine, &unit, &error))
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
