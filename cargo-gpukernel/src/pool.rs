//! Runs tasks in long-lived worker processes, under `-j` and Cargo's jobserver.
//!
//! LLVM aborts and MLIR crashes on some valid input, so nothing is compiled in this process. One
//! thread hands out tasks and hears all events; a dead worker costs the task that it had.

mod process;
mod queue;
mod worker;

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use gpukernel_build::shared::Fallible;
use gpukernel_compiler::{Outcome, Source};
use gpukernel_model::Diagnostic;

use self::process::Process;
use self::queue::{Queue, Ticket};
pub(crate) use self::worker::{Reply, SUBCOMMAND as WORKER_SUBCOMMAND, Task, serve};
use crate::limits::MAX_JOB_SECONDS;
use crate::shell::Shell;

/// A task, and what scheduling needs to know of it.
pub(crate) struct Work {
    pub(crate) task: Task,
    pub(crate) source: Option<Arc<Source>>,
    /// Tasks of one group, among those that are added together, are fastest in one worker, in their order.
    pub(crate) group: usize,
    /// How long it may take, compared to the others.
    pub(crate) cost: u64,
    /// What is being done to what: "compiling `blas` for sm_80".
    pub(crate) verb: &'static str,
    pub(crate) object: String,
}

impl Work {
    fn ticket(&self) -> Ticket {
        Ticket { source: identity(self.source.as_ref()), group: self.group, cost: self.cost }
    }
}

fn identity(source: Option<&Arc<Source>>) -> usize {
    source.map_or(0, |source| Arc::as_ptr(source).addr())
}

/// How to run a batch of work.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    /// What the progress bar calls it.
    pub(crate) title: &'static str,
    pub(crate) seconds_each: u64,
    pub(crate) keep_going: bool,
}

/// The end of one piece of work.
pub(crate) struct Done {
    /// Its place in the batch, where added work comes after all before it.
    pub(crate) index: usize,
    pub(crate) outcome: Outcome<Reply>,
    pub(crate) took: Duration,
}

enum Event {
    /// A process answered, or, with `None`, never will.
    Heard {
        process: u32,
        reply: Option<Outcome<Reply>>,
    },
    Token(std::io::Result<jobserver::Acquired>),
}

/// A task under way.
struct Running {
    process: Process,
    index: usize,
    work: Work,
    since: Instant,
}

/// All the work of a batch. What has been started is gone from it.
#[derive(Default)]
struct Backlog {
    work: Vec<Option<Work>>,
    queue: Queue,
}

impl Backlog {
    fn add(&mut self, more: Vec<Work>) {
        self.queue.extend((self.work.len()..).zip(more.iter().map(Work::ticket)));
        self.work.extend(more.into_iter().map(Some));
    }
}

pub(crate) struct Pool {
    most: usize,
    idle: Vec<Process>,
    /// By the id of the process.
    running: BTreeMap<u32, Running>,
    sender: Sender<Event>,
    events: Receiver<Event>,
    jobserver: Option<jobserver::HelperThread>,
    /// One for each running task but the first, which has the token that this process came with.
    tokens: Vec<jobserver::Acquired>,
    tokens_asked: usize,
}

pub(crate) fn cpus() -> NonZero<usize> {
    thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN)
}

/// The jobserver of the Cargo or make that started this process.
///
/// # Safety
///
/// The process must have opened no file yet: the environment names descriptors by number.
pub(crate) unsafe fn inherited_jobserver() -> Option<jobserver::Client> {
    // SAFETY: the caller's promise. The crate checks that the descriptors are pipes.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
}

impl Pool {
    /// A pool that has started no process yet.
    pub(crate) fn new(
        most: NonZero<usize>,
        jobserver: Option<jobserver::Client>,
    ) -> Fallible<Self> {
        let (sender, events) = mpsc::channel();
        let tokens = sender.clone();
        let helper = jobserver.map(|client| {
            client.into_helper_thread(move |token| _ = tokens.send(Event::Token(token)))
        });
        Ok(Self {
            most: most.get(),
            idle: Vec::new(),
            running: BTreeMap::new(),
            sender,
            events,
            jobserver: helper
                .transpose()
                .map_err(|cause| Diagnostic::error(format!("cannot use the jobserver: {cause}")))?,
            tokens: Vec::new(),
            tokens_asked: 0,
        })
    }

    /// Runs `work`, and passes each result to `finish`, which gives the work that follows from it.
    /// After a failure, unless the batch keeps going, it finishes what has started and starts
    /// nothing more.
    pub(crate) fn run(
        &mut self,
        work: Vec<Work>,
        batch: Batch,
        shell: &mut Shell,
        mut finish: impl FnMut(Done, &mut Shell) -> Vec<Work>,
    ) -> Fallible<()> {
        let limit = Duration::from_secs(batch.seconds_each);
        let (mut backlog, mut finished, mut is_stopping) = (Backlog::default(), 0, false);
        shell.start_progress(batch.title, work.len());
        backlog.add(work);
        let mut started = self.start_more(&mut backlog);
        while started.is_ok() && !self.running.is_empty() {
            let names = self.running.values().map(|running| &*running.work.object);
            shell.set_progress(finished, backlog.work.len(), &Vec::from_iter(names).join(", "));
            let done = self.wait(limit);
            if done.as_ref().is_some_and(|done| done.outcome.is_err()) && !batch.keep_going {
                (backlog.queue, is_stopping) = (Queue::default(), true);
            }
            // Workers get their next task first, so that none waits while a result is stored.
            started = self.start_more(&mut backlog);
            if let Some(done) = done {
                finished += 1;
                let more = finish(done, shell);
                if !is_stopping {
                    backlog.add(more);
                    started = started.and_then(|()| self.start_more(&mut backlog));
                }
            }
        }
        shell.end_progress();
        self.running.clear();
        self.tokens.clear();
        started
    }

    fn start_more(&mut self, Backlog { work, queue }: &mut Backlog) -> Fallible<()> {
        let allowed = match self.jobserver {
            Some(_) => self.most.min(self.tokens.len() + 1),
            None => self.most,
        };
        while self.running.len() < allowed && queue.len() > 0 {
            let mut process = match self.idle.pop() {
                Some(process) => process,
                None => Process::spawn(self.sender.clone()).map_err(|cause| {
                    Diagnostic::error(format!("cannot start a worker process: {cause}"))
                })?,
            };
            let held = identity(process.source());
            let index = queue.next_for(process.id(), held).expect("the queue is not empty");
            let work = work[index].take().expect("a task leaves the queue once");
            process.send(&work);
            let since = Instant::now();
            self.running.insert(process.id(), Running { process, index, work, since });
        }
        self.tokens.truncate(self.running.len().saturating_sub(1));
        if let Some(helper) = &self.jobserver {
            let usable = queue.len().min(self.most - self.running.len());
            (self.tokens_asked..usable).for_each(|_| helper.request_token());
            self.tokens_asked = self.tokens_asked.max(usable);
        }
        Ok(())
    }

    /// Waits for one event, or for the oldest task to run out of time.
    fn wait(&mut self, limit: Duration) -> Option<Done> {
        let (&oldest, running) = self.running.iter().min_by_key(|(_, running)| running.since)?;
        let (id, reply) =
            match self.events.recv_timeout(limit.saturating_sub(running.since.elapsed())) {
                Ok(Event::Heard { process, reply }) => (process, Ok(reply)),
                Ok(Event::Token(token)) => {
                    // After an error the request stays counted, so a broken jobserver is not asked again.
                    self.tokens_asked -= usize::from(token.is_ok());
                    self.tokens.extend(token);
                    return None;
                }
                Err(timeout) => (oldest, Err(timeout)),
            };
        let Some(Running { process, index, work, since }) = self.running.remove(&id) else {
            self.idle.retain(|process| process.id() != id);
            return None;
        };
        let doing = format!("{} {}", work.verb, work.object);
        let outcome = match reply {
            Ok(Some(outcome)) => {
                self.idle.push(process);
                outcome
            }
            Ok(None) => Err(vec![process.explain_death(&doing)]),
            Err(_) => Err(vec![
                Diagnostic::error(format!("{doing} took more than {} seconds", limit.as_secs()))
                    .note("the compiler, or a vendor's tool that it runs, may be stuck")
                    .help(format!("if it only needs more time, raise `{MAX_JOB_SECONDS}`")),
            ]),
        };
        Some(Done { index, outcome, took: since.elapsed() })
    }
}

impl Drop for Pool {
    /// A process takes milliseconds to end, so all are told before the first is waited for.
    fn drop(&mut self) {
        self.idle.iter().for_each(Process::kill);
    }
}
