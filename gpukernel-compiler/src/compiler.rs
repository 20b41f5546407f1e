//! The way through: front end, then back end.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use gpukernel_model::{Chip, Target};

use crate::back::{self, Libraries};
use crate::front::{FrontEnds, Request};
use crate::llvm::Machine;
use crate::{Compiled, Job, ModuleInfo, Outcome, Source};

/// Scans and compiles sources, keeping between calls what later ones can use again.
#[derive(Default)]
pub struct Compiler {
    front_ends: FrontEnds,
    libraries: Libraries,
    /// By target and host. AMD's register tables take a tenth of a small job to set up.
    machines: HashMap<(Target, String), Machine>,
}

impl Compiler {
    /// Lists the modules of `source`.
    pub fn scan(&mut self, source: &Source) -> Outcome<Vec<ModuleInfo>> {
        self.front_ends.of(source.language).scan(source)
    }

    /// Compiles one module of `source` for one target. Jobs are fastest in the order of their
    /// source, module and back end.
    pub fn compile(&mut self, source: &Source, job: &Job) -> Outcome<Compiled> {
        // NVIDIA's machine numbers the calls that it has seen, and the numbers reach the PTX.
        self.machines.retain(|(target, _), _| !matches!(target.chip(), Chip::Nvidia(_)));
        let machine = match self.machines.entry((job.target.clone(), job.host.clone())) {
            Entry::Occupied(known) => &*known.into_mut(),
            Entry::Vacant(new) => new.insert(Machine::new(&job.target, &job.host, None)?),
        };
        let mut attempt = |keep_lines: bool| {
            // The cpu names lines when a kernel fails, whether or not they stay in the image.
            let lines = keep_lines || job.target.chip() == Chip::Cpu;
            let request = Request { source, job, data_layout: &machine.data_layout(), lines };
            let program = self.front_ends.of(source.language).lower(&request)?;
            Outcome::Ok(back::compile(
                source,
                &program,
                job,
                machine,
                &mut self.libraries,
                keep_lines,
            ))
        };

        let debug = job.target.options().debug == Some(true);
        attempt(debug)?.map_err(|errors| {
            // Line tables cost time, so they are made only once there is an error to place.
            let is_placed = debug || errors.iter().all(|error| error.location.is_some());
            let placed = (!is_placed).then(|| attempt(true).ok()?.err()).flatten();
            placed.unwrap_or(errors)
        })
    }
}
