//! Digests of libraries, headers and vendor tools, each file read once for as long as it is unchanged.

use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use gpukernel_build::shared::digest::Reading;
use gpukernel_compiler::Stamp;
use walkdir::WalkDir;

use super::{Cache, Key};

/// From this size on a digest is kept between builds: ptxas alone has tens of megabytes.
const WORTH_KEEPING: u64 = 256 << 10;

/// Programs and their libraries are larger. To read clang's takes longer than to compile a file.
const WORTH_NOTING: u64 = 8 << 20;

/// The file in the root of an installed tool that has the digests of those, by their stamps.
const NOTED: &str = "digests.json";

/// The digests taken so far, by the stamps of their files.
#[derive(Default)]
pub(crate) struct Digests(Mutex<HashMap<String, String>>);

impl Digests {
    /// Notes those of the large binaries in `root`, for builds that have no cache yet.
    pub(crate) fn note(root: &Path) -> io::Result<()> {
        let mut noted = BTreeMap::new();
        for entry in WalkDir::new(root).max_depth(2) {
            let (file, path) = entry.and_then(|it| Ok((it.metadata()?, it.into_path())))?;
            if file.is_file() && file.len() >= WORTH_NOTING {
                noted.insert(Stamp::of(&file).to_string(), Reading::Data.digest(&fs::read(path)?));
            }
        }
        fs::write(root.join(NOTED), serde_json::to_vec(&noted)?)
    }

    fn noted(path: &Path, file: &fs::Metadata) -> Option<String> {
        let root = path.ancestors().nth(2).filter(|_| file.len() >= WORTH_NOTING)?;
        let noted = serde_json::from_slice(&fs::read(root.join(NOTED)).ok()?);
        BTreeMap::<String, String>::remove(&mut noted.ok()?, &Stamp::of(file).to_string())
    }

    /// The digest of the file at `path`, as it is now.
    pub(crate) fn of(&self, path: &Path, reading: Reading, cache: &Cache) -> io::Result<String> {
        let file = fs::metadata(path)?;
        if !file.is_file() {
            return Err(io::Error::other("it is not a file"));
        }
        let stamp = format!("{path:?} {reading:?} {} {}", file.dev(), Stamp::of(&file));
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(digest) = known.get(&stamp) {
            return Ok(digest.clone());
        }
        let key = (file.len() >= WORTH_KEEPING).then(|| Key::new("digest", &[&stamp]));
        let digest = match Self::noted(path, &file).or_else(|| cache.get(&key?)) {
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
