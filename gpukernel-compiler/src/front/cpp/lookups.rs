//! Learns where clang looked for a file and found none: a new one there could change the result.
//!
//! clang cannot be asked, so `lookups.c` is loaded into it and hears its calls of the C library.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::path::PathBuf;
use std::process::Command;

use super::run::plain;

const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/lookups.so"));

/// The log of one run of clang. Neither it nor the library is in a folder, which could be full or
/// forbid programs.
pub(super) struct Lookups {
    _library: File,
    log: File,
}

impl Lookups {
    /// Has `clang` log its look-ups.
    pub(super) fn of(clang: &mut Command) -> io::Result<Self> {
        let (mut library, log) = (file_in_memory()?, file_in_memory()?);
        library.write_all(LIBRARY)?;
        clang.env("LD_PRELOAD", path_of(&library)?).env("GPUKERNEL_LOOKUPS", path_of(&log)?);
        Ok(Self { _library: library, log })
    }

    pub(super) fn read(mut self) -> io::Result<Heard> {
        let (mut log, mut heard) = (Vec::new(), Heard::default());
        self.log.read_to_end(&mut log)?;
        for record in String::from_utf8_lossy(&log).split_terminator('\0') {
            let Some((kind, path)) = record.split_at_checked(1) else { continue };
            match kind {
                "f" => heard.absent.push((plain(path).to_owned(), "")),
                "a" => heard.absent.push((plain(path).to_owned(), "/")),
                "l" => heard.libraries.push(path.into()),
                _ => heard.opened.push(plain(path).to_owned()),
            }
        }
        Ok(heard)
    }
}

/// What a run of clang was heard to do.
#[derive(Default)]
pub(super) struct Heard {
    /// The files that it opened. Nothing is heard of a clang that is linked statically.
    pub(super) opened: Vec<PathBuf>,
    /// The shared libraries that have the compiler itself.
    pub(super) libraries: Vec<PathBuf>,
    /// The paths that had no file, each with `/` if it had nothing at all.
    pub(super) absent: Vec<(PathBuf, &'static str)>,
}

fn file_in_memory() -> io::Result<File> {
    // SAFETY: the name is a C string, and a descriptor that comes back is new and ours.
    match unsafe { libc::memfd_create(c"gpukernel".as_ptr(), libc::MFD_CLOEXEC) } {
        ..0 => Err(io::Error::last_os_error()),
        // SAFETY: as above.
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

/// A path by which another process can open a file of this one.
fn path_of(file: &File) -> io::Result<PathBuf> {
    Ok(fs::canonicalize("/proc/self/fd")?.join(file.as_raw_fd().to_string()))
}
