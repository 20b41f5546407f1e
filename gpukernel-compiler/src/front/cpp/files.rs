//! The files of one run of clang, and what they are called in its output.

use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Source;

/// What line tables call the folder of the vendor's headers.
pub(super) const VENDOR: &str = "<vendor>/";

pub(super) struct Files {
    scratch: TempDir,
    /// The source, from the package's folder unless it is generated.
    source: PathBuf,
    /// The folder that the source's name has.
    named_folder: PathBuf,
}

impl Files {
    /// The files for a run in the folder `root`.
    pub(super) fn new(source: &Source, root: &Path) -> io::Result<Self> {
        let name = Path::new(&source.name);
        Ok(Self {
            scratch: TempDir::with_prefix("gpukernel-")?,
            source: if root.join(name) == source.path { name } else { &source.path }.to_owned(),
            named_folder: name.with_file_name(""),
        })
    }

    pub(super) fn source(&self) -> &Path {
        &self.source
    }

    /// Whether `path` is gone once the run is over.
    pub(super) fn is_temporary(&self, path: &Path) -> bool {
        path.starts_with(self.scratch.path())
    }

    /// What clang reads in the source's place, so that it compiles what was hashed.
    pub(super) fn contents(&self) -> PathBuf {
        self.scratch.path().join("source")
    }

    /// The folder for our own headers.
    pub(super) fn headers(&self) -> PathBuf {
        self.scratch.path().join("include")
    }

    pub(super) fn bitcode(&self) -> PathBuf {
        self.scratch.path().join("output.bc")
    }

    /// The list of the files that clang read, as a rule for Make.
    pub(super) fn dependencies(&self) -> PathBuf {
        self.scratch.path().join("output.d")
    }

    /// The arguments that name all these, and keep this machine's paths out of the code. `vendor`
    /// is the folder of the vendor's headers.
    pub(super) fn arguments(&self, vendor: Option<&Path>) -> Vec<String> {
        // The dot keeps a name from being taken for an option.
        let source = Path::new(".").join(&self.source);
        let mut renamed = vec![("./".into(), "".into()), ("/".into(), "<system>/".into())];
        renamed.extend(vendor.map(|folder| (folder.join(""), VENDOR.into())));
        if source.is_absolute() {
            renamed.push((source.with_file_name(""), self.named_folder.clone()));
        }
        let renaming = renamed.iter().map(|(folder, name)| {
            format!("-ffile-prefix-map={}={}", folder.display(), name.display())
        });

        let text = |path: PathBuf| path.display().to_string();
        let (source, dependencies) = (text(source), text(self.dependencies()));
        let remapping = format!("{source};{}", text(self.contents()));
        // The driver's own `-MD` does nothing for AMD.
        let internal = [
            "-remap-file",
            &remapping,
            "-sys-header-deps",
            "-MT",
            "output",
            "-dependency-file",
            &dependencies,
        ];
        let internal = internal.map(|argument| format!("-Xclang={argument}"));
        renaming.chain(internal).chain(["-o".to_owned(), text(self.bitcode()), source]).collect()
    }
}

/// A path as clang gives it back, without its `./`.
pub(super) fn plain(path: &str) -> &Path {
    Path::new(path).strip_prefix(".").unwrap_or(Path::new(path))
}
