//! Digests of libraries, headers and vendor tools, each file read once for as long as it is unchanged.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use gpukernel_build::shared::digest::Reading;

use super::{Cache, Key};

/// From this size on a digest is kept between builds: ptxas alone has tens of megabytes.
const WORTH_KEEPING: u64 = 256 << 10;

/// The digests taken so far, by the stamps of their files.
#[derive(Default)]
pub(crate) struct Digests(Mutex<HashMap<String, String>>);

impl Digests {
    /// The digest of the file at `path`, as it is now.
    pub(crate) fn of(&self, path: &Path, reading: Reading, cache: &Cache) -> io::Result<String> {
        let file = fs::metadata(path)?;
        if !file.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        // No write can set the change time back, as `cp -p` and `touch` do the modification time.
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        let stamp =
            format!("{path:?} {reading:?} {} {} {} {times:?}", file.dev(), file.ino(), file.len());
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(digest) = known.get(&stamp) {
            return Ok(digest.clone());
        }
        let key = (file.len() >= WORTH_KEEPING).then(|| Key::new("digest", &[&stamp]));
        let digest = match key.and_then(|key| cache.get(&key)) {
            Some(digest) => digest,
            None => {
                let digest = reading.digest(&fs::read(path)?);
                key.inspect(|key| cache.put(key, &digest));
                digest
            }
        };
        known.insert(stamp, digest.clone());
        Ok(digest)
    }
}
