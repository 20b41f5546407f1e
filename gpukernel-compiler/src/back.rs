//! The back ends: a [`Program`] in, images out. This file has what one is, and the steps that all
//! take first.

mod aliasing;
mod blame;
mod build;
mod compound;
mod convergence;
mod cpu;
mod definite;
mod division;
mod floats;
mod globals;
mod host;
mod kernels;
mod lanes;
mod libraries;
mod math;
mod memory;
mod nvvm;
mod params;
mod partition;
mod printf;
mod ranges;
mod rocdl;
mod symbols;
#[cfg(test)]
mod tests;
mod translate;
mod wide;

use std::collections::HashMap;
use std::rc::Rc;

use gpukernel_model::{Backend, Chip, Diagnostic, Target};

use self::build::Build;
use self::libraries::Libraries;
pub use self::nvvm::{measure_ptx, ptx_parts};
use crate::llvm::{Blueprint, LlvmContext, Machine, Output, Unit, Value};
use crate::program::{Form, Lines};
use crate::{Compiled, Job, Outcome, Outline, Part, Program, Stage, Started, interface};

/// The code for one vendor, made for one of its chips.
trait BackEnd {
    /// What LLVM needs to know. `host` is the Rust triple that the cpu stands for.
    fn blueprint(&self, target: &Target, host: &str) -> Outcome<Blueprint>;

    /// The device interface as LLVM IR, but for `printf` and math, whose calls are rewritten.
    fn prelude(&self, target: &Target) -> String;

    /// Takes a unit from the shared steps to its images. A part gets one image, for `join` alone.
    fn finish(&self, build: &mut Build<'_>, unit: Unit<'_>) -> Outcome<()>;

    /// Whether it could `join` parts for this job.
    fn can_join(&self, _build: &Build<'_>) -> bool {
        true
    }

    /// Makes a module's images of what `finish` gave for its parts.
    fn join(&self, build: &mut Build<'_>, pieces: &[Compiled]) -> Outcome<()>;
}

/// All that the shared steps and the front ends need to know of a back end. They never ask which
/// one it is.
pub(crate) struct Traits {
    /// How the triples of its code start, unless that code is the host's.
    architecture: Option<&'static str>,
    /// How the names of its own intrinsics start.
    intrinsics: &'static [&'static str],
    /// How the names of its shuffles and votes start.
    exchanges: &'static [&'static str],
    /// Its intrinsics that wait for a block or a subgroup, and order memory.
    barriers: &'static [&'static str],
    /// How the names start of those functions in its libraries that never meet another thread.
    solitary: &'static [&'static str],
    /// The scope of an atomic that is for all threads of one device.
    device_scope: &'static str,
    /// The same for one block.
    block_scope: &'static str,
    /// Whether what is NVIDIA's has to be translated for it.
    translates: bool,
    /// How the constraints of its own inline assembly can start, where that is taken.
    register_classes: &'static str,
    /// The most that a parameter is aligned to, unless it asks for more.
    max_param_align: u64,
    /// The address space of the stack, in its data layout.
    stack_space: u32,
    /// The largest variable that its images can have, if that starts as zeros.
    max_variable_bytes: u64,
    /// What LLVM generates for it.
    output: Output,
    /// Whether a machine gives the same code whatever it has compiled before.
    reuses_machine: bool,
    printf: printf::Lacks,
    /// What it keeps under `debug`.
    lines: Lines,
    /// Whether it needs lines that do not stay in the image, to name them when a kernel fails.
    needs_lines: bool,
    /// Whether a failed assertion prints the file and line that the image holds.
    pub(crate) prints_assertions: bool,
}

fn of(chip: Chip) -> Box<dyn BackEnd> {
    match chip {
        Chip::Nvidia(chip) => Box::new(nvvm::Nvvm(chip)),
        Chip::Amd(chip) => Box::new(rocdl::Rocdl(chip)),
        Chip::Cpu => Box::new(cpu::Cpu),
    }
}

pub(crate) fn traits(backend: Backend) -> &'static Traits {
    match backend {
        Backend::Nvvm => &nvvm::TRAITS,
        Backend::Rocdl => &rocdl::TRAITS,
        Backend::Cpu => &cpu::TRAITS,
    }
}

/// The back ends, with what they keep from job to job.
#[derive(Default)]
pub(crate) struct BackEnds {
    libraries: Libraries,
    /// By target and host. AMD's register tables take a tenth of a small job to set up.
    machines: HashMap<(Target, String), Rc<Machine>>,
}

impl BackEnds {
    /// How the job's back end wants its program.
    pub(crate) fn form(&mut self, job: &Job, keep_lines: bool) -> Outcome<Form> {
        if job.host_side.is_some() {
            return Ok(Form::default());
        }
        let traits = traits(job.target.chip().backend());
        Ok(Form {
            data_layout: self.machine(job)?.data_layout(),
            lines: if keep_lines {
                Some(traits.lines)
            } else {
                traits.needs_lines.then_some(Lines::Tables)
            },
            prints_assertions: traits.prints_assertions,
        })
    }

    /// With `keep_lines`, the module stays whole.
    pub(crate) fn generate(
        &mut self,
        program: &Program,
        job: &Job,
        keep_lines: bool,
    ) -> Outcome<Started> {
        if job.host_side.is_some() {
            return host::generate(program, job).map(|it| Started::Done(it.into()));
        }
        let form = self.form(job, keep_lines)?;
        let (back_end, llvm) = (of(job.target.chip()), LlvmContext::new());
        let mut build = Build { keep_lines, ..self.build(program, job)? };
        if program.form != form {
            return Err(build.failure("its program was made for another target"));
        }
        let mut unit = build.parse(&llvm)?;
        link_and_describe(&mut build, &mut unit)?;
        if !job.signatures_only {
            symbols::prune(&build, &mut unit)?;
            if back_end.can_join(&build)
                && let Some((outline, parts)) = division::divide(&build, &unit)
            {
                return Ok(Started::Divided(outline.into(), parts));
            }
            prepare(&mut build, &mut unit)?;
            back_end.finish(&mut build, unit)?;
        }
        Ok(Started::Done(build.result.into()))
    }

    pub(crate) fn generate_part(&mut self, part: &Part, job: &Job) -> Outcome<Compiled> {
        let llvm = LlvmContext::new();
        let mut build = Build { part: Some(part), ..self.build(&part.program, job)? };
        (build.result.kernels, build.result.globals) = (part.kernels.clone(), part.globals.clone());
        let mut unit = build.parse(&llvm)?;
        prepare(&mut build, &mut unit)?;
        of(job.target.chip()).finish(&mut build, unit)?;
        Ok(build.result)
    }

    pub(crate) fn join(
        &mut self,
        outline: &Outline,
        mut pieces: Vec<Compiled>,
        job: &Job,
    ) -> Outcome<Compiled> {
        let result = outline.result.clone();
        let mut build = Build { result, ..self.build(&outline.program, job)? };
        division::gather(&mut build, outline, &mut pieces)?;
        of(job.target.chip()).join(&mut build, &pieces)?;
        Ok(build.result)
    }

    fn build<'a>(&'a mut self, program: &'a Program, job: &'a Job) -> Outcome<Build<'a>> {
        let (traits, machine) = (traits(job.target.chip().backend()), self.machine(job)?);
        if !traits.reuses_machine {
            self.machines.retain(|_, kept| !Rc::ptr_eq(kept, &machine));
        }
        Ok(Build {
            program,
            job,
            traits,
            machine,
            libraries: &mut self.libraries,
            part: None,
            keep_lines: false,
            may_abort: false,
            has_assembly: false,
            links_state: false,
            result: Compiled {
                stages: program.stages.clone(),
                declarations: program.declarations.clone(),
                warnings: program.warnings.clone(),
                headers: program.headers.clone(),
                tools: program.tools.clone(),
                ..Compiled::default()
            },
        })
    }

    fn machine(&mut self, job: &Job) -> Outcome<Rc<Machine>> {
        let key = (job.target.clone(), job.host.clone());
        if !self.machines.contains_key(&key) {
            let blueprint = of(job.target.chip()).blueprint(&job.target, &job.host)?;
            self.machines.insert(key.clone(), Machine::new(&job.target, blueprint)?.into());
        }
        Ok(Rc::clone(&self.machines[&key]))
    }
}

/// Makes the program whole, and finds out what each of its kernels asks of a launch.
fn link_and_describe(build: &mut Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    build.keep_stage(Stage::LlvmIr, "input.ll", || Ok(unit.text()))?;
    floats::relax(build, unit);
    libraries::link_users(build, unit)?;
    interface::check(unit).map_err(|(function, problem)| {
        Diagnostic::error(format!("`{}` {problem}", function.name()))
            .at(build.locate_use(function))
            .note(format!("names that start with `{}` are reserved", interface::PREFIX))
    })?;
    build.result.kernels = kernels::describe(build, unit)?;
    ranges::move_to_bounds(unit, &mut build.result.kernels);
    globals::define_grid_barrier(build, unit)?;
    build.result.globals = globals::describe(build, unit);
    Ok(())
}

/// Gives the code the meaning that it has on every chip.
fn prepare(build: &mut Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    if build.kernels().is_empty() {
        let message = format!("the module `{}` has no kernel", build.program.name);
        build.result.warnings.push(Diagnostic::warning(message).help(
            "mark a function as one: `gpu.func @name() kernel`, `ptx_kernel` or `__global__`",
        ));
    }
    if build.traits.translates {
        translate::from_nvidia(build, unit)?;
    }
    build.may_abort = blame::may_abort(unit);
    build.has_assembly = unit.has_assembly()
        || unit.instructions().into_iter().filter_map(Value::callee).any(Value::is_inline_asm);
    memory::localize_shared_addresses(unit);
    compound::expand(unit)?;
    definite::define_results(unit);
    aliasing::allow_other_threads(build, unit);
    convergence::assume_everywhere(unit);
    memory::check_shared(build, unit)?;
    memory::check_sizes(build, unit)?;
    memory::align_dynamic_shared(unit);
    memory::move_allocas(unit, build.traits.stack_space);
    Ok(())
}
