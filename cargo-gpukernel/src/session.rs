//! The way through a build: scan, plan, compile what no cache has, and assemble an artifact set.

mod assemble;
mod budgets;
mod diagnostics;
mod files;
mod jobs;
mod measure;
mod partition;
mod scan;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Instant;

use gpukernel_build::shared::set::ArtifactSet;
use gpukernel_compiler::Stage;
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::Wanted;

use self::files::Files;
use self::jobs::Purpose;
pub(crate) use self::measure::Ptx;
pub(crate) use self::partition::Partition;
use crate::cache::Cache;
use crate::cli::Jobs;
use crate::failure::Result;
use crate::limits::Limits;
use crate::out_dir::{self, Owner};
use crate::plan::Planner;
use crate::pool::{self, Batch, Pool};
use crate::shell::{Message, Shell, Tally};
use crate::unit::Unit;

/// What to make of a unit.
#[derive(Default)]
pub(crate) struct Goal {
    pub(crate) wanted: Wanted,
    pub(crate) emit: BTreeSet<Stage>,
}

/// What the builds of one command share.
pub(crate) struct Session<'a> {
    pub(crate) shell: &'a mut Shell,
    /// The files that the results so far depend on, or that a failure was for want of.
    pub(crate) inputs: BTreeSet<PathBuf>,
    pub(crate) keep_going: bool,
    pool: Pool,
    files: Files,
}

impl Session<'_> {
    /// Runs `body` with a session, and winds that up however it ends.
    pub(crate) fn with(
        shell: &mut Shell,
        jobs: &Jobs,
        jobserver: Option<jobserver::Client>,
        body: impl FnOnce(&mut Session<'_>) -> Result<()>,
    ) -> Result<()> {
        let started = Instant::now();
        let pool = Pool::new(jobs.jobs.unwrap_or_else(pool::cpus), jobserver)?;
        let cache = if jobs.no_cache { Cache::default() } else { Cache::open()? };
        let files = Files::new(cache);
        let mut session =
            Session { shell, inputs: BTreeSet::new(), keep_going: jobs.keep_going, pool, files };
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

    /// Makes the artifact set of `unit`, and holds its kernels to their budgets.
    pub(crate) fn build(&mut self, unit: &Unit, goal: &Goal) -> Result<ArtifactSet> {
        let (set, over_budget) = self.build_unchecked(unit, goal)?;
        self.shell.check(&over_budget)?;
        Ok(set)
    }

    /// Makes the artifact set of `unit`, and gives the errors for its budgets beside it.
    pub(crate) fn build_unchecked(
        &mut self,
        unit: &Unit,
        goal: &Goal,
    ) -> Result<(ArtifactSet, Vec<Diagnostic>)> {
        let (scanned, plan) = self.plan(unit, goal)?;
        let jobs = self.jobs(unit, goal, &scanned, &plan, Purpose::Images);
        let built = jobs.and_then(|jobs| self.compile(unit, jobs, false));
        let mut built = scanned.verdict().and(built)?;
        let over_budget = self.check_budgets(unit, &built)?;
        let jobs = self.jobs(unit, goal, &scanned, &plan, Purpose::Signatures)?;
        built.extend(self.read_signatures(unit, jobs)?);
        assemble::agree_on_names(&mut built);
        Ok((self.assemble(unit, &scanned, &plan, &built)?, over_budget))
    }

    /// Compiles one share of the jobs of `unit`, for the caches alone.
    pub(crate) fn fill_cache(
        &mut self,
        unit: &Unit,
        goal: &Goal,
        partition: Partition,
    ) -> Result<()> {
        let (scanned, plan) = self.plan(unit, goal)?;
        let mut jobs = self.jobs(unit, goal, &scanned, &plan, Purpose::Images)?;
        jobs.retain(|job| partition.holds(&job.name));
        self.compile(unit, jobs, true).and(scanned.verdict())
    }

    /// Writes `set` to `folder`.
    pub(crate) fn install(&mut self, set: &ArtifactSet, folder: &Path, owner: Owner) -> Result<()> {
        out_dir::install(set, folder, owner)?;
        let package = set.manifest.package.as_deref();
        self.shell.status("Wrote", self.shell.shorten(folder));
        self.shell.message(&Message::ArtifactSet { package, path: folder.display().to_string() });
        Ok(())
    }

    fn plan(&mut self, unit: &Unit, goal: &Goal) -> Result<(scan::Scanned, crate::plan::Plan)> {
        let mut scanned = self.scan(unit)?;
        let planner = Planner {
            root: &unit.root,
            settings: &unit.settings,
            wanted: &goal.wanted,
            how_to_name_targets: unit.how_to_name_targets(),
            diagnostics: Vec::new(),
        };
        let (plan, mut diagnostics) = planner.plan(std::mem::take(&mut scanned.modules));
        // With a source unread, a rule that matches nothing may be meant for one of its modules.
        diagnostics.retain(|diagnostic| diagnostic.is_error() || scanned.verdict().is_ok());
        self.shell.check(&diagnostics)?;
        Ok((scanned, plan))
    }

    fn batch(&self, title: &'static str, limits: Limits) -> Batch {
        Batch { title, seconds_each: limits.job_seconds, keep_going: self.keep_going }
    }
}
