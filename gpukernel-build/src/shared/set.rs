//! An artifact set in memory, every byte of which is known to match its manifest.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{self, Manifest, ManifestError};

use super::{Fallible, cannot, digest};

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
        let json = self.manifest.to_json();
        let named = self.manifest.files().map(|(name, _)| name);
        let files = named.filter_map(|name| Some((name, self.files.get(name)?.as_slice())));
        for (name, bytes) in files.chain([(manifest::FILE_NAME, json.as_bytes())]) {
            write_file(&folder.join(name), bytes)?;
        }
        Ok(())
    }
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
    let path = folder.join(manifest::FILE_NAME);
    let json = fs::read(&path).map_err(cannot("read", &path))?;
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json);
    Manifest::from_json(json).map_err(|cause| {
        let error = Diagnostic::error(format!("cannot use `{}`: {cause}", path.display()));
        Box::new(match cause {
            ManifestError::Newer { compiler, .. } => {
                error.help(format!("update the gpukernel crates to {compiler} or later"))
            }
            _ => error,
        })
    })
}
