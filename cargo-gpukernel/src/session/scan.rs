//! Reads a unit's sources, and has the cache or the workers list the modules in each.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::Arc;

use gpukernel_build::shared::{Fallible, cannot, digest, paths};
use gpukernel_compiler::{Language, ModuleInfo, Outcome, Source};
use gpukernel_model::{Diagnostic, Location};

use super::Session;
use super::diagnostics::anchored;
use crate::cache::Key;
use crate::failure::{Failure, Result};
use crate::plan::Found;
use crate::pool::{Batch, Reply, Task, Work};
use crate::unit::{self, Unit};

/// A unit's sources, as they were when they were read.
#[derive(Default)]
pub(super) struct Scanned {
    pub(super) sources: BTreeMap<String, Arc<Source>>,
    /// The digest of each source, and of each library that the settings or sources name.
    pub(super) inputs: BTreeMap<String, String>,
    pub(super) modules: Vec<Found>,
    has_failed: bool,
}

impl Scanned {
    /// Fails if a source could not be scanned, which `--keep-going` only puts off.
    pub(super) fn verdict(&self) -> Result<()> {
        if self.has_failed { Err(Failure::Reported) } else { Ok(()) }
    }
}

impl Session<'_> {
    pub(super) fn scan(&mut self, unit: &Unit) -> Result<Scanned> {
        self.inputs.extend(unit.searched.iter().chain(unit.sources.values()).cloned());
        let mut libraries: BTreeSet<_> = unit.settings.libraries().cloned().collect();
        let real = |name: &String| unit.root.join(name).canonicalize().ok();
        let linked: BTreeSet<_> = libraries.iter().filter_map(real).collect();

        let mut scanned = Scanned::default();
        let mut outcomes = BTreeMap::new();
        for (name, path) in &unit.sources {
            if !linked.is_empty() && real(name).is_some_and(|path| linked.contains(&path)) {
                libraries.insert(name.clone());
                continue;
            }
            match read(name, path, unit) {
                Ok(source) => {
                    scanned.inputs.insert(name.clone(), digest::of_input(&source.bytes));
                    scanned.sources.insert(name.clone(), source.into());
                }
                Err(error) => _ = outcomes.insert(name.clone(), Err(vec![*error])),
            }
        }
        outcomes.extend(self.list_modules(unit, &scanned)?);

        // Only now is it known which files the sources' own target attributes link.
        let written = outcomes.values().flatten().flatten().flat_map(|module| &module.targets);
        let links = written.flat_map(|target| &target.options.link);
        libraries.extend(links.map(|path| paths::name_from(&unit.root, path.as_ref())));
        outcomes.retain(|name, _| !libraries.contains(name));
        for name in libraries {
            // One that cannot be read is an error of the jobs that link it, if there are any.
            let path = unit.root.join(&name);
            scanned.inputs.extend(self.files.digest(&path).ok().map(|digest| (name, digest)));
            self.inputs.extend(path.exists().then_some(path));
        }

        for (name, outcome) in outcomes {
            let path = &unit.sources[&name];
            match outcome {
                Ok(modules) => {
                    if modules.is_empty() {
                        let warning = Diagnostic::warning(format!("`{name}` holds no module"));
                        self.shell.diagnostic(&warning.help("remove it, or list it in `exclude`"));
                    }
                    scanned
                        .modules
                        .extend(modules.into_iter().map(|info| found(&name, path, info)));
                }
                Err(errors) => {
                    scanned.has_failed = true;
                    errors
                        .into_iter()
                        .for_each(|e| self.shell.diagnostic(&anchored(e, path, &unit.root)));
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
        unit: &Unit,
        scanned: &Scanned,
    ) -> Result<BTreeMap<String, Outcome<Vec<ModuleInfo>>>> {
        let limits = unit.settings.limits;
        let depth = limits.nesting_depth.to_string();
        let mut outcomes = BTreeMap::new();
        let (mut work, mut pending) = (Vec::new(), Vec::new());
        for (name, source) in &scanned.sources {
            let key = Key::new("scan", &[name, &scanned.inputs[name], &depth]);
            let comment: &[u8] = if source.language == Language::LlvmIr { b";" } else { b"//" };
            if let Some(modules) = self.files.cache.get(&key) {
                outcomes.insert(name.clone(), Ok(modules));
            } else if let Some(error) =
                limits.check_nesting(&source.bytes, comment).filter(|_| !source.language.is_cpp())
            {
                outcomes.insert(name.clone(), Err(vec![error]));
            } else {
                work.push(Work {
                    task: Task::Scan,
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
        self.pool.run(&work, batch, self.shell, |done, _| {
            let (name, key) = pending[done.index];
            let outcome = done.outcome.map(|reply| match reply {
                Reply::Scanned(modules) => modules,
                _ => unreachable!("a scan is answered with modules"),
            });
            outcome.iter().for_each(|modules| cache.put(&key, modules));
            outcomes.insert(name.clone(), outcome);
        })?;
        Ok(outcomes)
    }
}

fn read(name: &str, path: &Path, unit: &Unit) -> Fallible<Source> {
    let file = fs::metadata(path).map_err(cannot("read", name.as_ref()))?;
    let Some(language) = Language::of(path).filter(|_| file.is_file()) else {
        let help = format!("sources are files that end in .{}", unit::extensions().join(", ."));
        return Err(Diagnostic::error(format!("`{name}` is no source")).help(help).into());
    };
    if let Some(error) = unit.settings.limits.check_size(name, file.len()) {
        return Err(error.into());
    }
    let bytes = fs::read(path).map_err(cannot("read", name.as_ref()))?;
    // The name goes into line tables, and strings in PTX have no escapes.
    let name = name.replace(|c: char| c.is_control() || c == '"' || c == '\\', "_");
    Ok(Source { name, path: path.to_owned(), language, bytes })
}

fn found(name: &str, path: &Path, info: ModuleInfo) -> Found {
    let own = info.location.as_ref().filter(|location| location.file.is_none());
    let (line, column) = own.map_or((0, 0), |location| (location.line, location.column));
    let location = Location { file: Some(path.to_string_lossy().into()), line, column };
    Found { source: name.to_owned(), info, location }
}
