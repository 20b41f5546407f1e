//! All that the command prints: prose and progress on standard error, results on standard output.

mod message;
mod output;
mod render;

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anstyle::{AnsiColor, Style};
use gpukernel_model::{Chip, Diagnostic};
use indicatif::{ProgressBar, ProgressStyle};
use serde::{Deserialize, Serialize};

pub(crate) use self::message::Message;
use self::output::MessageFormat;
pub(crate) use self::output::Output;
pub(crate) use self::render::token_at;
use crate::environment;
use crate::failure::{Failure, Result};

const VERB: Style = AnsiColor::Green.on_default().bold();

/// How many module-target pairs were compiled, and how many came from a cache.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) compiled: usize,
    pub(crate) cached: usize,
}

/// The jobs that a diagnostic came from.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) module: &'a str,
    pub(crate) chips: &'a [Chip],
}

/// A diagnostic, and its text without colours.
#[derive(Serialize, Deserialize)]
pub(crate) struct Shown {
    pub(crate) diagnostic: Diagnostic,
    pub(crate) rendered: String,
}

/// The terminal, or whatever stands in for it. A stream that has closed is no reason to stop.
pub(crate) struct Shell {
    quiet: bool,
    verbose: bool,
    json: bool,
    current_dir: PathBuf,
    progress: ProgressBar,
    tally: Tally,
    shown: RefCell<Vec<Shown>>,
}

impl Shell {
    pub(crate) fn new(output: &Output) -> Self {
        match output.color {
            clap::ColorChoice::Auto => {}
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
        Self {
            quiet: output.quiet,
            verbose: output.verbose > 0,
            json: output.message_format == MessageFormat::Json,
            current_dir: environment::current_dir().unwrap_or_default(),
            progress: ProgressBar::hidden(),
            tally: Tally::default(),
            shown: RefCell::default(),
        }
    }

    /// Leaves only warnings and errors.
    pub(crate) fn be_quiet(&mut self) {
        self.quiet = true;
    }

    /// Switches to JSON messages.
    pub(crate) fn use_json(&mut self) {
        self.json = true;
    }

    pub(crate) fn tally(&self) -> Tally {
        self.tally
    }

    pub(crate) fn tally_mut(&mut self) -> &mut Tally {
        &mut self.tally
    }

    /// A path as the user would type it here.
    pub(crate) fn shorten(&self, path: &Path) -> String {
        path.strip_prefix(&self.current_dir).unwrap_or(path).display().to_string()
    }

    /// A line of Cargo's kind: `   Compiling saxpy`.
    pub(crate) fn status(&self, verb: &str, rest: impl Display) {
        if !self.quiet {
            self.prose(format_args!("{VERB}{verb:>12}{VERB:#} {}", printable(&rest.to_string())));
        }
    }

    /// A status line that only `-v` shows.
    pub(crate) fn detail(&self, verb: &str, rest: impl Display) {
        if self.verbose {
            self.status(verb, rest);
        }
    }

    /// A result for people. JSON mode has a [`Message`] in its place.
    pub(crate) fn print(&self, text: impl Display) {
        if !self.json {
            _ = writeln!(anstream::stdout(), "{text}");
        }
    }

    /// A result for programs.
    pub(crate) fn message(&self, message: &Message<'_>) {
        if self.json {
            let line = serde_json::to_string(message).expect("messages hold only text and numbers");
            self.progress.suspend(|| _ = writeln!(io::stdout(), "{line}"));
        }
    }

    /// Shows a diagnostic. The files that it names are absolute paths.
    pub(crate) fn diagnostic(&self, diagnostic: &Diagnostic) {
        self.diagnostic_of(diagnostic, None);
    }

    /// Shows a diagnostic, with the jobs that it came from.
    pub(crate) fn diagnostic_of(&self, diagnostic: &Diagnostic, subject: Option<Subject<'_>>) {
        let shorten = |file: &str| self.shorten(file.as_ref());
        let rendered = render::render(diagnostic, subject, &shorten);
        let plain = anstream::adapter::strip_str(&rendered).to_string();
        if self.json {
            self.message(&Message::diagnostic(diagnostic, subject, plain.clone(), &shorten));
        } else {
            self.prose(format_args!("{rendered}\n"));
        }
        self.shown.borrow_mut().push(Shown { diagnostic: diagnostic.clone(), rendered: plain });
    }

    /// The diagnostics so far.
    pub(crate) fn take_shown(&self) -> Vec<Shown> {
        self.shown.take()
    }

    /// Shows `diagnostics`, and fails if one is an error.
    pub(crate) fn check(&self, diagnostics: &[Diagnostic]) -> Result<()> {
        diagnostics.iter().for_each(|diagnostic| self.diagnostic(diagnostic));
        if diagnostics.iter().any(Diagnostic::is_error) { Err(Failure::Reported) } else { Ok(()) }
    }

    /// Shows a bar of `length` steps, if standard error is a terminal.
    pub(crate) fn start_progress(&mut self, verb: &'static str, length: usize) {
        let never = environment::text("CARGO_TERM_PROGRESS_WHEN").is_some_and(|w| w == "never");
        if self.quiet || never || length == 0 {
            return;
        }
        let style = ProgressStyle::with_template("{prefix:>12} [{bar:27}] {pos}/{len}: {wide_msg}")
            .expect("the template is constant")
            .progress_chars("=> ");
        self.progress = ProgressBar::new(length as u64).with_style(style).with_prefix(verb);
    }

    /// Moves the bar, and names what is under way.
    pub(crate) fn set_progress(&self, done: usize, length: usize, under_way: &str) {
        self.progress.set_length(length as u64);
        self.progress.set_message(printable(under_way));
        self.progress.set_position(done as u64);
    }

    pub(crate) fn end_progress(&mut self) {
        std::mem::replace(&mut self.progress, ProgressBar::hidden()).finish_and_clear();
    }

    fn prose(&self, text: impl Display) {
        self.progress.suspend(|| _ = writeln!(anstream::stderr(), "{text}"));
    }
}

/// `text` with its control characters escaped, so that a name cannot drive the terminal.
pub(crate) fn printable(text: &str) -> String {
    let escape =
        |c: char| if c.is_control() { c.escape_default().collect() } else { c.to_string() };
    text.chars().map(escape).collect()
}

/// `1 module`, `2 modules`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
