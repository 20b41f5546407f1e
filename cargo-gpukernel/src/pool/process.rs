//! The outside of a worker process: starting it, talking to it, and ending it.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{env, thread};

use gpukernel_compiler::Source;
use gpukernel_model::Diagnostic;

use super::{Event, Work, worker};

/// How many of a dead worker's last lines are shown, and how much of each.
const LAST_LINES: usize = 6;
const LINE_BYTES: usize = 300;

/// A worker. Dropping it kills it, and whatever it started.
pub(super) struct Process {
    child: Child,
    requests: ChildStdin,
    /// The last lines of its standard error, once that has closed.
    last_words: Receiver<Vec<String>>,
    source: Option<Arc<Source>>,
    status: Option<ExitStatus>,
}

impl Process {
    /// Starts a worker, whose replies go to `events`. It dies when the calling thread does.
    pub(super) fn spawn(events: Sender<Event>) -> io::Result<Self> {
        let mut child = Command::new(env::current_exe()?)
            .arg(worker::SUBCOMMAND)
            .env("RUST_BACKTRACE", "0")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let piped = "all three streams are piped";
        let requests = child.stdin.take().expect(piped);
        let mut replies = BufReader::new(child.stdout.take().expect(piped));
        let stderr = child.stderr.take().expect(piped);
        let (speaker, last_words) = mpsc::channel();
        let id = child.id();
        let process = Self { child, requests, last_words, source: None, status: None };

        thread::Builder::new().spawn(move || speaker.send(last_lines(stderr)))?;
        thread::Builder::new().spawn(move || {
            while let Ok(reply) = rmp_serde::from_read(&mut replies) {
                _ = events.send(Event::Heard { process: id, reply: Some(reply) });
            }
            _ = events.send(Event::Heard { process: id, reply: None });
        })?;
        Ok(process)
    }

    pub(super) fn id(&self) -> u32 {
        self.child.id()
    }

    /// The source that it holds.
    pub(super) fn source(&self) -> Option<&Arc<Source>> {
        self.source.as_ref()
    }

    /// Hands it a task. If that fails it is ended, and its silence is heard like any other death.
    pub(super) fn send(&mut self, work: &Work) {
        let is_held = |source| self.source.as_ref().is_some_and(|held| Arc::ptr_eq(held, source));
        let source = work.source.as_ref().filter(|source| !is_held(source));
        let request = rmp_serde::to_vec_named(&(source.map(Arc::as_ref), &work.task));
        self.source = source.cloned().or(self.source.take());
        if request
            .map_err(io::Error::other)
            .and_then(|bytes| self.requests.write_all(&bytes))
            .is_err()
        {
            self.end();
        }
    }

    /// Says why it stopped answering while `doing` something.
    pub(super) fn explain_death(mut self, doing: &str) -> Diagnostic {
        let status = self.end();
        let said = self.last_words.recv_timeout(Duration::from_secs(2)).unwrap_or_default();
        if said.iter().any(|line| line.contains("has overflowed its stack")) {
            return Diagnostic::error(format!("the compiler ran out of stack while {doing}"))
                .help("nest regions, types and expressions less deeply, or raise `ulimit -s`");
        }
        let (what, help) = if said.is_empty()
            && status.and_then(|s| s.signal()) == Some(libc::SIGKILL)
        {
            ("was killed", "if the machine ran out of memory, run fewer jobs at a time with `-j`")
        } else {
            (
                "crashed",
                "this is a fault in gpukernel, MLIR or LLVM: please report it, with the source",
            )
        };
        let mut error = Diagnostic::error(format!("the compiler {what} while {doing}")).help(help);
        error.notes.extend(status.map(|status| format!("its process ended with {status}")));
        error.notes.extend((!said.is_empty()).then(|| format!("it said: {}", said.join("\n"))));
        error
    }

    pub(super) fn kill(&self) {
        if self.status.is_none() {
            // SAFETY: the child leads its group and has not been waited for, so the id is still its.
            unsafe { libc::killpg(self.child.id().cast_signed(), libc::SIGKILL) };
        }
    }

    fn end(&mut self) -> Option<ExitStatus> {
        self.kill();
        self.status = self.status.or_else(|| self.child.wait().ok());
        self.status
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.end();
    }
}

/// The last lines of a stream. LLVM may dump a whole function after the line that says what is
/// wrong, so such a line is kept in their place.
fn last_lines(stream: impl Read) -> Vec<String> {
    let mut lines = VecDeque::new();
    let mut verdict = None;
    for line in BufReader::new(stream).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line[..line.len().min(LINE_BYTES)]).into_owned();
        if line.starts_with("LLVM ERROR") {
            verdict = Some(line);
        } else if !line.trim().is_empty() && !line.contains("RUST_BACKTRACE") {
            lines.push_back(line);
            lines.drain(..lines.len().saturating_sub(LAST_LINES));
        }
    }
    verdict.map_or_else(|| lines.into(), |verdict| vec![verdict])
}
