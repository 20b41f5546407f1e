//! The inside of a worker process: it answers tasks, one at a time, on its only thread.
//!
//! Both ends are the same binary, so the wire format, MessagePack, needs no version.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsFd;

use gpukernel_compiler::{
    Compiled, Compiler, Job, ModuleInfo, Outcome, Outline, Part, Source, Started, Toolkit, rust,
};
use gpukernel_model::{Chip, Diagnostic, Resources};
use serde::{Deserialize, Serialize};

/// The hidden subcommand that makes a process a worker.
pub(crate) const SUBCOMMAND: &str = "worker";

/// What a worker is asked. On the wire it follows its source, if that differs from the last.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Task {
    Scan {
        max_depth: u64,
    },
    /// Cut the modules out of what rustc made.
    Link(rust::Crates),
    /// Compile a module, or divide it.
    Start(Box<Job>),
    Part(Box<Job>, Box<Part>),
    Join(Box<Job>, Box<Outline>, Vec<Compiled>),
    /// Find the lines of the errors that a part or a join gave.
    Place(Box<Job>, Vec<Diagnostic>),
    /// Assemble PTX, to learn what its kernels use.
    Measure {
        ptx: String,
        chip: Chip,
        toolkit: Toolkit,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    Scanned(Vec<ModuleInfo>),
    Linked(Vec<Option<rust::Module>>),
    Compiled(Box<Compiled>),
    Divided(Box<Outline>, Vec<Part>),
    /// Errors that are yet to be placed.
    Refused(Vec<Diagnostic>),
    Measured(BTreeMap<String, Resources>),
}

/// Answers the tasks on standard input until it closes.
pub(crate) fn serve() -> io::Result<()> {
    die_with_parent();
    // Replies get a descriptor of their own, so that nothing LLVM prints can get among them.
    let mut replies = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    // SAFETY: both descriptors are open, and `replies` no longer depends on the one replaced.
    if unsafe { libc::dup2(libc::STDERR_FILENO, libc::STDOUT_FILENO) } < 0 {
        return Err(io::Error::last_os_error());
    }
    let mut requests = BufReader::new(io::stdin());
    let mut compiler = Compiler::default();
    let mut source = None;
    while let Ok((new_source, task)) =
        rmp_serde::from_read::<_, (Option<Source>, Task)>(&mut requests)
    {
        source = new_source.or(source);
        let outcome = answer(&mut compiler, source.as_ref(), task).map_err(first_few);
        replies.write_all(&rmp_serde::to_vec_named(&outcome).map_err(io::Error::other)?)?;
    }
    Ok(())
}

fn answer(compiler: &mut Compiler, source: Option<&Source>, task: Task) -> Outcome<Reply> {
    let done = |compiled: Compiled| {
        let warnings = first_few(compiled.warnings);
        Reply::Compiled(Compiled { warnings, ..compiled }.into())
    };
    match (task, source) {
        (Task::Scan { max_depth }, Some(source)) => {
            compiler.scan(source, max_depth).map(Reply::Scanned)
        }
        (Task::Link(crates), _) => rust::link(&crates).map(Reply::Linked),
        (Task::Start(job), Some(source)) => Ok(match compiler.start(source, &job)? {
            Started::Done(compiled) => done(*compiled),
            Started::Divided(outline, parts) => Reply::Divided(outline, parts),
        }),
        (Task::Part(job, part), _) => {
            Ok(compiler.compile_part(&part, &job).map_or_else(Reply::Refused, done))
        }
        (Task::Join(job, outline, pieces), _) => {
            Ok(compiler.join(&outline, pieces, &job).map_or_else(Reply::Refused, done))
        }
        (Task::Place(job, errors), Some(source)) => Err(compiler.place(source, &job, errors)),
        (Task::Measure { ptx, chip: Chip::Nvidia(chip), toolkit }, _) => {
            gpukernel_compiler::measure_ptx(ptx.as_bytes(), chip, &toolkit).map(Reply::Measured)
        }
        _ => Err(vec![Diagnostic::error("a worker was sent a task that makes no sense")]),
    }
}

/// A generated source can have one mistake on every line.
fn first_few(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    const MOST: usize = 50;
    if diagnostics.len() > MOST {
        diagnostics.sort_by_key(|diagnostic| !diagnostic.is_error());
        let kind = if diagnostics[MOST].is_error() { "errors" } else { "warnings" };
        let rest = diagnostics.drain(MOST..).count();
        diagnostics[MOST - 1].notes.push(format!("{rest} more {kind} are not shown"));
    }
    diagnostics
}

/// Has the kernel end this process, and any tool that it is waiting for, when the command dies.
/// That covers Ctrl-C and `kill -9` alike, in the middle of a job.
#[cfg(target_os = "linux")]
fn die_with_parent() {
    extern "C" fn kill_group(_: libc::c_int) {
        // SAFETY: both calls are async-signal-safe. The group is named by this process's id, so it
        // exists only if this process leads it, as a worker does.
        unsafe {
            libc::kill(-libc::getpid(), libc::SIGKILL);
            libc::_exit(1);
        }
    }
    // LLVM installs handlers for the usual signals, and leaves the real-time ones alone.
    let signal = libc::SIGRTMIN();
    // SAFETY: the handler is async-signal-safe, and `PR_SET_PDEATHSIG` takes a signal's number.
    unsafe {
        libc::signal(signal, kill_group as *const () as libc::sighandler_t);
        libc::prctl(libc::PR_SET_PDEATHSIG, signal as libc::c_ulong);
    }
}

/// Elsewhere a worker ends when it finds its pipes closed, after the job at hand.
#[cfg(not(target_os = "linux"))]
fn die_with_parent() {}
