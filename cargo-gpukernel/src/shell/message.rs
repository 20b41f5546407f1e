//! The lines of `--message-format json`. Reasons and fields are a contract: only add to them.

use gpukernel_model::{Chip, Diagnostic, Location, Severity};
use serde::Serialize;

use super::Subject;

#[derive(Debug, Serialize)]
#[serde(tag = "reason", rename_all = "kebab-case")]
pub(crate) enum Message<'a> {
    Diagnostic {
        severity: Severity,
        message: &'a str,
        location: Option<Place>,
        labels: Vec<Label<'a>>,
        notes: &'a [String],
        help: Option<&'a str>,
        module: Option<&'a str>,
        chips: &'a [Chip],
        rendered: String,
    },
    Job {
        package: Option<&'a str>,
        module: &'a str,
        chip: Chip,
        host: Option<&'a str>,
        cached: bool,
        why: &'a str,
        kernels: usize,
        kernels_compiled: usize,
    },
    ArtifactSet {
        package: Option<&'a str>,
        path: String,
    },
    /// A row of a report, which has its own fields.
    Kernel(serde_json::Value),
    Tool {
        name: String,
        path: Option<String>,
        searched: Vec<String>,
        help: Option<&'a str>,
    },
    Cache {
        path: String,
        entries: usize,
        bytes: u64,
        limit: u64,
    },
    Finished {
        success: bool,
        compiled: usize,
        cached: usize,
    },
}

#[derive(Debug, Serialize)]
pub(crate) struct Place {
    file: String,
    line: u32,
    column: u32,
}

#[derive(Debug, Serialize)]
pub(crate) struct Label<'a> {
    location: Place,
    message: &'a str,
}

impl<'a> Message<'a> {
    pub(super) fn diagnostic(
        diagnostic: &'a Diagnostic,
        subject: Option<Subject<'a>>,
        rendered: String,
        shorten: &dyn Fn(&str) -> String,
    ) -> Self {
        let place = |Location { file, line, column }: &Location| Place {
            file: shorten(file.as_deref().unwrap_or_default()),
            line: *line,
            column: *column,
        };
        let labels = diagnostic.labels.iter();
        Self::Diagnostic {
            severity: diagnostic.severity,
            message: &diagnostic.message,
            location: diagnostic.location.as_ref().map(place),
            labels: labels
                .map(|l| Label { location: place(&l.location), message: &l.message })
                .collect(),
            notes: &diagnostic.notes,
            help: diagnostic.help.as_deref(),
            module: subject.map(|subject| subject.module),
            chips: subject.map_or(&[], |subject| subject.chips),
            rendered,
        }
    }
}
