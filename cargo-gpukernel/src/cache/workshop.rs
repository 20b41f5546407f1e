//! The folder in which Cargo compiles Rust kernels and their dependencies.
//!
//! All packages share it, so that macros and common crates are compiled once. Cargo's files make no
//! sense one by one, so a workshop is dropped whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use gpukernel_build::shared::{Fallible, cannot};
use tempfile::TempDir;
use walkdir::WalkDir;

use super::{Key, Local};

/// The folder in the cache's that has a workshop for each build of this program.
pub(super) const WORKSHOPS: &str = "gpukernel-rust";

/// A folder that no other process uses while this lives.
pub(crate) struct Workshop {
    pub(crate) path: PathBuf,
    hold: Hold,
}

enum Hold {
    Locked { lock: File, limit: u64 },
    Temporary { _folder: TempDir },
}

impl Workshop {
    /// Waits for the one in `local`. Without a cache that can be written it makes a new one.
    pub(super) fn open(local: Option<&Local>) -> Fallible<Self> {
        if let Some(Ok(workshop)) = local.map(Self::cached) {
            return Ok(workshop);
        }
        let folder = TempDir::with_prefix("gpukernel-")
            .map_err(cannot("write in", &std::env::temp_dir()))?;
        Ok(Self { path: folder.path().to_owned(), hold: Hold::Temporary { _folder: folder } })
    }

    fn cached(local: &Local) -> io::Result<Self> {
        let path = local.folder.join(WORKSHOPS).join(&Key::new("workshop", &[]).to_string()[..16]);
        fs::create_dir_all(&path)?;
        let lock = File::create(path.with_extension("lock"))?;
        lock.lock()?;
        Ok(Self { path, hold: Hold::Locked { lock, limit: local.limit } })
    }

    /// Ends its use, and drops the least recently used workshops that are over the cache's limit.
    pub(crate) fn close_and_trim(self) {
        let Hold::Locked { lock, limit } = self.hold else { return };
        drop(lock);
        let entries = self.path.parent().and_then(|all| fs::read_dir(all).ok());
        let mut folders: Vec<_> =
            entries.into_iter().flatten().flatten().map(|it| it.path()).collect();
        folders.retain(|path| path.is_dir());
        folders.sort_by_key(|it| {
            fs::metadata(it.with_extension("lock")).and_then(|it| it.modified()).ok()
        });
        let mut total = 0;
        for folder in folders.iter().rev() {
            total += bytes_in(folder);
            if total > limit
                && let Ok(lock) = File::open(folder.with_extension("lock"))
                && lock.try_lock().is_ok()
            {
                _ = fs::remove_dir_all(folder);
            }
        }
    }
}

fn bytes_in(folder: &Path) -> u64 {
    WalkDir::new(folder)
        .into_iter()
        .flatten()
        .filter_map(|it| it.metadata().ok())
        .map(|it| it.len())
        .sum()
}
