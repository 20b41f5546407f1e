//! Why a build failed.

use std::fmt;

use gpukernel_model::Diagnostic;

/// Why the kernels could not be embedded. It prints as rustc's errors do, over several lines.
pub struct Error(Kind);

enum Kind {
    /// What the script found out itself.
    Own(Box<Diagnostic>),
    /// What the compiler printed.
    Rendered(String),
}

impl Error {
    pub(crate) fn own(diagnostic: impl Into<Box<Diagnostic>>) -> Self {
        Self(Kind::Own(diagnostic.into()))
    }

    pub(crate) fn rendered(text: String) -> Self {
        Self(Kind::Rendered(text))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Kind::Own(diagnostic) => {
                write!(f, "error: {}", diagnostic.message)?;
                diagnostic.notes.iter().try_for_each(|note| write!(f, "\n  = note: {note}"))?;
                diagnostic.help.iter().try_for_each(|help| write!(f, "\n  = help: {help}"))
            }
            Kind::Rendered(text) => f.write_str(text.trim_end()),
        }
    }
}

/// The same as `Display`, so that `?` in `main` and `unwrap` stay readable.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{self}")
    }
}

impl std::error::Error for Error {}
