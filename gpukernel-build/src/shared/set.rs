//! An artifact set in memory, every byte of which is known to match its manifest.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{self, Manifest, ManifestError, Origin};
use serde_json::Value;

use super::{Fallible, cannot, digest};

/// What a build script calls the set in its `OUT_DIR`.
pub const IN_OUT_DIR: &str = "gpukernel-set";

/// A manifest and the files that it names.
#[derive(Clone, Debug, Default)]
pub struct ArtifactSet {
    /// The manifest.
    pub manifest: Manifest,
    /// The contents of each file, by its path in the set.
    pub files: BTreeMap<String, Vec<u8>>,
}

impl ArtifactSet {
    /// Reads the set in `folder`, and checks every digest.
    pub fn read(folder: &Path) -> Fallible<Self> {
        Self::read_files(folder, read_manifest(folder)?)
    }

    /// Reads and checks the files that `manifest` names.
    pub fn read_files(folder: &Path, manifest: Manifest) -> Fallible<Self> {
        let path = folder.join(manifest::FILE_NAME);
        // The text may have fields that this release does not know.
        let is_whole = manifest.digest.is_empty()
            || serde_json::from_slice(&read_json(&path)?)
                .is_ok_and(|json| digest_of_rest(json) == manifest.digest);
        if !is_whole || manifest.seal != seal(&manifest) {
            let message = format!("`{}` was merged or edited since it was written", path.display());
            return Err(Diagnostic::error(message).into());
        }
        let mut files = BTreeMap::new();
        for (name, expected) in manifest.files() {
            let path = folder.join(name);
            let mut bytes = fs::read(&path).map_err(cannot("read", &path))?;
            if digest::of_bytes(&bytes) != expected {
                bytes = digest::with_lf(&bytes).into_owned();
                if digest::of_bytes(&bytes) != expected {
                    let message = format!("`{}` does not match its digest", path.display());
                    return Err(Diagnostic::error(message).into());
                }
            }
            files.insert(name.to_owned(), bytes);
        }
        Ok(Self { manifest, files })
    }

    /// Writes the set into an empty or missing `folder`, the manifest last.
    pub fn write(&self, folder: &Path) -> Fallible<()> {
        let json = sealed(self.manifest.clone()).to_json();
        let named = self.manifest.files().map(|(name, _)| name);
        let files = named.filter_map(|name| Some((name, self.files.get(name)?.as_slice())));
        for (name, bytes) in files.chain([(manifest::FILE_NAME, json.as_bytes())]) {
            write_file(&folder.join(name), bytes)?;
        }
        Ok(())
    }
}

/// `manifest` with the digests that show it to be unedited.
pub fn sealed(mut manifest: Manifest) -> Manifest {
    manifest.seal = seal(&manifest);
    manifest.digest = digest_of_rest(serde_json::json!(manifest));
    manifest
}

/// A manifest's `digest`. Stored sets hold it, so its recipe never changes.
fn digest_of_rest(mut json: Value) -> String {
    if let Some(fields) = json.as_object_mut() {
        fields.retain(|name, _| name != "digest" && name != "compiler");
    }
    json.sort_all_objects();
    digest::of_bytes(json.to_string().as_bytes())
}

/// What ties a manifest's files to its origin. Stored sets hold it, so its recipe never changes.
pub fn seal(manifest: &Manifest) -> String {
    let Origin { settings, workspace_settings, inputs, .. } = &manifest.origin;
    let inputs: Vec<_> = inputs.iter().map(|input| (&input.path, &input.sha256)).collect();
    let files: Vec<_> = manifest.files().collect();
    let mut sealed = serde_json::json!([settings, workspace_settings, inputs, files]);
    sealed.sort_all_objects();
    digest::of_bytes(sealed.to_string().as_bytes())
}

/// Writes a file, and the folders that lead to it.
pub fn write_file(path: &Path, bytes: &[u8]) -> Fallible<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder).map_err(cannot("create", folder))?;
    fs::write(path, bytes).map_err(cannot("write", path))
}

/// Whether `folder` claims to be an artifact set.
pub fn exists(folder: &Path) -> bool {
    folder.join(manifest::FILE_NAME).exists()
}

/// Reads the manifest of the set in `folder`.
pub fn read_manifest(folder: &Path) -> Fallible<Manifest> {
    Ok(read_manifest_unless_damaged(folder)??)
}

/// The same, with mere damage as the inner error.
pub fn read_manifest_unless_damaged(folder: &Path) -> Fallible<Result<Manifest, Diagnostic>> {
    let path = folder.join(manifest::FILE_NAME);
    let cause = match Manifest::from_json(&read_json(&path)?) {
        Ok(manifest) => return Ok(Ok(manifest)),
        Err(cause) => cause,
    };
    let error = Diagnostic::error(format!("cannot use `{}`: {cause}", path.display()));
    match cause {
        ManifestError::Malformed { .. } => Ok(Err(error)),
        ManifestError::Newer { compiler, .. } => {
            Err(error.help(format!("update the gpukernel crates to {compiler} or later")).into())
        }
        _ => Err(error.into()),
    }
}

fn read_json(path: &Path) -> Fallible<Vec<u8>> {
    let json = fs::read(path).map_err(cannot("read", path))?;
    Ok(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json).to_vec())
}
