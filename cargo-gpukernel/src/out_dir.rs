//! Puts an artifact set into a folder that may hold an older one, other people's files, and other
//! builds at work.
//!
//! New files gather in a staging folder, the manifest last, and only then move into place. So a
//! failed write leaves the old set whole, and the next build finishes a move that was interrupted.
//! In between, the old manifest's digests do not match, so nothing trusts the mixture.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use gpukernel_build::shared::set::{self, ArtifactSet};
use gpukernel_build::shared::{Fallible, cannot, digest};
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{FILE_NAME, Manifest};

const STAGING: &str = ".gpukernel-staging";

/// Who else may have written to a folder.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Owner {
    /// We named the folder, so whatever is in the way is a leftover of ours.
    Us,
    /// The user named it: only files that a manifest lists are ours to replace.
    User,
}

/// Makes `folder` hold `set`. Files that are already right keep their times.
pub(crate) fn install(set: &ArtifactSet, folder: &Path, owner: Owner) -> Fallible<()> {
    fs::create_dir_all(folder).map_err(cannot("create", folder))?;
    let lock = File::open(folder).map_err(cannot("open", folder))?;
    lock.lock().map_err(cannot("lock", folder))?;
    finish_interrupted(folder)?;

    let json = set.manifest.to_json().into_bytes();
    let differs =
        |name: &str, bytes: &[u8]| !fs::read(folder.join(name)).is_ok_and(|it| it == bytes);
    let files = set.files.iter().map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
    let mut changed: Vec<_> = files.filter(|(name, bytes)| differs(name, bytes)).collect();
    if changed.is_empty() && !differs(FILE_NAME, &json) {
        return Ok(());
    }
    changed.push((FILE_NAME, &json));

    let old = set::read_manifest(folder).ok();
    if owner == Owner::User {
        let listed =
            old.iter().flat_map(|old| old.files().map(|(name, _)| name).chain([FILE_NAME]));
        let ours: BTreeSet<_> = listed.collect();
        let others = changed.iter().filter(|(name, _)| !ours.contains(name));
        let mut paths = others.map(|(name, _)| folder.join(name));
        if let Some(path) = paths.find(|path| path.symlink_metadata().is_ok()) {
            return Err(in_the_way(&path).into());
        }
    }
    stage(&changed, folder)?;
    commit(&old.unwrap_or_default(), &set.manifest, folder)
}

fn stage(files: &[(&str, &[u8])], folder: &Path) -> Fallible<()> {
    let staging = folder.join(STAGING);
    let staged = files.iter().try_for_each(|(name, bytes)| {
        // Made now, since the commit must not need space.
        let parent = parent_of(folder, name);
        fs::create_dir_all(&parent).map_err(cannot("create", &parent))?;
        set::write_file(&staging.join(name), bytes)
    });
    staged.inspect_err(|_| _ = fs::remove_dir_all(&staging))
}

/// Moves in a set that an earlier build staged completely, or drops one that it did not.
fn finish_interrupted(folder: &Path) -> Fallible<()> {
    let staging = folder.join(STAGING);
    match set::read_manifest(&staging) {
        Ok(new) => commit(&set::read_manifest(folder).unwrap_or_default(), &new, folder),
        Err(_) if !staging.exists() => Ok(()),
        Err(_) => fs::remove_dir_all(&staging).map_err(cannot("remove", &staging)),
    }
}

/// Moves the staged files of `new` into place, and removes those that only `old` has.
fn commit(old: &Manifest, new: &Manifest, folder: &Path) -> Fallible<()> {
    let staging = folder.join(STAGING);
    let kept: BTreeSet<_> = new.files().map(|(name, _)| name).collect();
    for (name, sha256) in old.files().filter(|(name, _)| !kept.contains(name)) {
        // A file that someone has edited since is theirs now.
        let path = folder.join(name);
        let is_as_written = |bytes: Vec<u8>| {
            digest::of_bytes(&bytes) == sha256 || digest::of_input(&bytes) == sha256
        };
        if fs::read(&path).is_ok_and(is_as_written) {
            fs::remove_file(&path).map_err(cannot("remove", &path))?;
            _ = fs::remove_dir(parent_of(folder, name));
        }
    }
    for name in kept.into_iter().chain([FILE_NAME]).filter(|name| staging.join(name).exists()) {
        let (path, parent) = (folder.join(name), parent_of(folder, name));
        fs::create_dir_all(&parent).map_err(cannot("create", &parent))?;
        fs::rename(staging.join(name), &path).map_err(cannot("write", &path))?;
    }
    fs::remove_dir_all(&staging).map_err(cannot("remove", &staging))
}

fn parent_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.rsplit_once('/').map_or("", |(parent, _)| parent))
}

fn in_the_way(path: &Path) -> Diagnostic {
    Diagnostic::error(format!("`{}` is in the way, and no artifact set lists it", path.display()))
        .help("remove it, or choose another `--out-dir`")
}
