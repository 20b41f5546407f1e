//! Finds the files that `sources` and `exclude` name.

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern, PatternError};
use gpukernel_model::{Diagnostic, manifest};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::package::{CARGO_TOML, strings};
use super::{Fallible, cannot, paths};

/// Where sources are when the settings do not say.
pub const DEFAULT_SOURCES: &str = "kernels";

/// A path or glob from the package. It stands for the files it names, and those in the folders.
#[derive(Clone, Debug)]
pub struct Glob {
    literal: String,
    pattern: Pattern,
}

impl Glob {
    /// Reads a glob that starts from `root`.
    pub fn new(root: &Path, text: &str) -> Result<Self, PatternError> {
        let literal = paths::name_from(root, Path::new(text));
        let exists = root.join(&literal).exists();
        let pattern =
            Pattern::new(&if exists { Pattern::escape(&literal) } else { literal.clone() })?;
        Ok(Self { literal, pattern })
    }

    /// Whether it stands for the file of this name.
    pub fn covers(&self, name: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        Path::new(name).ancestors().any(|path| self.pattern.matches_path_with(path, options))
    }

    /// The deepest path that holds all that it stands for.
    fn base(&self, root: &Path) -> PathBuf {
        let whole = root.join(&self.literal);
        let plain = self.literal.split('/').take_while(|part| !part.contains(['*', '?', '[']));
        if whole.exists() { whole } else { root.join(plain.collect::<PathBuf>()) }
    }
}

/// What a scan found.
#[derive(Debug, Default)]
pub struct Scan {
    /// The names of the sources. A file that links lead to twice is here once.
    pub sources: BTreeSet<String>,
    /// The files and folders that were searched: a change in one can change the result.
    pub searched: BTreeSet<PathBuf>,
    /// The default folder, if it is not there: a package that has only Rust kernels may yet get one.
    pub absent: Option<PathBuf>,
    /// The places in `sources` of the entries that lead to no source.
    pub fruitless: Vec<usize>,
}

/// Finds the sources that `settings` names below `root`: the files with one of `extensions`.
pub fn scan(root: &Path, settings: &Value, extensions: &[String]) -> Fallible<Scan> {
    let glob = |text: &str| {
        let bad = |cause| Diagnostic::error(format!("bad glob `{text}`: {cause}")).into();
        Glob::new(root, text).map_err(bad)
    };
    let exclude: Vec<_> = strings(&settings["exclude"]).map(glob).collect::<Fallible<_>>()?;
    let entries = match settings.get("sources") {
        Some(entries) => strings(entries).collect(),
        None => vec![DEFAULT_SOURCES],
    };
    let is_excluded = |path: &Path| {
        let name = paths::name_from(root, path);
        exclude.iter().any(|glob| glob.covers(&name))
    };
    let has_extension = |path: &Path| {
        let extension = path.extension().unwrap_or_default();
        extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
    };

    let mut scan = Scan::default();
    let mut by_real_path = BTreeMap::new();
    for (place, entry) in entries.into_iter().enumerate() {
        let glob = glob(entry)?;
        let base = glob.base(root);
        let mut files = files_below(&base, |path| has_extension(path) && !is_excluded(path))?;
        files.retain(|file| has_extension(file) && glob.covers(&paths::name_from(root, file)));
        if files.is_empty() {
            scan.fruitless.push(place);
        }
        for file in files.into_iter().filter(|file| !is_excluded(file)) {
            let real = file.canonicalize().map_err(cannot("read", &file))?;
            let name = paths::name_from(root, &file);
            if !root.join(&name).exists() {
                let message = format!("the path `{}` is not Unicode", file.display());
                return Err(Diagnostic::error(message).help("rename it, or exclude it").into());
            }
            by_real_path.entry(real).or_insert(name);
        }
        // A folder that is not there yet will appear as a change in one above it.
        let mut around = base.ancestors().take_while(|at| *at == base || at.starts_with(root));
        let is_awaited = settings.get("sources").is_some();
        let watched = around.find(|at| at.exists()).filter(|at| is_awaited || *at == base);
        scan.searched.extend(watched.map(Into::into));
        scan.absent = (!is_awaited && !base.exists()).then_some(base);
    }
    scan.sources = by_real_path.into_values().collect();
    Ok(scan)
}

/// The files at or below `base`, in the order of their names. A broken link is an error only where
/// `is_source` says that it should have led to a source.
pub fn files_below(base: &Path, is_source: impl Fn(&Path) -> bool) -> Fallible<Vec<PathBuf>> {
    let walk = WalkDir::new(base).follow_links(true).sort_by_file_name().into_iter();
    let mut files = Vec::new();
    for entry in walk.filter_entry(|entry| entry.depth() == 0 || !is_foreign(entry)) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Ok(_) => {}
            Err(error) => {
                let path = error.path().unwrap_or(base).to_owned();
                let is_absent = error.depth() == 0
                    && error.io_error().is_some_and(|cause| cause.kind() == ErrorKind::NotFound);
                let is_stray_link = path.is_symlink() && !is_source(&path);
                if !(is_absent || is_stray_link || is_hidden(&path)) {
                    return Err(cannot("read", &path)(error.into()));
                }
            }
        }
    }
    Ok(files)
}

/// Editors keep locks and backups under such names.
fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

/// Whether an entry is hidden, another package, a target folder or a module in an artifact set.
fn is_foreign(entry: &DirEntry) -> bool {
    let has = |name: &str| entry.path().join(name).exists();
    let is_in_set = || has("bindings.rs") && has(&format!("../{}", manifest::FILE_NAME));
    is_hidden(entry.path())
        || entry.file_type().is_dir() && (has(CARGO_TOML) || has("CACHEDIR.TAG") || is_in_set())
}
