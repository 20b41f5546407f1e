//! How a command can fail, which decides its exit status.

use gpukernel_model::Diagnostic;

/// Why a command stops.
#[derive(Debug)]
pub(crate) enum Failure {
    /// For errors that have been shown.
    Reported,
    /// For an error that is yet to be shown.
    Error(Box<Diagnostic>),
    /// For wrong usage that the parser of arguments could not see.
    Usage(Box<Diagnostic>),
}

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

impl From<Box<Diagnostic>> for Failure {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Error(error)
    }
}

impl From<Diagnostic> for Failure {
    fn from(error: Diagnostic) -> Self {
        Self::Error(error.into())
    }
}
