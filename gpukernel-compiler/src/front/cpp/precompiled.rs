//! CUDA's headers, precompiled. They take longer to read than most sources do.
//!
//! All workers of all commands share a folder of these. Each comes with a note of what it was made
//! of, and one that does not fit its note is made again.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::dialect::Repairs;
use super::invocation::Invocation;
use super::lookups::Lookups;
use super::{Platform, arguments, headers, preamble};
use crate::{Outcome, Stamp};

/// The most that are kept. Each takes about 10 MB.
const MOST: usize = 16;

pub(super) struct Precompiled {
    pub(super) file: File,
    note: Note,
}

#[derive(Serialize, Deserialize)]
struct Note {
    digest: [u8; 32],
    /// clang and each file that it opened, from the package's folder.
    inputs: Vec<(PathBuf, Option<Stamp>)>,
    /// Where it looked in vain, each with whether there was nothing at all.
    absent: Vec<(PathBuf, bool)>,
}

fn stamp(path: &Path) -> Option<Stamp> {
    fs::metadata(path).ok().map(|it| Stamp::of(&it))
}

impl Note {
    fn holds(&self, root: &Path) -> bool {
        let has_appeared = |(path, was_nothing): &(PathBuf, bool)| {
            fs::metadata(root.join(path)).is_ok_and(|it| *was_nothing || !it.is_dir())
        };
        self.inputs.iter().all(|(path, known)| stamp(&root.join(path)) == *known)
            && !self.absent.iter().any(has_appeared)
    }
}

impl Precompiled {
    pub(super) fn absent(&self) -> Vec<(PathBuf, &'static str)> {
        let spelled = |(path, is_nothing): &(PathBuf, bool)| {
            (path.clone(), if *is_nothing { "/" } else { "" })
        };
        self.note.absent.iter().map(spelled).collect()
    }
}

/// Those that this process has open, by their names.
#[derive(Default)]
pub(super) struct Precompiler(HashMap<String, Precompiled>);

impl Precompiler {
    /// What a run is to start with. If the headers do not compile, that run will say why.
    pub(super) fn headers_for(
        &mut self,
        invocation: &Invocation<'_>,
        repairs: &Repairs,
    ) -> Outcome<Option<&Precompiled>> {
        let (source, job) = (invocation.request.source, invocation.request.job);
        let clang_args = &job.target.options().clang_args;
        let repairs_vendors = repairs.texts.keys().any(|it| it.is_absolute() && *it != source.path);
        if invocation.platform != Platform::Cuda
            || !arguments::allow_precompiling(clang_args)
            || repairs.excuses_host
            || repairs_vendors
        {
            return Ok(None);
        }
        // What we put before a source with implicit headers would have to come before these too.
        let header =
            preamble::header(&source.bytes, &source.path).filter(|_| !repairs.needs.implicit);
        let vendor = invocation.vendor(repairs.needs)?;
        // One of the user's may hide CUDA's, and have no guard against being read again.
        let is_hidden = |(path, _): &(PathBuf, _)| {
            preamble::HEADERS.iter().any(|it| path.ends_with(it))
                && vendor.is_none_or(|it| !path.starts_with(it))
        };
        let mut name = self.open(invocation, repairs, header)?;
        if header.is_some()
            && self.0.get(&name).is_none_or(|it| it.note.inputs.iter().any(is_hidden))
        {
            name = self.open(invocation, repairs, None)?;
        }
        Ok(self.0.get(&name))
    }

    /// Gives the name of the one that ends in `header`, which is then open unless it does not compile.
    fn open(
        &mut self,
        invocation: &Invocation<'_>,
        repairs: &Repairs,
        header: Option<&str>,
    ) -> Outcome<String> {
        let (job, text) = (invocation.request.job, headers::start_of_nvidias(header));
        let mut command = invocation.command(repairs.needs)?;
        command.args(&job.target.options().clang_args).args(["-Xclang=-emit-pch", "-o-", "-"]);
        let identity = format!("{:?}", (command.get_program(), command.get_args(), &text));
        let name = format!("{:.32x}", Sha256::digest(identity));
        if !self.0.get(&name).is_some_and(|it| it.note.holds(&job.root)) {
            self.0.remove(&name);
            if self.0.len() == MOST {
                self.0.clear();
            }
            let found = obtain(&job.keep, &name, &job.root, || make(command, &text, &job.root));
            self.0.extend(found.map(|it| (name.clone(), it)));
        }
        Ok(name)
    }
}

/// Takes one from `folder`, or else has it made and leaves it there if it can.
fn obtain(
    folder: &Path,
    name: &str,
    root: &Path,
    make: impl FnOnce() -> io::Result<Precompiled>,
) -> io::Result<Precompiled> {
    let path = folder.join(name).with_extension("pch");
    // To wait for another process takes no longer than to do its work again.
    let lock = fs::create_dir_all(folder).and_then(|()| {
        let mut options = File::options();
        let note =
            options.read(true).write(true).create(true).truncate(false).open(folder.join(name))?;
        note.lock().map(|()| note)
    });
    let Ok(mut note) = lock else { return make() };
    if let Some(found) = open(&path, &note).filter(|it| it.note.holds(root)) {
        _ = note.set_modified(SystemTime::now());
        return Ok(found);
    }
    let made = make();
    match &made {
        Ok(made) => _ = store(made, &path, &mut note),
        Err(_) => _ = fs::remove_file(folder.join(name)),
    }
    trim(folder);
    made
}

fn open(path: &Path, note: &File) -> Option<Precompiled> {
    let note: Note = rmp_serde::from_read(io::BufReader::new(note)).ok()?;
    let file = File::open(path).ok()?;
    (digest(&file).ok()? == note.digest).then_some(Precompiled { file, note })
}

fn digest(mut file: &File) -> io::Result<[u8; 32]> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    file.rewind()?;
    Ok(Sha256::digest(bytes).into())
}

fn make(mut command: Command, text: &str, root: &Path) -> io::Result<Precompiled> {
    let (mut input, file, start) =
        (tempfile::tempfile()?, tempfile::tempfile()?, SystemTime::now());
    input.write_all(text.as_bytes())?;
    input.rewind()?;
    let lookups = Lookups::of(&mut command)?;
    if !command.stdin(input).stdout(file.try_clone()?).stderr(Stdio::null()).status()?.success() {
        return Err(io::Error::other("the headers do not compile"));
    }
    let heard = lookups.read()?;
    let paths = [heard.opened, heard.libraries, vec![command.get_program().into()]].concat();
    let lasting =
        paths.into_iter().filter(|it| !it.starts_with("/proc") && !it.starts_with("/dev"));
    let inputs = lasting.map(|path| {
        // One that changed meanwhile gets no stamp, so the note will not hold.
        let changed = fs::metadata(root.join(&path)).and_then(|it| it.modified());
        let is_settled = changed.is_ok_and(|it| it < start || it > SystemTime::now());
        let known = stamp(&root.join(&path)).filter(|_| is_settled);
        (path, known)
    });
    let absent = heard.absent.into_iter().map(|(path, end)| (path, end == "/"));
    let note = Note { digest: digest(&file)?, inputs: inputs.collect(), absent: absent.collect() };
    Ok(Precompiled { file, note })
}

/// Others may be reading the old file, so the new one comes by a rename.
fn store(Precompiled { file, note }: &Precompiled, path: &Path, to: &mut File) -> io::Result<()> {
    let partial = path.with_extension("partial");
    io::copy(&mut &*file, &mut File::create(&partial)?)?;
    fs::rename(partial, path)?;
    to.set_len(0)?;
    to.rewind()?;
    to.write_all(&rmp_serde::to_vec(note).map_err(io::Error::other)?)
}

/// Drops those that were used least recently.
fn trim(folder: &Path) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path());
    let mut notes = Vec::from_iter(paths.filter(|it| it.extension().is_none()));
    notes.sort_by_cached_key(|it| fs::metadata(it).and_then(|it| it.modified()).ok());
    for note in notes.iter().rev().skip(MOST) {
        ["pch", "partial", ""].iter().for_each(|it| _ = fs::remove_file(note.with_extension(it)));
    }
}
