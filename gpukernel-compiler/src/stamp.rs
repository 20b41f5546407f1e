//! Tells whether a file has changed, without reading it.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;

use serde::{Deserialize, Serialize};

/// What changes whenever a file does. No write can set the change time back, as `cp -p` and `touch`
/// do the modification time.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, [i64; 4]);

impl Stamp {
    /// That of a file, as it was when it was asked.
    pub fn of(file: &Metadata) -> Self {
        let times = [file.mtime(), file.mtime_nsec(), file.ctime(), file.ctime_nsec()];
        Self(file.ino(), file.len(), times)
    }
}

impl std::fmt::Display for Stamp {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} {:?}", self.0, self.1, self.2)
    }
}
