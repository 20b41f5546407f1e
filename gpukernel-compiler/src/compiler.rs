//! The two halves of a job: source to program, and program to images.

use std::rc::Rc;

use gpukernel_model::{Diagnostic, Target};

use crate::back::{self, BackEnds};
use crate::front::{FrontEnds, Request};
use crate::{Compiled, Job, ModuleInfo, Outcome, Outline, Part, Program, Source, Started};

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

    /// The second half, for a program that this build of the compiler made for `job`: its images,
    /// or its parts if it is large.
    pub fn generate(&mut self, program: &Program, job: &Job) -> Outcome<Started> {
        self.back_ends.generate(program, job, is_debug(&job.target))
    }

    /// Both halves, with errors at their lines. Jobs are fastest in the order of their source,
    /// module and back end.
    pub fn start(&mut self, source: &Source, job: &Job) -> Outcome<Started> {
        let program = self.lower(source, job)?;
        self.generate(&program, job).map_err(|errors| {
            let are_placed = is_debug(&job.target) || errors.iter().all(|it| it.location.is_some());
            if are_placed { errors } else { self.place(source, job, errors) }
        })
    }

    /// Compiles one part. `job` is [that for parts](Job::for_parts), and errors have no place.
    pub fn compile_part(&mut self, part: &Part, job: &Job) -> Outcome<Compiled> {
        self.back_ends.generate_part(part, job).map_err(unplaced)
    }

    /// Makes the images of what each part gave. Errors have no place.
    pub fn join(
        &mut self,
        outline: &Outline,
        pieces: Vec<Compiled>,
        job: &Job,
    ) -> Outcome<Compiled> {
        self.back_ends.join(outline, pieces, job).map_err(unplaced)
    }

    /// A job's `errors` at their lines. It compiles the whole module again with line tables, which
    /// cost time and so are made only once there is an error to place.
    pub fn place(
        &mut self,
        source: &Source,
        job: &Job,
        errors: Vec<Diagnostic>,
    ) -> Vec<Diagnostic> {
        let program = self.lower_with(source, job, true).ok();
        program.and_then(|it| self.back_ends.generate(&it, job, true).err()).unwrap_or(errors)
    }

    fn lower_with(&mut self, source: &Source, job: &Job, keep_lines: bool) -> Outcome<Rc<Program>> {
        let form = &self.back_ends.form(job, keep_lines)?;
        self.front_ends.lower(&Request { source, job, form, member: None })
    }
}

/// A part's lines are not the source's.
fn unplaced(errors: Vec<Diagnostic>) -> Vec<Diagnostic> {
    errors.into_iter().map(|error| Diagnostic { location: None, ..error }).collect()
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
            keep: "/nowhere".into(),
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
            let results = [first.start(&source, &job(chip)), second.generate(&program, &job(chip))];
            let [Ok(Started::Done(whole)), Ok(Started::Done(again))] = results else {
                panic!("{results:?}");
            };
            assert_eq!(whole.images.len(), 1);
            assert_eq!(again, whole);
            let errors = second.generate(&program, &job(other)).unwrap_err();
            assert_eq!(errors[0].notes, ["its program was made for another target"]);
        }
    }
}
