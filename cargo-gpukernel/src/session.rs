//! The way through a build: scan, plan, compile what no cache has, and assemble an artifact set.

mod assemble;
mod budgets;
mod changes;
mod clangd;
mod diagnostics;
mod effort;
mod files;
mod jobs;
mod measure;
mod origin;
mod partition;
mod parts;
mod rust;
mod scan;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use gpukernel_build::shared::set::ArtifactSet;
use gpukernel_compiler::Stage;
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::Wanted;

pub(crate) use self::effort::Effort;
use self::files::Files;
pub(crate) use self::measure::Ptx;
pub(crate) use self::partition::Partition;
use crate::cache::Cache;
use crate::failure::Result;
use crate::job_id::Purpose;
use crate::limits::Limits;
use crate::out_dir::{self, Owner};
use crate::plan::Planner;
use crate::pool::{self, Batch, Pool};
use crate::project::Project;
use crate::shell::{Message, Shell, Tally};

/// What to make of a project.
#[derive(Default)]
pub(crate) struct Goal {
    pub(crate) wanted: Wanted,
    pub(crate) emit: BTreeSet<Stage>,
    /// Whether `dev-targets` count.
    pub(crate) is_dev: bool,
    /// The features that Rust is compiled with, if they are not those that are wanted.
    pub(crate) rust_features: Option<BTreeSet<String>>,
    /// A folder in the `OUT_DIR` of the build script that asks, if one does.
    pub(crate) script_dir: Option<PathBuf>,
    /// The hosts that host code is for, if they are not those that are wanted.
    pub(crate) host_code_hosts: Option<Vec<String>>,
    /// The latest cpu interface that the run time takes, if it may be of an earlier release.
    pub(crate) cpu_interface: Option<u32>,
}

impl Goal {
    /// Whether the bindings must do with what the run time of the first release has.
    fn is_for_first_release(&self) -> bool {
        self.cpu_interface == Some(1)
    }
}

/// What the builds of one command share.
pub(crate) struct Session<'a> {
    pub(crate) shell: &'a mut Shell,
    /// The files that the results so far depend on, or that a failure was for want of.
    pub(crate) inputs: BTreeSet<PathBuf>,
    /// The paths at which a new file would change them.
    pub(crate) absent: BTreeSet<PathBuf>,
    pub(crate) keep_going: bool,
    jobs: crate::rust::Jobs,
    pool: Pool,
    files: Files,
}

impl Session<'_> {
    /// Runs `body` with a session, and winds that up however it ends.
    pub(crate) fn with(
        shell: &mut Shell,
        effort: &Effort,
        jobserver: Option<jobserver::Client>,
        body: impl FnOnce(&mut Session<'_>) -> Result<()>,
    ) -> Result<()> {
        let started = Instant::now();
        let jobs =
            crate::rust::Jobs { most: effort.jobs.unwrap_or_else(pool::cpus), server: jobserver };
        let pool = Pool::new(jobs.most, jobs.server.clone())?;
        let cache = if effort.no_cache { Cache::default() } else { Cache::open()? };
        let files = Files::new(cache);
        let mut session = Session {
            shell,
            inputs: BTreeSet::new(),
            absent: BTreeSet::new(),
            keep_going: effort.keep_going,
            jobs,
            pool,
            files,
        };
        let outcome = body(&mut session);

        let Session { shell, pool, files, .. } = session;
        drop(pool);
        shell.check(&files.cache.close())?;
        let Tally { compiled, cached } = shell.tally();
        if outcome.is_ok() {
            let seconds = started.elapsed().as_secs_f64();
            shell.status(
                "Finished",
                format_args!("{compiled} compiled, {cached} cached in {seconds:.2}s"),
            );
        }
        outcome
    }

    /// Makes the artifact set of `project`, and holds its kernels to their budgets.
    pub(crate) fn build(&mut self, project: &Project, goal: &Goal) -> Result<ArtifactSet> {
        let (set, over_budget) = self.build_unchecked(project, goal)?;
        self.shell.check(&over_budget)?;
        Ok(set)
    }

    /// Makes the artifact set of `project`, and gives the errors for its budgets beside it.
    pub(crate) fn build_unchecked(
        &mut self,
        project: &Project,
        goal: &Goal,
    ) -> Result<(ArtifactSet, Vec<Diagnostic>)> {
        let start = SystemTime::now();
        let (scanned, plan) = self.plan(project, goal)?;
        let jobs = self.jobs(project, goal, &scanned, &plan, Purpose::Images);
        let built = jobs.and_then(|jobs| self.compile(project, jobs, false));
        let mut built = scanned.verdict().and(built)?;
        let over_budget = self.check_budgets(project, &built)?;
        let jobs = self.jobs(project, goal, &scanned, &plan, Purpose::Signatures)?;
        built.extend(self.read_signatures(project, jobs)?);
        assemble::agree_on_names(&mut built);
        Ok((self.assemble(project, &scanned, &plan, &built, goal, start)?, over_budget))
    }

    /// Compiles one share of the jobs of `project`, for the caches alone.
    pub(crate) fn fill_cache(
        &mut self,
        project: &Project,
        goal: &Goal,
        partition: Partition,
    ) -> Result<()> {
        let (scanned, plan) = self.plan(project, goal)?;
        let mut jobs = self.jobs(project, goal, &scanned, &plan, Purpose::Images)?;
        jobs.retain(|job| partition.holds(&job.id));
        self.compile(project, jobs, true).and(scanned.verdict())
    }

    /// Writes `set` to `folder`.
    pub(crate) fn install(&mut self, set: &ArtifactSet, folder: &Path, owner: Owner) -> Result<()> {
        out_dir::install(set, folder, owner)?;
        let package = set.manifest.package.as_deref();
        self.shell.status("Wrote", self.shell.shorten(folder));
        self.shell.message(&Message::ArtifactSet { package, path: folder.display().to_string() });
        Ok(())
    }

    fn plan(
        &mut self,
        project: &Project,
        goal: &Goal,
    ) -> Result<(scan::Scanned, crate::plan::Plan)> {
        let mut scanned = self.scan(project, goal)?;
        let planner = Planner {
            root: &project.root,
            settings: &project.settings,
            wanted: &goal.wanted,
            is_dev: goal.is_dev,
            how_to_name_targets: project.how_to_name_targets(),
            diagnostics: Vec::new(),
        };
        let (plan, mut diagnostics) = planner.plan(std::mem::take(&mut scanned.modules));
        if goal.is_for_first_release() && plan.modules.iter().any(|it| it.host.is_some()) {
            let error =
                Diagnostic::error("`host-code` needs a later release of the gpukernel crates");
            diagnostics.push(error.help("update `gpukernel` and `gpukernel-build`"));
        }
        // With a source unread, a rule that matches nothing may be meant for one of its modules.
        diagnostics.retain(|diagnostic| diagnostic.is_error() || scanned.verdict().is_ok());
        self.shell.check(&diagnostics)?;
        Ok((scanned, plan))
    }

    fn batch(&self, title: &'static str, limits: Limits) -> Batch {
        Batch { title, seconds_each: limits.job_seconds, keep_going: self.keep_going }
    }
}
