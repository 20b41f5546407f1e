//! Turns a plan into jobs, and gets each one's result from a cache or a worker.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use gpukernel_build::shared::Fallible;
use gpukernel_compiler::{Compiled, Header, Job, Outcome, Source};
use gpukernel_model::{Chip, Diagnostic};

use super::scan::Scanned;
use super::{Files, Goal, Session, anchored};
use crate::cache::{History, Ingredients, Miss, Needs, Record, Stored, Tier};
use crate::failure::{Failure, Result};
use crate::plan::{Found, Plan, PlannedTarget};
use crate::pool::{Reply, Task, Work};
use crate::shell::{Message, Shell, Subject, counted};
use crate::unit::Unit;

/// About how many microseconds a job takes for each byte of its module, until it has been timed.
const MICROS_PER_BYTE: u64 = 10;

/// One module for one target.
pub(super) struct PlannedJob<'a> {
    /// What it is called in messages, histories and partitions: "`blas` for sm_80".
    pub(super) name: String,
    /// Its module's place in the plan.
    pub(super) module: usize,
    pub(super) found: &'a Found,
    pub(super) planned: &'a PlannedTarget,
    source: Arc<Source>,
    job: Job,
    ingredients: Ingredients,
    estimated_micros: u64,
}

impl PlannedJob<'_> {
    pub(super) fn chip(&self) -> Chip {
        self.job.target.chip()
    }

    pub(super) fn host(&self) -> Option<&str> {
        (self.chip() == Chip::Cpu).then_some(&self.job.host)
    }

    fn work(&self, history: &History) -> Work {
        Work {
            task: Task::Compile(self.job.clone().into()),
            source: Some(Arc::clone(&self.source)),
            group: self.module,
            cost: history
                .get(&self.name)
                .and_then(|last| last.micros)
                .unwrap_or(self.estimated_micros),
            verb: "compiling",
            object: self.name.clone(),
        }
    }

    /// Counts the job, and tells those who asked where its result came from.
    fn announce(&self, unit: &Unit, cached: bool, why: &str, shell: &mut Shell) {
        let tally = shell.tally_mut();
        *(if cached { &mut tally.cached } else { &mut tally.compiled }) += 1;
        shell.detail(
            if cached { "Fresh" } else { "Compiled" },
            format_args!("{}: {why}", self.name),
        );
        let (package, module) = (unit.package.as_deref(), &self.found.info.name);
        shell.message(&Message::Job {
            package,
            module,
            chip: self.chip(),
            host: self.host(),
            cached,
            why,
        });
    }
}

/// A job and its result.
pub(super) type Built<'a> = (PlannedJob<'a>, Compiled);

impl Session<'_> {
    pub(super) fn jobs<'a>(
        &self,
        unit: &Unit,
        goal: &Goal,
        scanned: &Scanned,
        plan: &'a Plan,
    ) -> Result<Vec<PlannedJob<'a>>> {
        let mut jobs = Vec::new();
        let mut siblings = std::collections::BTreeMap::<_, u64>::new();
        plan.coverage
            .modules
            .iter()
            .for_each(|module| *siblings.entry(&module.source).or_default() += 1);
        for (place, module) in plan.modules.iter().enumerate() {
            let found = &module.found;
            let source = &scanned.sources[&found.source];
            for planned in &module.targets {
                let chip = planned.target.chip();
                let no_host = [String::new()];
                for host in if chip == Chip::Cpu { &*goal.wanted.hosts } else { &no_host } {
                    let job = Job {
                        module: found.info.index,
                        target: planned.target.clone(),
                        root: unit.root.clone(),
                        host: host.clone(),
                        emit: goal.emit.clone(),
                        toolkit: self.files.toolkit.clone(),
                    };
                    let libraries = self.files.libraries(planned, &unit.root)?;
                    let on_host =
                        if chip == Chip::Cpu { format!(" on {host}") } else { String::new() };
                    jobs.push(PlannedJob {
                        name: format!("`{}` for {chip}{on_host}", found.info.name),
                        module: place,
                        found,
                        planned,
                        ingredients: Ingredients::of_job(source, &found.info, &job, &libraries),
                        estimated_micros: MICROS_PER_BYTE * source.bytes.len() as u64
                            / siblings[&found.source],
                        source: Arc::clone(source),
                        job,
                    });
                }
            }
        }
        Ok(jobs)
    }

    /// The results of `jobs`, in their order. With `share_hits`, what only the local cache has goes
    /// to the remote one too.
    pub(super) fn compile<'a>(
        &mut self,
        unit: &Unit,
        jobs: Vec<PlannedJob<'a>>,
        share_hits: bool,
    ) -> Result<Vec<Built<'a>>> {
        let batch = self.batch("Building", unit.settings.limits);
        let Self { shell, pool, files, inputs, .. } = self;
        let cache = &files.cache;
        let resolve = |needs: &Needs| files.resolve(needs, &unit.root);
        let mut history = History::load(cache, &unit.root);
        let record = |job: &PlannedJob<'_>, compiled: &Compiled, micros| {
            let needs = Needs::of(compiled);
            let needed = resolve(&needs).unwrap_or_default();
            Record { ingredients: job.ingredients.clone(), needs, needed, micros }
        };

        let keys: Vec<_> = jobs.iter().map(|job| job.ingredients.key()).collect();
        let mut outcomes: Vec<Option<Outcome<Compiled>>> = vec![None; jobs.len()];
        let mut misses = Vec::new();
        for (index, answer) in cache.find(&keys, &resolve).into_iter().enumerate() {
            let job = &jobs[index];
            match answer {
                Ok((stored, tier)) => {
                    if share_hits && tier == Tier::Local {
                        cache.store(Tier::Remote, &keys[index], &stored, &resolve);
                    }
                    let Stored { mut compiled, first_line } = stored;
                    compiled.shift_lines(
                        job.found.info.first_line.wrapping_sub(first_line).cast_signed(),
                    );
                    let why =
                        if tier == Tier::Local { "in the cache" } else { "in the remote cache" };
                    job.announce(unit, true, why, shell);
                    history.note(&job.name, record(job, &compiled, None));
                    outcomes[index] = Some(Ok(compiled));
                }
                Err(miss) => misses.push((index, files.explain(miss, job, &history, &unit.root))),
            }
        }

        // A worker lowers a module once for the chips of one back end that come in a row.
        misses.sort_by_key(|&(index, _)| (jobs[index].module, jobs[index].chip().backend()));
        let work: Vec<_> = misses.iter().map(|&(index, _)| jobs[index].work(&history)).collect();
        if !work.is_empty() {
            shell.status(
                "Compiling",
                format_args!("{} ({})", unit.title(), counted(work.len(), "job")),
            );
        }
        let start = SystemTime::now();
        pool.run(&work, batch, shell, |done, shell| {
            let (index, why) = &misses[done.index];
            let job = &jobs[*index];
            outcomes[*index] = Some(done.outcome.map(|reply| {
                let Reply::Compiled(compiled) = reply else {
                    unreachable!("a job is answered with images")
                };
                job.announce(unit, false, why, shell);
                let stored = Stored { compiled: *compiled, first_line: job.found.info.first_line };
                if cache.is_enabled()
                    && files.is_unchanged(job, &unit.root)
                    && !files.has_newer_header(&stored.compiled, &unit.root, start)
                {
                    for tier in [Tier::Local, Tier::Remote] {
                        cache.store(tier, &keys[*index], &stored, &resolve);
                    }
                    let micros = done.took.as_micros().try_into().ok();
                    history.note(&job.name, record(job, &stored.compiled, micros));
                }
                stored.compiled
            }));
        })?;
        history.save(cache);

        for needs in outcomes.iter().flatten().flatten().map(Needs::of) {
            inputs.extend(needs.tools.iter().filter_map(|&tool| files.tool(tool)).map(Into::into));
            let headers = needs.headers.iter().filter_map(|it| it.path(&unit.root, &files.toolkit));
            // Cargo would run a script for ever that has it watch a file which is not there.
            let watched = |path: PathBuf| {
                path.ancestors()
                    .take(2)
                    .find(|it| it.exists() && *it != unit.root)
                    .map(Path::to_owned)
            };
            inputs.extend(headers.filter_map(watched));
        }
        show_diagnostics(&jobs, &outcomes, &unit.root, shell);
        let built =
            jobs.into_iter().zip(outcomes).map(|(job, outcome)| Some((job, outcome?.ok()?)));
        built.collect::<Option<_>>().ok_or(Failure::Reported)
    }
}

impl Files {
    /// The digests of the libraries that a target links.
    fn libraries(&self, planned: &PlannedTarget, root: &Path) -> Fallible<Vec<String>> {
        let digests = planned.target.options().link.iter().map(|name| {
            self.digest(&root.join(name)).map_err(|cause| {
                Diagnostic::error(format!("cannot read the library `{name}`: {cause}"))
                    .at(planned.layer.places.get("link").or(planned.location.as_ref()).cloned())
                    .note(format!("looked for `{}`", root.join(name).display()))
                    .help("paths in `link` start from the manifest that names them")
                    .into()
            })
        });
        digests.collect()
    }

    /// Whether a job's libraries are still those in its key. The worker read them for itself.
    fn is_unchanged(&self, job: &PlannedJob<'_>, root: &Path) -> bool {
        self.libraries(job.planned, root).is_ok_and(|libraries| {
            Ingredients::of_job(&job.source, &job.found.info, &job.job, &libraries)
                == job.ingredients
        })
    }

    /// Whether one of the package's headers was written after `start`, when a worker may have read
    /// it already.
    fn has_newer_header(&self, compiled: &Compiled, root: &Path, start: SystemTime) -> bool {
        let own = compiled.headers.iter().filter(|header| matches!(header, Header::Own(_)));
        let mut written = own.filter_map(|header| {
            header.path(root, &self.toolkit)?.metadata().ok()?.modified().ok()
        });
        written.any(|time| (start..=SystemTime::now()).contains(&time))
    }

    fn resolve(&self, needs: &Needs, root: &Path) -> Option<Ingredients> {
        let tools = needs
            .tools
            .iter()
            .map(|&tool| Some((tool.to_string(), self.digest(self.tool(tool)?).ok()?)));
        let headers = needs.headers.iter().map(|header| {
            let path = header.path(root, &self.toolkit)?;
            let state = match header {
                Header::Absent(_) => path.is_file().to_string(),
                _ => self.digest(&path).ok()?,
            };
            Some((header.to_string(), state))
        });
        tools.chain(headers).collect::<Option<_>>().map(Ingredients)
    }

    /// Why a job must be compiled.
    fn explain(&self, miss: Miss, job: &PlannedJob<'_>, history: &History, root: &Path) -> String {
        let last = match (miss, history.get(&job.name)) {
            _ if !self.cache.is_enabled() => return "the cache is off".to_owned(),
            (Miss::Damaged, _) => return "its cache entry was damaged".to_owned(),
            (Miss::Absent, None) => return "it is new".to_owned(),
            (Miss::Absent, Some(last)) => last,
        };
        let needed = self.resolve(&last.needs, root).unwrap_or_default();
        let changed = job
            .ingredients
            .changed_since(&last.ingredients)
            .chain(needed.changed_since(&last.needed));
        match &*changed.collect::<Vec<_>>() {
            [] => "its cache entry was dropped".to_owned(),
            names => format!("{} changed", names.join(" and ")),
        }
    }
}

/// Shows the jobs' warnings and errors in the order of the plan, each once for all its chips.
fn show_diagnostics(
    jobs: &[PlannedJob<'_>],
    outcomes: &[Option<Outcome<Compiled>>],
    root: &Path,
    shell: &Shell,
) {
    let finished: Vec<_> =
        jobs.iter().zip(outcomes).filter_map(|(job, it)| Some((job, it.as_ref()?))).collect();
    for module in finished.chunk_by(|(a, _), (b, _)| a.module == b.module) {
        let mut distinct: Vec<(&Diagnostic, Vec<Chip>)> = Vec::new();
        for (job, outcome) in module {
            for diagnostic in
                outcome.as_ref().map_or_else(|errors| errors, |compiled| &compiled.warnings)
            {
                match distinct.iter_mut().find(|(known, _)| *known == diagnostic) {
                    Some((_, chips)) if chips.contains(&job.chip()) => {}
                    Some((_, chips)) => chips.push(job.chip()),
                    None => distinct.push((diagnostic, vec![job.chip()])),
                }
            }
        }
        let PlannedJob { found, source, .. } = module[0].0;
        for (diagnostic, chips) in distinct {
            let mut diagnostic = diagnostic.clone();
            diagnostic.location.get_or_insert_with(|| found.location.clone());
            let subject = Subject { module: &found.info.name, chips: &chips };
            shell.diagnostic_of(&anchored(diagnostic, &source.path, root), Some(subject));
        }
    }
}
