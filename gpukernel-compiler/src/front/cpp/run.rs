//! The files of one run of clang, and what they are called in its output.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::scratch::Scratch;
use crate::{Outcome, Source};

/// What line tables call the folder of the vendor's headers.
pub(super) const VENDOR: &str = "<vendor>/";

pub(super) struct Run {
    pub(super) scratch: Scratch,
    /// The source, from the package's folder unless it is generated.
    source: PathBuf,
    /// The folder that the source's name has.
    named_folder: PathBuf,
    /// The headers in whose place clang reads a repaired text, each with the file of that.
    repaired: Vec<[PathBuf; 2]>,
}

impl Run {
    /// The files for a run in the folder `root`, with `repaired` texts for some.
    pub(super) fn new(
        source: &Source,
        root: &Path,
        repaired: &BTreeMap<PathBuf, Vec<u8>>,
    ) -> Outcome<Self> {
        let name = Path::new(&source.name);
        let mut run = Self {
            repaired: Vec::new(),
            scratch: Scratch::new()?,
            source: if root.join(name) == source.path { name } else { &source.path }.to_owned(),
            named_folder: name.with_file_name(""),
        };
        run.scratch.write(run.contents(), &source.text()?)?;
        for (index, (path, text)) in repaired.iter().enumerate() {
            let file = if *path == run.source {
                run.contents()
            } else {
                run.scratch.path().join(format!("repaired-{index}"))
            };
            run.scratch.write(&file, text)?;
            run.repaired.extend((*path != run.source).then(|| [path.clone(), file]));
        }
        Ok(run)
    }

    /// What clang has read as `path`, unless another text cannot be put in its place.
    pub(super) fn text(&self, path: &Path, root: &Path) -> Option<Vec<u8>> {
        let is_fixed = self.is_temporary(path) || path.to_str()?.contains(';');
        fs::read(if path == self.source { self.contents() } else { root.join(path) })
            .ok()
            .filter(|_| !is_fixed)
    }

    pub(super) fn source(&self) -> &Path {
        &self.source
    }

    /// Whether `path` is gone once the run is over.
    pub(super) fn is_temporary(&self, path: &Path) -> bool {
        path.starts_with(self.scratch.path())
    }

    /// What clang reads in the source's place, so that it compiles what was hashed.
    fn contents(&self) -> PathBuf {
        self.scratch.path().join("source")
    }

    /// Whether clang has to read the source itself. Its flag for a stand-in ends a name at a `;`.
    pub(super) fn reads_original(&self) -> bool {
        self.source.as_os_str().as_encoded_bytes().contains(&b';')
    }

    /// The dot keeps a name from being taken for an option.
    fn argument(&self) -> PathBuf {
        Path::new(".").join(&self.source)
    }

    /// The folder for our own headers.
    pub(super) fn headers(&self) -> PathBuf {
        self.scratch.path().join("include")
    }

    /// The list of the files that clang read or found, as a rule for Make.
    pub(super) fn dependencies(&self) -> PathBuf {
        self.scratch.path().join("output.d")
    }

    /// The list of those that it included, one on each line.
    pub(super) fn inclusions(&self) -> PathBuf {
        self.scratch.path().join("output.included")
    }

    /// The arguments that name all these, and keep this machine's paths out of the code. `vendor`
    /// is the folder of the vendor's headers, and `clang` that of its own. The bitcode goes to standard output.
    pub(super) fn arguments(&self, vendor: Option<&Path>, clang: Option<&Path>) -> Vec<String> {
        let source = self.argument();
        let mut renamed = vec![("./".into(), "".into()), ("/".into(), "<system>/".into())];
        renamed.extend(clang.map(|folder| (folder.join(""), "<system>/".into())));
        renamed.push((self.headers(), "<system>".into()));
        renamed.extend(vendor.map(|folder| (folder.join(""), VENDOR.into())));
        if source.is_absolute() {
            renamed.push((source.with_file_name(""), self.named_folder.clone()));
        }
        let renaming = renamed.iter().map(|(folder, name)| {
            format!("-ffile-prefix-map={}={}", folder.display(), name.display())
        });

        let [source, contents, dependencies, inclusions] =
            [source, self.contents(), self.dependencies(), self.inclusions()]
                .map(|path| path.display().to_string());
        let remapping = format!("{source};{contents}");
        // The driver's own `-MD` does nothing for AMD.
        let mut internal =
            vec!["-sys-header-deps", "-MT", "output", "-dependency-file", &dependencies];
        internal.extend(["-header-include-file", &inclusions]);
        if !self.reads_original() {
            internal.extend(["-remap-file", &remapping]);
        }
        let repaired = Vec::from_iter(self.repaired.iter().map(|[path, file]| {
            format!("{};{}", Path::new(".").join(path).display(), file.display())
        }));
        internal.extend(repaired.iter().flat_map(|it| ["-remap-file", it]));
        let internal = internal.into_iter().map(|argument| format!("-Xclang={argument}"));
        renaming.chain(internal).chain(["-o-".to_owned(), source]).collect()
    }
}

/// A path as clang gives it back, without its `./`.
pub(super) fn plain(path: &str) -> &Path {
    Path::new(path).strip_prefix(".").unwrap_or(Path::new(path))
}
