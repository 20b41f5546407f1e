//! Turns a plan into jobs, and gets each one's result from a cache or a worker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::SystemTime;

use gpukernel_compiler::{Compiled, Job, Outcome, Source};
use gpukernel_model::{CPU_INTERFACE, Chip};

use super::files::Files;
use super::parts::{Finished, Progress, Step};
use super::scan::Scanned;
use super::{Goal, Session, diagnostics};
use crate::cache::{History, Ingredients, Miss, Needs, Record, Stored, Tier};
use crate::failure::{Failure, Result};
use crate::job_id::{JobId, Purpose};
use crate::plan::{Found, Plan, PlannedTarget};
use crate::pool::{Batch, Task, Work};
use crate::project::Project;
use crate::shell::{Message, Shell, counted};

/// About how many microseconds a job takes for each byte of its module, until it has been timed.
const MICROS_PER_BYTE: u64 = 10;

/// One module for one target.
pub(super) struct PlannedJob<'a> {
    pub(super) id: JobId,
    /// Its module's place in the plan.
    pub(super) module: usize,
    pub(super) found: &'a Found,
    pub(super) planned: &'a PlannedTarget,
    pub(super) source: Arc<Source>,
    pub(super) job: Job,
    /// The digests of those that it links.
    pub(super) libraries: Vec<String>,
    ingredients: Ingredients,
    estimated_micros: u64,
}

impl PlannedJob<'_> {
    pub(super) fn chip(&self) -> Chip {
        self.id.chip
    }

    pub(super) fn host(&self) -> Option<&str> {
        self.id.host.as_deref()
    }

    fn work(&self, history: &History) -> Work {
        Work {
            task: Task::Start(self.job.clone().into()),
            source: Some(Arc::clone(&self.source)),
            group: self.module,
            cost: history
                .get(&self.id)
                .and_then(|last| last.micros)
                .unwrap_or(self.estimated_micros),
            verb: "compiling",
            object: self.id.to_string(),
        }
    }

    /// Whether its libraries are still those in its key. The worker read them for itself.
    fn has_same_libraries(&self, files: &Files) -> bool {
        files.libraries(self.planned, &self.job.root).is_ok_and(|it| it == self.libraries)
    }

    /// Whether what a worker has made since `start` may go into a cache.
    pub(super) fn may_store(&self, compiled: &Compiled, files: &Files, start: SystemTime) -> bool {
        files.cache.is_enabled()
            && self.has_same_libraries(files)
            && !files.changed_since(start, &Needs::of(compiled), &self.job.root)
    }

    /// Why it must be compiled.
    fn explain(&self, miss: Miss, history: &History, files: &Files) -> String {
        let last = match (miss, history.get(&self.id)) {
            _ if !files.cache.is_enabled() => return "the cache is off".to_owned(),
            (Miss::Damaged, _) => return "its cache entry was damaged".to_owned(),
            (Miss::Absent, None) => return "it is new".to_owned(),
            (Miss::Absent, Some(last)) => last,
        };
        let needed = files.resolve(&last.needs, &self.job.root);
        let known = self.ingredients.changed_since(&last.ingredients);
        let of_needs = needed.iter().flat_map(|needed| needed.changed_since(&last.needed));
        match &*known.chain(of_needs).collect::<Vec<_>>() {
            [] if needed.is_none() => "a header or tool that it used is gone".to_owned(),
            [] => "its cache entry was dropped".to_owned(),
            names => format!("{} changed", names.join(" and ")),
        }
    }

    /// Counts the job, and tells those who asked where its result came from.
    fn announce(
        &self,
        project: &Project,
        cached: bool,
        why: &str,
        kernels: [usize; 2],
        shell: &mut Shell,
    ) {
        if self.job.signatures_only {
            return;
        }
        let tally = shell.tally_mut();
        *(if cached { &mut tally.cached } else { &mut tally.compiled }) += 1;
        let [kernels, kernels_compiled] = kernels;
        let (verb, share) = match cached {
            true => ("Fresh", String::new()),
            false if kernels_compiled == kernels => ("Compiled", String::new()),
            false => ("Compiled", format!(" ({kernels_compiled} of {kernels} kernels compiled)")),
        };
        shell.detail(verb, format_args!("{}: {why}{share}", self.id));
        let (package, module) = (project.package.as_deref(), &self.found.info.name);
        shell.message(&Message::Job {
            package,
            module,
            chip: self.chip(),
            host: self.host(),
            cached,
            why,
            kernels,
            kernels_compiled,
        });
    }
}

/// A job and its result.
pub(super) type Built<'a> = (PlannedJob<'a>, Compiled);

impl Session<'_> {
    pub(super) fn jobs<'a>(
        &self,
        project: &Project,
        goal: &Goal,
        scanned: &Scanned,
        plan: &'a Plan,
        purpose: Purpose,
    ) -> Result<Vec<PlannedJob<'a>>> {
        let signatures_only = purpose == Purpose::Signatures;
        let has_headers = scanned.sources.values().any(|it| it.language.has_includes());
        let keep = if has_headers { self.files.cache.headers() } else { Default::default() };
        let mut jobs = Vec::new();
        let mut siblings = BTreeMap::<_, u64>::new();
        plan.coverage
            .modules
            .iter()
            .for_each(|module| *siblings.entry(&module.source).or_default() += 1);
        for (place, module) in plan.modules.iter().enumerate() {
            let found = &module.found;
            let source = &scanned.sources[&found.source];
            let targets =
                if signatures_only { module.absent_target.as_slice() } else { &module.targets };
            let of_devices = targets.iter().map(|it| (it, None));
            let of_host = module
                .host
                .iter()
                .filter(|_| !signatures_only)
                .map(|it| (&it.planned, Some(&it.side)));
            for (planned, host_side) in of_devices.chain(of_host) {
                let (chip, purpose) =
                    (planned.target.chip(), host_side.map_or(purpose, |_| Purpose::HostCode));
                let hosts = match (host_side, &goal.host_code_hosts) {
                    (None, _) if chip.backend().is_gpu() => vec![None],
                    (Some(_), Some(hosts)) => hosts.iter().cloned().map(Some).collect(),
                    _ => goal.wanted.hosts.iter().cloned().map(Some).collect(),
                };
                for host in hosts {
                    let with_source =
                        |it: &Found| (Source::clone(&scanned.sources[&it.source]), it.info.index);
                    let job = Job {
                        module: found.info.index,
                        joined: found
                            .joined
                            .as_ref()
                            .map(|all| all.iter().map(with_source).collect()),
                        host_side: host_side.cloned(),
                        target: planned.target.clone(),
                        root: project.root.clone(),
                        host: host.clone().unwrap_or_default(),
                        cpu_interface: goal.cpu_interface.unwrap_or(CPU_INTERFACE),
                        emit: if signatures_only { BTreeSet::new() } else { goal.emit.clone() },
                        signatures_only,
                        toolkit: self.files.toolkit.clone(),
                        keep: keep.clone(),
                    };
                    let libraries = self.files.libraries(planned, &project.root)?;
                    jobs.push(PlannedJob {
                        id: JobId { module: found.info.name.clone(), chip, host, purpose },
                        module: place,
                        found,
                        planned,
                        ingredients: Ingredients::of_job(source, &found.info, &job, &libraries),
                        estimated_micros: MICROS_PER_BYTE * source.bytes.len() as u64
                            / siblings[&found.source],
                        source: Arc::clone(source),
                        job,
                        libraries,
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
        project: &Project,
        jobs: Vec<PlannedJob<'a>>,
        share_hits: bool,
    ) -> Result<Vec<Built<'a>>> {
        let batch = self.batch("Building", project.settings.limits);
        let outcomes = self.run(project, &jobs, batch, share_hits)?;
        diagnostics::show(&jobs, &outcomes, project, self.shell);
        let built =
            jobs.into_iter().zip(outcomes).map(|(job, outcome)| Some((job, outcome?.ok()?)));
        built.collect::<Option<_>>().ok_or(Failure::Reported)
    }

    /// The results of those `jobs` for signatures that succeed. The others are only warnings, since
    /// their target may have been left out for want of its vendor's headers.
    pub(super) fn read_signatures<'a>(
        &mut self,
        project: &Project,
        jobs: Vec<PlannedJob<'a>>,
    ) -> Result<Vec<Built<'a>>> {
        let batch = Batch { keep_going: true, ..self.batch("Reading", project.settings.limits) };
        let outcomes = self.run(project, &jobs, batch, false)?;
        let mut read = Vec::new();
        for (job, outcome) in jobs.into_iter().zip(outcomes.into_iter().flatten()) {
            match outcome {
                Ok(compiled) => read.push((job, compiled)),
                Err(errors) => {
                    self.shell.diagnostic(&diagnostics::without_methods(&job, errors, project))
                }
            }
        }
        Ok(read)
    }

    /// The outcome of each job, but for those that a failure kept from starting.
    fn run(
        &mut self,
        project: &Project,
        jobs: &[PlannedJob<'_>],
        batch: Batch,
        share_hits: bool,
    ) -> Result<Vec<Option<Outcome<Compiled>>>> {
        let Self { shell, pool, files, inputs, absent, .. } = self;
        let cache = &files.cache;
        let resolve = |needs: &Needs| files.resolve(needs, &project.root);
        let mut history = History::load(cache, &project.root);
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
                    job.announce(project, true, why, [compiled.kernels.len(), 0], shell);
                    history.note(&job.id, record(job, &compiled, None));
                    outcomes[index] = Some(Ok(compiled));
                }
                Err(miss) => misses.push((index, job.explain(miss, &history, files))),
            }
        }

        // A worker lowers a module once for the chips of one back end that come in a row.
        misses.sort_by_key(|&(index, _)| {
            (jobs[index].module, jobs[index].chip().backend(), jobs[index].chip())
        });
        let work: Vec<_> = misses.iter().map(|&(index, _)| jobs[index].work(&history)).collect();
        if !work.is_empty() {
            shell.status(
                "Compiling",
                format_args!("{} ({})", project.title(), counted(work.len(), "job")),
            );
        }
        let start = SystemTime::now();
        let mut progress = Progress::new(misses.iter().map(|it| &jobs[it.0]), files, start);
        pool.run(work, batch, shell, |done, shell| {
            let Finished { place, outcome, took, reused } = match progress.hear(done) {
                Step::Goes(work) => return work,
                Step::Ends(finished) => *finished,
            };
            let (index, why) = &misses[place];
            let job = &jobs[*index];
            outcomes[*index] = Some(outcome.map(|compiled| {
                let kernels = compiled.kernels.len();
                job.announce(project, false, why, [kernels, kernels - reused], shell);
                let stored = Stored { compiled, first_line: job.found.info.first_line };
                if job.may_store(&stored.compiled, files, start) {
                    for tier in [Tier::Local, Tier::Remote] {
                        cache.store(tier, &keys[*index], &stored, &resolve);
                    }
                    let micros = took.as_micros().try_into().ok();
                    history.note(&job.id, record(job, &stored.compiled, micros));
                }
                stored.compiled
            }));
            Vec::new()
        })?;
        history.save(cache);

        let needs: BTreeSet<_> = outcomes.iter().flatten().flatten().map(Needs::of).collect();
        for path in needs.iter().flat_map(|needs| files.paths(needs, &project.root)) {
            if path.exists() { &mut *inputs } else { &mut *absent }.insert(path);
        }
        Ok(outcomes)
    }
}
