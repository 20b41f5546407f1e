//! The `cargo gpukernel` command. This library is the inside of that binary, and has no stable API.
//!
//! A build runs one way: a `project` of settings and files is scanned, `plan` turns its modules into
//! jobs, the `cache` or the `pool` of workers answers each, and the results become an artifact set.
//! `session` holds those steps, and each of `commands` is a thin use of it.

mod advice;
mod bindings;
mod cache;
mod cli;
mod commands;
mod environment;
mod failure;
mod job_id;
mod limits;
mod network;
mod out_dir;
mod plan;
mod pool;
mod project;
mod report;
mod rust;
mod sdk;
mod session;
mod settings;
mod shell;
mod suggest;
mod toolkit;
mod workspace;

use std::process::ExitCode;

use failure::Failure;
use shell::{Message, Shell};

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    if let Some(status) = rust::wrap_rustc() {
        return status;
    }
    let cli = cli::parse();
    let mut shell = Shell::new(&cli.output);
    let is_internal = cli.command.is_internal();
    let outcome = commands::run(cli.command, &mut shell);
    if let Err(Failure::Error(error) | Failure::Usage(error)) = &outcome {
        shell.diagnostic(error);
    }
    if !is_internal {
        let shell::Tally { compiled, cached } = shell.tally();
        shell.message(&Message::Finished { success: outcome.is_ok(), compiled, cached });
    }
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Usage(_)) => ExitCode::from(2),
        Err(Failure::Error(_) | Failure::Reported) => ExitCode::FAILURE,
    }
}
