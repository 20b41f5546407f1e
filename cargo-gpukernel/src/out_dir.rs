//! Puts an artifact set into a folder that may hold an older one, other people's files, and other
//! builds at work.
//!
//! New files gather in a staging folder, the manifest last, and only then move into place. So a
//! failed write leaves the old set whole, and the next build finishes a move that was interrupted.
//! In between, the old manifest's digests do not match, so nothing trusts the mixture.

use std::collections::BTreeMap;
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
    let staging = folder.join(STAGING);
    commit(&staging, folder)?;

    let old = set::read_manifest(folder).ok();
    let listed: BTreeMap<_, _> = old.iter().flat_map(Manifest::files).collect();
    let json = set.manifest.to_json().into_bytes();
    let files = set.files.iter().map(|(name, bytes)| (name.as_str(), bytes));
    let mut changed = Vec::new();
    for (name, bytes) in files.chain([(FILE_NAME, &json)]) {
        let path = folder.join(name);
        if fs::read(&path).is_ok_and(|present| present == *bytes) {
            continue;
        }
        let is_ours = listed.contains_key(name) || name == FILE_NAME && old.is_some();
        if owner == Owner::User && !is_ours && path.symlink_metadata().is_ok() {
            return Err(in_the_way(&path).into());
        }
        if name != FILE_NAME {
            changed.push((name, bytes));
        } else if changed.is_empty() {
            return stage_and_commit(&[], &json, folder);
        }
    }
    if changed.is_empty() { Ok(()) } else { stage_and_commit(&changed, &json, folder) }
}

fn stage_and_commit(files: &[(&str, &Vec<u8>)], manifest: &[u8], folder: &Path) -> Fallible<()> {
    let staging = folder.join(STAGING);
    let staged = files
        .iter()
        .try_for_each(|(name, bytes)| {
            set::write_file(&staging.join(name), bytes)?;
            // Made now, since the commit must not need space.
            let parent = parent_of(folder, name);
            fs::create_dir_all(&parent).map_err(cannot("create", &parent))
        })
        .and_then(|()| set::write_file(&staging.join(FILE_NAME), manifest));
    if staged.is_err() {
        _ = fs::remove_dir_all(&staging);
    }
    staged.and_then(|()| commit(&staging, folder))
}

/// Moves a completely staged set into place, or drops one that is not complete.
fn commit(staging: &Path, folder: &Path) -> Fallible<()> {
    if !staging.exists() {
        return Ok(());
    }
    if let Ok(new) = set::read_manifest(staging) {
        let kept: BTreeMap<_, _> = new.files().collect();
        let old = set::read_manifest(folder).unwrap_or_default();
        for (name, sha256) in old.files().filter(|(name, _)| !kept.contains_key(name)) {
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
        for name in kept.into_keys().chain([FILE_NAME]).filter(|name| staging.join(name).exists()) {
            let (path, parent) = (folder.join(name), parent_of(folder, name));
            fs::create_dir_all(&parent).map_err(cannot("create", &parent))?;
            fs::rename(staging.join(name), &path).map_err(cannot("write", &path))?;
        }
    }
    fs::remove_dir_all(staging).map_err(cannot("remove", staging))
}

fn parent_of(folder: &Path, name: &str) -> PathBuf {
    folder.join(name.rsplit_once('/').map_or("", |(parent, _)| parent))
}

fn in_the_way(path: &Path) -> Diagnostic {
    Diagnostic::error(format!("`{}` is in the way, and no artifact set lists it", path.display()))
        .help("remove it, or choose another `--out-dir`")
}
