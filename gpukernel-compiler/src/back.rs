//! The back ends: a [`Program`] in, images out. This file has the steps that they share.

mod aliasing;
mod blame;
mod convergence;
mod cpu;
mod floats;
mod kernels;
mod libraries;
mod math;
mod memory;
mod nvvm;
mod params;
mod printf;
mod ranges;
mod rocdl;
mod symbols;

use gpukernel_model::{Chip, Diagnostic, Kernel, Target};

pub(crate) use libraries::Libraries;
pub use nvvm::measure_ptx;

use crate::llvm::{Machine, Output, Session, Unit};
use crate::program::Program;
use crate::{Compiled, Job, Outcome, Source, Stage, StageText};

/// One job on its way through a back end.
pub(crate) struct Build<'a> {
    source: &'a Source,
    program: &'a Program,
    job: &'a Job,
    machine: &'a Machine,
    libraries: &'a mut Libraries,
    /// Whether line tables stay to the end, for the user or to place an error.
    keep_lines: bool,
    /// Whether code has to be generated in another process; see [`blame::may_abort`].
    may_abort: bool,
    result: Compiled,
}

/// Compiles `program` for the job's target.
pub(crate) fn compile(
    source: &Source,
    program: &Program,
    job: &Job,
    machine: &Machine,
    libraries: &mut Libraries,
    keep_lines: bool,
) -> Outcome<Compiled> {
    let result = Compiled {
        stages: program.stages.clone(),
        warnings: program.warnings.clone(),
        headers: program.headers.clone(),
        tools: program.tools.clone(),
        ..Compiled::default()
    };
    let mut build =
        Build { source, program, job, machine, libraries, keep_lines, may_abort: false, result };

    let session = Session::new();
    let mut unit = session.parse(&program.bitcode).map_err(|error| build.failure(&error))?;
    machine.claim(&mut unit);
    build.keep_stage(Stage::LlvmIr, "input.ll", || Ok(unit.text()))?;
    build.result.kernels = kernels::describe(&mut build, &unit)?;
    ranges::move_to_bounds(&unit, &mut build.result.kernels);
    if job.signatures_only {
        return Ok(build.result);
    }
    if build.kernels().is_empty() {
        let warning = Diagnostic::warning(format!("the module `{}` has no kernel", program.name));
        build.result.warnings.push(warning.help(
            "mark a function as one: `gpu.func @name() kernel`, `ptx_kernel` or `__global__`",
        ));
    }
    floats::relax(&unit, &job.target, program.steps_through_nan);
    libraries::link_users(&mut build, &mut unit)?;
    symbols::prune(&build, &mut unit)?;
    build.may_abort = blame::may_abort(&unit);
    aliasing::allow_other_threads(&unit);
    if job.target.chip() != Chip::Cpu {
        aliasing::fence_acquiring_loads(&mut unit)?;
    }
    convergence::assume_everywhere(&unit);
    memory::check_shared(&build, &unit)?;
    memory::align_dynamic_shared(&unit);
    memory::move_allocas(&unit, job.target.chip());

    match job.target.chip() {
        Chip::Nvidia(chip) => nvvm::compile(&mut build, unit, chip)?,
        Chip::Amd(chip) => rocdl::compile(&mut build, unit, chip)?,
        Chip::Cpu => cpu::compile(&mut build, unit)?,
    }
    Ok(build.result)
}

impl Build<'_> {
    fn target(&self) -> &Target {
        &self.job.target
    }

    fn kernels(&self) -> &[Kernel] {
        &self.result.kernels
    }

    fn keep_stage(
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

    /// Optimises a unit that has all its libraries. What it still lacks must be `provided`.
    fn optimize(
        &mut self,
        unit: &mut Unit<'_>,
        exports: &[String],
        provided: impl Fn(&str) -> bool,
    ) -> Outcome<()> {
        if !self.keep_lines {
            unit.strip_debug_info();
        }
        symbols::internalize(unit, exports);
        floats::set_denormal_mode(unit, self.target());
        unit.verify().map_err(|error| self.failure(&error))?;
        self.machine.optimize(unit).map_err(|error| self.failure(&error))?;
        symbols::check_defined(self, unit, provided)?;
        self.keep_stage(Stage::LlvmIr, "ll", || Ok(unit.text()))
    }

    /// The symbols of the kernels.
    fn exports(&self) -> Vec<String> {
        self.kernels().iter().map(|kernel| kernel.symbol.clone()).collect()
    }

    /// Generates an object file, and its assembly if the job keeps that.
    fn emit_object(&mut self, unit: Unit<'_>) -> Outcome<Vec<u8>> {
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
    fn failure(&self, said: &str) -> Vec<Diagnostic> {
        let (name, chip) = (&self.program.name, self.target().chip());
        let first_line = said.lines().next().unwrap_or_default();
        Diagnostic::error(format!("cannot compile the module `{name}` for {chip}"))
            .note(first_line.trim_start_matches("<unknown>:0:0: "))
            .into()
    }
}
