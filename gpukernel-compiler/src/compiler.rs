//! The two halves of a job: source to program, and program to images.

use std::rc::Rc;

use gpukernel_model::Target;

use crate::back::{self, BackEnds};
use crate::front::{FrontEnds, Request};
use crate::{Compiled, Job, ModuleInfo, Outcome, Program, Source};

/// Scans and compiles sources, keeping between calls what later ones can use again.
#[derive(Default)]
pub struct Compiler {
    front_ends: FrontEnds,
    back_ends: BackEnds,
}

impl Compiler {
    /// Lists the modules of `source`, whose brackets may nest `max_depth` deep.
    pub fn scan(&mut self, source: &Source, max_depth: u64) -> Outcome<Vec<ModuleInfo>> {
        self.front_ends.of(source.language).scan(source, max_depth)
    }

    /// The first half of a job: one module of `source` as a program for the job's target.
    pub fn lower(&mut self, source: &Source, job: &Job) -> Outcome<Rc<Program>> {
        self.lower_with(source, job, is_debug(&job.target))
    }

    /// The second half: the images of a program that this build of the compiler made for `job`.
    pub fn generate(&mut self, program: &Program, job: &Job) -> Outcome<Compiled> {
        self.back_ends.generate(program, job, is_debug(&job.target))
    }

    /// Both halves, with errors at their lines. Jobs are fastest in the order of their source,
    /// module and back end.
    pub fn compile(&mut self, source: &Source, job: &Job) -> Outcome<Compiled> {
        let program = self.lower(source, job)?;
        self.generate(&program, job).map_err(|errors| {
            // Line tables cost time, so they are made only once there is an error to place.
            if is_debug(&job.target) || errors.iter().all(|error| error.location.is_some()) {
                return errors;
            }
            let program = self.lower_with(source, job, true).ok();
            program.and_then(|it| self.back_ends.generate(&it, job, true).err()).unwrap_or(errors)
        })
    }

    fn lower_with(&mut self, source: &Source, job: &Job, keep_lines: bool) -> Outcome<Rc<Program>> {
        let form = &self.back_ends.form(job, keep_lines)?;
        self.front_ends.lower(&Request { source, job, form, member: None })
    }
}

fn is_debug(target: &Target) -> bool {
    target.options().debug == Some(true)
}

impl ModuleInfo {
    /// Whether images for `target` hold the source's name or line numbers, so that they depend on
    /// [`Source::name`] and `first_line` as well as on the fingerprint.
    pub fn embeds_position(&self, target: &Target) -> bool {
        is_debug(target)
            || (self.has_assertions && back::traits(target.chip().backend()).prints_assertions)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Language, Toolkit};

    const SOURCE: &str = "gpu.module @m {
      gpu.func @fill(%x: memref<?xf32> {llvm.noalias}, %value: f32) kernel {
        %i = gpu.global_id x
        memref.store %value, %x[%i] : memref<?xf32>
        gpu.return
      }
    }";

    fn job(chip: &str) -> Job {
        Job {
            module: 0,
            joined: None,
            host_side: None,
            target: Target::new(chip.parse().unwrap(), Default::default()).unwrap(),
            root: "/nowhere".into(),
            host: "x86_64-unknown-linux-gnu".into(),
            cpu_interface: gpukernel_model::CPU_INTERFACE,
            emit: Default::default(),
            signatures_only: false,
            toolkit: Toolkit::default(),
        }
    }

    #[test]
    fn a_stored_program_gives_the_same_images_without_its_source() {
        let (name, path) = ("m.mlir".into(), "/nowhere/m.mlir".into());
        let source = Source { name, path, language: Language::Mlir, bytes: SOURCE.into() };
        for (chip, other) in [("sm_80", "cpu"), ("gfx942", "sm_80"), ("cpu", "gfx942")] {
            let mut first = Compiler::default();
            let stored = rmp_serde::to_vec_named(&*first.lower(&source, &job(chip)).unwrap());
            let program = rmp_serde::from_slice(&stored.unwrap()).unwrap();

            let mut second = Compiler::default();
            let whole = first.compile(&source, &job(chip)).unwrap();
            assert_eq!(whole.images.len(), 1);
            assert_eq!(second.generate(&program, &job(chip)).unwrap(), whole);
            let errors = second.generate(&program, &job(other)).unwrap_err();
            assert_eq!(errors[0].notes, ["its program was made for another target"]);
        }
    }
}
