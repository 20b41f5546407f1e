//! Makes a source of each file or crate that has kernels in Rust.

use std::collections::BTreeMap;

use gpukernel_build::shared::{cannot, digest, paths};
use gpukernel_compiler::rust::{Crates, Module};
use gpukernel_compiler::{Language, Source, Tool};
use gpukernel_model::{Diagnostic, Obstacle};

use super::diagnostics::anchored;
use super::{Goal, Session};
use crate::advice::advised;
use crate::bindings::InRust;
use crate::cache::Key;
use crate::failure::{Failure, Result};
use crate::pool::{Reply, Task, Work};
use crate::project::Project;
use crate::rust::{self, Build, Built, Inputs, Kernels, Place};

/// A project's modules in Rust.
#[derive(Default)]
pub(super) struct Modules {
    pub(super) sources: Vec<Source>,
    /// What the bindings need, by the name of the source.
    pub(super) declared: BTreeMap<String, InRust>,
    pub(super) inputs: Inputs,
}

impl Session<'_> {
    pub(super) fn rust_modules(
        &mut self,
        project: &Project,
        kernels: &Kernels,
        goal: &Goal,
    ) -> Result<Modules> {
        let Some(program) = self.files.tool(Tool::Rustc).map(std::path::Path::to_owned) else {
            let error = Diagnostic::error(
                "kernels in Rust need a compiler of their own, which is not installed",
            );
            return Err(advised(
                error.because(Obstacle::MissingTool(Tool::Rustc)),
                project.medium(),
                None,
            )
            .into());
        };
        let (rustc, workshop) =
            (rust::prepared(&program, self.shell)?, self.files.cache.workshop()?);
        let build = Build {
            kernels,
            rustc: &rustc,
            features: goal.rust_features.as_ref().or(goal.wanted.features.as_ref()),
            script_dir: goal.script_dir.as_deref(),
            workshop: &workshop.path,
            jobs: &self.jobs,
        };
        // What a failed build read is not known.
        let built =
            build.run(self.shell).inspect_err(|_| _ = self.inputs.insert(project.root.clone()))?;
        let Built { bitcode, units, inputs, was_fresh } = built;
        self.inputs.extend(inputs.watched.iter().cloned());
        let modules =
            units.iter().map(|(unit, path, _)| (unit.name.clone(), path.clone())).collect();
        let linked = self.link(
            project,
            Crates {
                rustc: program,
                bitcode,
                modules,
                keeps_variables: project.settings.has_debug(),
            },
        )?;
        if !was_fresh {
            workshop.close_and_trim();
        }

        let mut modules = Modules { inputs, ..Modules::default() };
        for ((unit, _, path), module) in units.into_iter().zip(linked) {
            let Some(Module { bytes, kernels }) = module else { continue };
            let name = match &unit.place {
                Place::Crate { key } if !modules.inputs.files.contains(&path) => key.clone(),
                Place::Crate { .. } | Place::File { .. } => paths::name_from(&project.root, &path),
            };
            modules.declared.insert(name.clone(), InRust { path: unit.host_path(), kernels });
            modules.sources.push(Source { name, path, language: Language::Rust, bytes });
        }
        if modules.sources.is_empty() && modules.inputs.origin.features.values().all(|&is_on| is_on)
        {
            let warning = Diagnostic::warning("`rust-sources` and `rust-crates` hold no kernel");
            let warning = warning.at(kernels.units[0].location.clone());
            self.shell
                .diagnostic(&warning.help("mark a function with `#[gpukernel_device::kernel]`"));
        }
        Ok(modules)
    }

    fn link(&mut self, project: &Project, crates: Crates) -> Result<Vec<Option<Module>>> {
        let mut digests = String::new();
        for path in &crates.bitcode {
            digests += &self.files.exact_digest(path).map_err(|cause| {
                cannot("read", path)(cause).help("run `cargo gpukernel cache clean`")
            })?;
        }
        let key = Key::new(
            "link",
            &[
                &digest::of_bytes(digests.as_bytes()),
                &format!("{:?}", (&crates.modules, crates.keeps_variables)),
            ],
        );
        if let Some(modules) = self.files.cache.get(&key) {
            return Ok(modules);
        }
        let object = format!("the Rust kernels of `{}`", project.title());
        let work = Work {
            task: Task::Link(crates),
            source: None,
            group: 0,
            cost: 1,
            verb: "linking",
            object,
        };
        let mut outcome = Err(Vec::new());
        let batch = self.batch("Linking", project.settings.limits);
        self.pool.run(vec![work], batch, self.shell, |done, _| {
            outcome = done.outcome;
            Vec::new()
        })?;
        match outcome {
            Ok(Reply::Linked(modules)) => {
                self.files.cache.put(&key, &modules);
                Ok(modules)
            }
            Ok(_) => unreachable!("linking is answered with modules"),
            Err(errors) => {
                let manifest = project.root.join("Cargo.toml");
                errors
                    .into_iter()
                    .for_each(|it| self.shell.diagnostic(&anchored(it, &manifest, &project.root)));
                Err(Failure::Reported)
            }
        }
    }
}
