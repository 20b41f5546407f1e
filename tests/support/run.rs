//! Running a program to its end, and reading what it said.

use std::fmt;
use std::process::{Command, ExitStatus};

use serde_json::Value;

/// Runs a command. A failed assertion shows all that it printed.
pub trait Run {
    /// Runs it, however it ends.
    fn run(&mut self) -> Output;

    /// Runs it, and asserts that it succeeds.
    #[track_caller]
    fn succeeds(&mut self) -> Output {
        let output = self.run();
        assert!(output.status.success(), "expected success\n{output}");
        output
    }

    /// Runs it, and asserts that it fails in good order: by no signal and no panic.
    #[track_caller]
    fn fails(&mut self) -> Output {
        let output = self.run();
        assert!(matches!(output.status.code(), Some(1..)), "expected failure\n{output}");
        output.never_says("panicked at");
        output
    }
}

impl Run for Command {
    #[track_caller]
    fn run(&mut self) -> Output {
        let args: Vec<_> = self.get_args().collect();
        let command = format!("{:?} {args:?}", self.get_program());
        let output = self.output().unwrap_or_else(|error| panic!("cannot run {command}: {error}"));
        Output {
            command,
            status: output.status,
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

/// How a program ended, and what it printed.
pub struct Output {
    command: String,
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Output {
    /// Asserts that one of the two streams holds `text`.
    #[track_caller]
    pub fn says(&self, text: &str) -> &Self {
        assert!(self.holds(text), "expected {text:?}\n{self}");
        self
    }

    /// Asserts that neither stream holds `text`.
    #[track_caller]
    pub fn never_says(&self, text: &str) -> &Self {
        assert!(!self.holds(text), "did not expect {text:?}\n{self}");
        self
    }

    /// The standard output, as one JSON object a line.
    #[track_caller]
    pub fn messages(&self) -> Vec<Value> {
        let messages = self.stdout.lines().map(serde_json::from_str).collect::<Result<_, _>>();
        messages.unwrap_or_else(|error| panic!("{error}\n{self}"))
    }

    fn holds(&self, text: &str) -> bool {
        self.stdout.contains(text) || self.stderr.contains(text)
    }
}

impl fmt::Display for Output {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { command, status, stdout, stderr } = self;
        write!(f, "{command}: {status}\n--- stdout\n{stdout}--- stderr\n{stderr}")
    }
}
