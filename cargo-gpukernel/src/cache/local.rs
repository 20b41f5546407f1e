//! The user's cache: one file for each entry, shared by any number of builds at once.
//!
//! An entry appears by a rename, so it is there whole or not at all. Its modification time is when
//! it was last used.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

use bytesize::ByteSize;
use gpukernel_build::shared::Fallible;
use gpukernel_model::Diagnostic;
use walkdir::WalkDir;

use super::Key;
use super::workshop::WORKSHOPS;
use crate::environment;

const SIZE_VARIABLE: &str = "GPUKERNEL_CACHE_SIZE";
const DEFAULT_SIZE: ByteSize = ByteSize::gib(2);

/// The entries' folder in the cache's. The user may have named one that holds more than ours.
const STORE: &str = "gpukernel-entries";

/// The folder in the cache's for precompiled headers. The workers keep it to its size.
pub(super) const HEADERS: &str = "gpukernel-headers";

/// The file that holds about how many bytes the entries have, so that few builds must count them.
const TOTAL: &str = "total";

pub(crate) struct Local {
    pub(crate) folder: PathBuf,
    pub(crate) limit: u64,
    written: AtomicU64,
    failure: OnceLock<io::Error>,
}

/// An entry's file.
pub(crate) struct Usage {
    last_used: SystemTime,
    pub(crate) bytes: u64,
    path: PathBuf,
}

impl Local {
    /// The cache that the environment names. Nothing is created until something is written.
    pub(crate) fn open() -> Fallible<Option<Self>> {
        let limit = environment::parsed(SIZE_VARIABLE)?.unwrap_or(DEFAULT_SIZE).as_u64();
        let at = |folder| Self { folder, limit, written: 0.into(), failure: OnceLock::new() };
        Ok(environment::cache_dir().map(at))
    }

    pub(super) fn read(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        // A cache that cannot be written can still be read.
        _ = file.set_modified(SystemTime::now());
        Some(bytes)
    }

    pub(super) fn write(&self, key: &Key, bytes: &[u8]) {
        if self.failure.get().is_some() {
            return;
        }
        match write_atomically(&self.path(key), bytes) {
            Ok(()) => _ = self.written.fetch_add(bytes.len() as u64, Ordering::Relaxed),
            // Another process has just cleaned or trimmed the cache.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound && self.folder.is_dir() => {}
            Err(cause) => _ = self.failure.set(cause),
        }
    }

    /// Keeps the cache to its size, and says if it could not be written.
    pub(super) fn close(self) -> Option<Diagnostic> {
        let written = self.written.load(Ordering::Relaxed);
        if written > 0 {
            _ = self.account_for(written);
        }
        let cause = self.failure.get()?;
        let message = format!("cannot write to the cache in `{}`: {cause}", self.folder.display());
        let help = format!("set `{}` to a folder that can be written", environment::CACHE_DIR);
        Some(Diagnostic::warning(message).note("the next build will compile again").help(help))
    }

    /// Every entry, and every temporary file that a killed build left.
    pub(crate) fn usage(&self) -> Vec<Usage> {
        let files = WalkDir::new(self.folder.join(STORE)).min_depth(2).into_iter().flatten();
        let usage = files.filter_map(|entry| {
            let file = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(Usage {
                last_used: file.modified().ok()?,
                bytes: file.len(),
                path: entry.into_path(),
            })
        });
        usage.collect()
    }

    /// Removes every entry.
    pub(crate) fn clean(&self) -> io::Result<()> {
        [STORE, HEADERS, WORKSHOPS].into_iter().try_for_each(|name| {
            match fs::remove_dir_all(self.folder.join(name)) {
                Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(()),
                outcome => outcome,
            }
        })
    }

    fn account_for(&self, written: u64) -> io::Result<()> {
        let path = self.folder.join(STORE).join(TOTAL);
        let file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        file.lock()?;
        let mut number = [0; 8];
        let before = file.read_exact_at(&mut number, 0).map(|()| u64::from_le_bytes(number));
        let total = match before.map(|before| before.saturating_add(written)) {
            Ok(total) if total <= self.limit => total,
            _ => self.trim(),
        };
        file.write_all_at(&total.to_le_bytes(), 0)
    }

    /// Counts the entries' bytes. Over the limit, it drops the least recently used until there is
    /// room to spare, so that the next build need not count again.
    fn trim(&self) -> u64 {
        let mut usage = self.usage();
        let mut total: u64 = usage.iter().map(|entry| entry.bytes).sum();
        let goal = if total > self.limit { self.limit - self.limit / 10 } else { total };
        usage.sort_by_key(|entry| entry.last_used);
        for entry in usage {
            if total > goal && fs::remove_file(&entry.path).is_ok() {
                total -= entry.bytes;
            }
        }
        total
    }

    fn path(&self, key: &Key) -> PathBuf {
        let name = key.to_string();
        self.folder.join(STORE).join(&name[..2]).join(name)
    }
}

fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    // As any file that the user creates, so that a group can share a cache.
    let mode = fs::Permissions::from_mode(0o666);
    let mut file = tempfile::Builder::new().permissions(mode).tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
