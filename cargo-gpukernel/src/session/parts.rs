//! Follows jobs through the pool. A large module comes back from its first task in parts: those
//! that the local cache lacks are compiled side by side, and a last task joins them all.

use std::time::{Duration, SystemTime};

use gpukernel_compiler::{Compiled, Outcome, Outline, Part};

use super::files::Files;
use super::jobs::PlannedJob;
use crate::cache::{Ingredients, Key, Needs, Stored, Tier};
use crate::pool::{Done, Reply, Task, Work};

/// About how many microseconds a part takes for each unit of its weight.
const MICROS_PER_WEIGHT: u64 = 30;

/// The cost of a task that ends a job. It goes first, and frees the job's memory.
const URGENT: u64 = u64::MAX;

/// What follows from a task.
pub(super) enum Step {
    Goes(Vec<Work>),
    Ends(Box<Finished>),
}

pub(super) struct Finished {
    /// The job's place among those that were started.
    pub(super) place: usize,
    pub(super) outcome: Outcome<Compiled>,
    /// The time of all its tasks.
    pub(super) took: Duration,
    /// How many of its kernels came from the cache.
    pub(super) reused: usize,
}

struct State<'a> {
    job: &'a PlannedJob<'a>,
    took: Duration,
    reused: usize,
    outline: Option<Box<Outline>>,
    pieces: Vec<Option<Compiled>>,
    has_failed: bool,
}

pub(super) struct Progress<'a> {
    files: &'a Files,
    start: SystemTime,
    states: Vec<State<'a>>,
    /// For each task of the batch, the place of its job. For a part, its own place and key too.
    tasks: Vec<(usize, Option<(usize, Key)>)>,
}

impl<'a> Progress<'a> {
    /// For a batch that begins at `start` with one task for each of `jobs`.
    pub(super) fn new(
        jobs: impl Iterator<Item = &'a PlannedJob<'a>>,
        files: &'a Files,
        start: SystemTime,
    ) -> Self {
        let states = Vec::from_iter(jobs.map(|job| State {
            job,
            took: Duration::ZERO,
            reused: 0,
            outline: None,
            pieces: Vec::new(),
            has_failed: false,
        }));
        Self { files, start, tasks: (0..states.len()).map(|it| (it, None)).collect(), states }
    }

    pub(super) fn hear(&mut self, done: Done) -> Step {
        let (place, part) = self.tasks[done.index];
        let state = &mut self.states[place];
        let (job, files) = (state.job, self.files);
        state.took += done.took;
        let outcome = match (done.outcome, part) {
            (Ok(Reply::Compiled(compiled)), Some((index, key))) => {
                let stored = Stored { compiled: *compiled, first_line: 0 };
                if job.may_store(&stored.compiled, files, self.start) {
                    let resolve = |needs: &Needs| files.resolve(needs, &job.job.root);
                    files.cache.store(Tier::Local, &key, &stored, &resolve);
                }
                state.pieces[index] = Some(stored.compiled);
                return Step::Goes(self.join(place));
            }
            // One error of each job is enough: placing it finds the others.
            (_, Some(_)) if state.has_failed => return Step::Goes(Vec::new()),
            (Ok(Reply::Divided(outline, parts)), _) => {
                state.outline = Some(outline);
                return Step::Goes(self.look_up(place, parts));
            }
            (Ok(Reply::Refused(errors)), _) => {
                state.has_failed = true;
                let work = self.work(place, None, Task::Place(job.job.clone().into(), errors));
                return Step::Goes(vec![Work { source: Some(job.source.clone()), ..work }]);
            }
            (Ok(Reply::Compiled(compiled)), None) => Ok(*compiled),
            (Ok(_), _) => unreachable!("a job is answered with code"),
            (Err(errors), _) => Err(errors),
        };
        state.has_failed = outcome.is_err();
        Step::Ends(Finished { place, outcome, took: state.took, reused: state.reused }.into())
    }

    /// Takes what the cache has of `parts`, and gives the work for the others.
    fn look_up(&mut self, place: usize, parts: Vec<Part>) -> Vec<Work> {
        let (planned, files, mut work) = (self.states[place].job, self.files, Vec::new());
        let job = planned.job.for_parts();
        for (index, part) in parts.into_iter().enumerate() {
            let key = Ingredients::of_part(&part, &job, &planned.libraries).key();
            let found = files.cache.find_in(Tier::Local, &key, &|it| files.resolve(it, &job.root));
            let piece = found.ok().map(|(stored, _)| stored.compiled);
            match &piece {
                Some(piece) => self.states[place].reused += piece.kernels.len(),
                None => {
                    let cost = MICROS_PER_WEIGHT * part.weight();
                    let task = Task::Part(job.clone().into(), part.into());
                    work.push(Work { cost, ..self.work(place, Some((index, key)), task) });
                }
            }
            self.states[place].pieces.push(piece);
        }
        work.extend(self.join(place));
        work
    }

    /// The work that joins a job's parts, if it has them all.
    fn join(&mut self, place: usize) -> Vec<Work> {
        let State { job, outline, pieces, .. } = &mut self.states[place];
        let Some(outline) = outline.take_if(|_| pieces.iter().all(Option::is_some)) else {
            return Vec::new();
        };
        let task =
            Task::Join(job.job.for_parts().into(), outline, pieces.drain(..).flatten().collect());
        vec![self.work(place, None, task)]
    }

    fn work(&mut self, place: usize, part: Option<(usize, Key)>, task: Task) -> Work {
        self.tasks.push((place, part));
        let object = self.states[place].job.id.to_string();
        Work {
            task,
            source: None,
            group: self.tasks.len(),
            cost: URGENT,
            verb: "compiling",
            object,
        }
    }
}
