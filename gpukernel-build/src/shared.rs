//! What the build script and `cargo-gpukernel` must do alike. This is no part of the public API.

pub mod digest;
pub mod freshness;
pub mod lock;
pub mod package;
pub mod paths;
pub mod protocol;
pub mod scan;
pub mod set;

use std::io;
use std::path::Path;

use gpukernel_model::Diagnostic;

/// A result whose error is ready to be shown.
pub type Fallible<T> = Result<T, Box<Diagnostic>>;

/// Turns the failure to `verb` a path into an error that names both.
pub fn cannot(verb: &str, path: &Path) -> impl Fn(io::Error) -> Box<Diagnostic> {
    move |cause| Diagnostic::error(format!("cannot {verb} `{}`: {cause}", path.display())).into()
}
