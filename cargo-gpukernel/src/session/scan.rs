//! Reads a project's sources, and has the cache or the workers list the modules in each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use gpukernel_build::shared::{Fallible, cannot, digest, paths};
use gpukernel_compiler::{Language, ModuleInfo, Outcome, Source};
use gpukernel_model::{Diagnostic, Location};

use super::diagnostics::anchored;
use super::{Goal, Session, rust};
use crate::advice::advised;
use crate::cache::Key;
use crate::failure::{Failure, Result};
use crate::plan::Found;
use crate::pool::{Batch, Reply, Task, Work};
use crate::project::{self, Project};

/// A project's sources, as they were when they were read.
#[derive(Default)]
pub(super) struct Scanned {
    pub(super) sources: BTreeMap<String, Arc<Source>>,
    /// The digest of each source, and of each library that the settings or sources name.
    pub(super) inputs: BTreeMap<String, String>,
    pub(super) modules: Vec<Found>,
    /// Its Rust modules, whose sources are among the others.
    pub(super) rust: Option<rust::Modules>,
    has_failed: bool,
}

impl Scanned {
    /// Fails if a source could not be scanned, which `--keep-going` only puts off.
    pub(super) fn verdict(&self) -> Result<()> {
        if self.has_failed { Err(Failure::Reported) } else { Ok(()) }
    }
}

impl Session<'_> {
    pub(super) fn scan(&mut self, project: &Project, goal: &Goal) -> Result<Scanned> {
        self.inputs.extend(project.searched.iter().chain(project.sources.values()).cloned());
        self.absent.extend(project.absent.clone());
        let mut libraries: BTreeSet<_> = project.settings.libraries().cloned().collect();
        let real = |name: &String| project.root.join(name).canonicalize().ok();
        let linked: BTreeSet<_> = libraries.iter().filter_map(real).collect();

        let mut scanned = Scanned::default();
        let mut outcomes = BTreeMap::new();
        for (name, path) in &project.sources {
            if !linked.is_empty() && real(name).is_some_and(|path| linked.contains(&path)) {
                libraries.insert(name.clone());
                continue;
            }
            match read(name, path, project) {
                Ok(source) => {
                    scanned.inputs.insert(name.clone(), digest::of_input(&source.bytes));
                    scanned.sources.insert(name.clone(), source.into());
                }
                Err(error) => _ = outcomes.insert(name.clone(), Err(vec![*error])),
            }
        }
        if let Some(kernels) = &project.rust {
            match self.rust_modules(project, kernels, goal) {
                Ok(mut modules) => {
                    scanned
                        .sources
                        .extend(modules.sources.drain(..).map(|it| (it.name.clone(), it.into())));
                    scanned.rust = Some(modules);
                }
                Err(Failure::Reported) if self.keep_going => scanned.has_failed = true,
                Err(failure) => return Err(failure),
            }
        }
        outcomes.extend(self.list_modules(project, &scanned)?);

        // Only now is it known which files the sources' own target attributes link.
        let written = outcomes.values().flatten().flatten().flat_map(|module| &module.targets);
        let links = written.flat_map(|target| &target.options.link);
        libraries.extend(links.map(|path| paths::name_from(&project.root, path.as_ref())));
        outcomes.retain(|name, _| !libraries.contains(name));
        for name in libraries {
            // One that cannot be read is an error of the jobs that link it, if there are any.
            let path = project.root.join(&name);
            scanned.inputs.extend(self.files.digest(&path).ok().map(|digest| (name, digest)));
            self.inputs.extend(path.exists().then_some(path));
        }

        for (name, outcome) in outcomes {
            let path = project.sources.get(&name).unwrap_or_else(|| &scanned.sources[&name].path);
            match outcome {
                Ok(modules) => {
                    if modules.is_empty() {
                        let warning = Diagnostic::warning(format!("`{name}` holds no module"));
                        self.shell.diagnostic(&warning.help("remove it, or list it in `exclude`"));
                    }
                    scanned.modules.extend(
                        modules
                            .into_iter()
                            .map(|info| found(&name, path, scanned.sources[&name].language, info)),
                    );
                }
                Err(errors) => {
                    scanned.has_failed = true;
                    errors
                        .into_iter()
                        .map(|error| advised(error, project.medium(), None))
                        .for_each(|e| self.shell.diagnostic(&anchored(e, path, &project.root)));
                }
            }
        }
        if !self.keep_going {
            scanned.verdict()?;
        }
        Ok(scanned)
    }

    fn list_modules(
        &mut self,
        project: &Project,
        scanned: &Scanned,
    ) -> Result<BTreeMap<String, Outcome<Vec<ModuleInfo>>>> {
        let limits = project.settings.limits;
        let depth = limits.nesting_depth.to_string();
        let mut outcomes = BTreeMap::new();
        let (mut work, mut pending) = (Vec::new(), Vec::new());
        for (name, source) in &scanned.sources {
            let digest = scanned
                .inputs
                .get(name)
                .cloned()
                .unwrap_or_else(|| digest::of_bytes(&source.bytes));
            let key = Key::new("scan", &[name, &digest, &depth]);
            if let Some(modules) = self.files.cache.get(&key) {
                outcomes.insert(name.clone(), Ok(modules));
            } else {
                work.push(Work {
                    task: Task::Scan { max_depth: limits.nesting_depth },
                    source: Some(Arc::clone(source)),
                    group: work.len(),
                    cost: source.bytes.len() as u64,
                    verb: "reading",
                    object: format!("`{name}`"),
                });
                pending.push((name, key));
            }
        }
        // Scans are quick, and a file that fails may yet turn out to be a library.
        let batch = Batch { keep_going: true, ..self.batch("Scanning", limits) };
        let cache = &self.files.cache;
        self.pool.run(work, batch, self.shell, |done, _| {
            let (name, key) = pending[done.index];
            let outcome = done.outcome.map(|reply| match reply {
                Reply::Scanned(modules) => modules,
                _ => unreachable!("a scan is answered with modules"),
            });
            outcome.iter().for_each(|modules| cache.put(&key, modules));
            outcomes.insert(name.clone(), outcome);
            Vec::new()
        })?;
        Ok(outcomes)
    }
}

fn read(name: &str, path: &Path, project: &Project) -> Fallible<Source> {
    let file = fs::metadata(path).map_err(cannot("read", name.as_ref()))?;
    let Some(language) = Language::of(path).filter(|_| file.is_file()) else {
        let help = format!("sources are files that end in .{}", project::extensions().join(", ."));
        return Err(Diagnostic::error(format!("`{name}` is no source")).help(help).into());
    };
    if let Some(error) = project.settings.limits.check_size(name, file.len()) {
        return Err(error.into());
    }
    let bytes = fs::read(path).map_err(cannot("read", name.as_ref()))?;
    // The name goes into line tables, and strings in PTX have no escapes.
    let name = name.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_");
    Ok(Source { name, path: path.to_owned(), language, bytes })
}

fn found(name: &str, path: &Path, language: Language, info: ModuleInfo) -> Found {
    let own = info.location.as_ref().filter(|location| location.file.is_none());
    let (line, column) = own.map_or((0, 0), |location| (location.line, location.column));
    let location = Location { file: Some(path.to_string_lossy().into()), line, column };
    Found { source: name.to_owned(), language, info, location, aliases: Vec::new(), joined: None }
}
