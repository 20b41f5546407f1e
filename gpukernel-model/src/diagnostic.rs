//! Errors and warnings as data. The command renders them, in one place.

use serde::{Deserialize, Serialize};

use crate::Tool;

/// A position in a text file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The file, or `None` for the source of the module at hand, whatever it is called today.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line, from 1.
    pub line: u32,
    /// The byte in the line, from 1; 0 if unknown.
    pub column: u32,
}

/// Whether a diagnostic fails the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The build fails.
    Error,
    /// The build goes on.
    Warning,
}

/// A second place that bears on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    /// The place.
    pub location: Location,
    /// What it has to do with the diagnostic.
    pub message: String,
}

/// What stands in a job's way, where that is not its source. The compiler states it, and the
/// command, which knows where the settings and tools come from, says what to do about it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Obstacle {
    /// The chip lacks something that the module uses.
    Chip,
    /// No cpu object can be made for the host.
    Host,
    /// A tool was not found.
    MissingTool(Tool),
    /// A tool was found, but is too old, too new or incomplete.
    UnfitTool(Tool),
    /// An option's value.
    Option {
        /// The option.
        key: String,
        /// A value that would do, as TOML.
        value: String,
    },
    /// The limit on how deeply a source may nest.
    Nesting,
    /// The temporary folder cannot be written.
    TemporaryFolder,
}

/// An error or a warning: what is wrong, where, and what to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// Whether it fails the build.
    pub severity: Severity,
    /// One line, with no capital at its start and no full stop.
    pub message: String,
    /// The place at fault.
    pub location: Option<Location>,
    /// Other places.
    pub labels: Vec<Label>,
    /// Facts that explain the message.
    pub notes: Vec<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// What is in the way, for the command to add its own advice.
    pub obstacle: Option<Box<Obstacle>>,
    /// All of it as the compiler that it comes from drew it, to be shown in place of the parts.
    pub rendered: Option<Box<str>>,
}

impl Diagnostic {
    /// An error.
    pub fn error(message: impl Into<String>) -> Self {
        Self {
            severity: Severity::Error,
            message: message.into(),
            location: None,
            labels: Vec::new(),
            notes: Vec::new(),
            help: None,
            obstacle: None,
            rendered: None,
        }
    }

    /// A warning.
    pub fn warning(message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message) }
    }

    /// Sets the place at fault, if it is known.
    #[must_use]
    pub fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        self.location = location.into();
        self
    }

    /// Adds another place.
    #[must_use]
    pub fn label(mut self, location: Location, message: impl Into<String>) -> Self {
        self.labels.push(Label { location, message: message.into() });
        self
    }

    /// Adds a fact.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says what to do.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Says what is in the way.
    #[must_use]
    pub fn because(mut self, obstacle: Obstacle) -> Self {
        self.obstacle = Some(obstacle.into());
        self
    }

    /// Says that the option `key` is in the way, and would not be if it were `value`.
    #[must_use]
    pub fn unless(self, key: &str, value: impl Into<serde_json::Value>) -> Self {
        // JSON's numbers, booleans and strings are TOML's too.
        self.because(Obstacle::Option { key: key.to_owned(), value: value.into().to_string() })
    }

    /// Whether it fails the build.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Every place that it names.
    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        self.location.iter_mut().chain(self.labels.iter_mut().map(|label| &mut label.location))
    }
}

impl From<Diagnostic> for Vec<Diagnostic> {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic]
    }
}
