//! Has Cargo notice a file that is not there yet. Told of the path itself, it would run the script
//! on every build.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

/// What to watch in place of `absent`: a folder of links to them. Cargo passes over a link that
/// leads nowhere, and takes the link's own time, which is later than the script's start, once it
/// leads somewhere.
#[cfg(unix)]
pub(super) fn stand_ins(absent: &BTreeSet<PathBuf>, out_dir: &Path) -> io::Result<Vec<PathBuf>> {
    use std::fs::{self, File};

    if absent.is_empty() {
        return Ok(Vec::new());
    }
    let folder = out_dir.join("gpukernel-absent");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    for (index, path) in absent.iter().filter(|path| !path.starts_with(out_dir)).enumerate() {
        std::os::unix::fs::symlink(path.components().as_path(), folder.join(index.to_string()))?;
    }
    File::open(&folder)?.set_modified(std::time::SystemTime::UNIX_EPOCH)?;
    Ok(vec![folder])
}

/// What to watch in place of `absent`, where links need privileges: their folders.
#[cfg(not(unix))]
pub(super) fn stand_ins(absent: &BTreeSet<PathBuf>, out_dir: &Path) -> io::Result<Vec<PathBuf>> {
    let folders = absent.iter().filter_map(|path| path.ancestors().find(|it| it.is_dir()));
    Ok(folders.flat_map(|folder| super::watchable(folder, out_dir)).collect())
}
