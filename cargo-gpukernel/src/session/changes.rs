//! Whether a path has come to mean other bytes while a build was under way.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

/// As many links as Linux follows in one path.
const MOST_LINKS: u32 = 40;

/// Whether the file at `path`, or a link or folder on the way to it, was written or put in place
/// after `start`.
pub(super) fn has_changed(path: &Path, start: SystemTime) -> bool {
    let (mut pending, mut links) = (vec![path.to_owned()], 0);
    while let Some(path) = pending.pop() {
        for step in path.ancestors() {
            let Ok(entry) = fs::symlink_metadata(step) else { continue };
            if is_new(&entry, start) {
                return true;
            }
            if entry.is_symlink() && links < MOST_LINKS {
                links += 1;
                let folder = step.parent().unwrap_or(step);
                pending.extend(fs::read_link(step).map(|target| folder.join(target)));
            }
        }
    }
    false
}

fn is_new(entry: &Metadata, start: SystemTime) -> bool {
    let changed = (entry.ctime(), entry.ctime_nsec());
    // A folder's two times move together when a file comes or goes, which says nothing of the
    // others. Only the change time moves when the folder itself is renamed.
    if entry.is_dir() && changed == (entry.mtime(), entry.mtime_nsec()) {
        return false;
    }
    let since_epoch = Duration::new(changed.0.try_into().unwrap_or(0), changed.1 as u32);
    (start..=SystemTime::now()).contains(&(SystemTime::UNIX_EPOCH + since_epoch))
}
