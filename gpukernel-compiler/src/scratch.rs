//! The temporary folders in which other programs write their results.

use std::path::Path;
use std::{env, fs, io};

use gpukernel_model::{Diagnostic, Obstacle};
use tempfile::TempDir;

use crate::Outcome;

/// A folder that goes when this does.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    pub(crate) fn new() -> Outcome<Self> {
        TempDir::with_prefix("gpukernel-").map(Self).map_err(unusable)
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes the file `name`, and the folders that lead to it.
    pub(crate) fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) -> Outcome<()> {
        let path = self.path().join(name);
        let folder = path.parent().unwrap_or(&path);
        fs::create_dir_all(folder).and_then(|()| fs::write(&path, bytes)).map_err(unusable)
    }

    /// Fails if there is no room for `bytes` more. Out of room, a program may say anything, or cut
    /// its output short and say nothing, so this is asked first of any that went wrong.
    pub(crate) fn check_room(&self, bytes: usize) -> Outcome<()> {
        self.write("room", &vec![1; bytes.max(1 << 20)])
    }
}

pub(crate) fn unusable(cause: io::Error) -> Vec<Diagnostic> {
    let folder = env::temp_dir();
    Diagnostic::error(format!("cannot write to the temporary folder `{}`", folder.display()))
        .note(cause.to_string())
        .because(Obstacle::TemporaryFolder)
        .into()
}
