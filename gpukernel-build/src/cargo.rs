//! The conversation with Cargo: what it tells a build script, and what the script tells it.

mod absent;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fmt, fs};

use gpukernel_model::Diagnostic;

use crate::shared::Fallible;

/// What the script has to tell Cargo so far.
#[derive(Debug, Default)]
pub(crate) struct Cargo {
    variables: BTreeSet<String>,
    paths: BTreeSet<PathBuf>,
    absent: BTreeSet<PathBuf>,
    warnings: Vec<String>,
    runs_again: bool,
}

impl Cargo {
    /// Reads a variable, and has Cargo watch it. An empty one counts as unset.
    pub(crate) fn variable(&mut self, name: &str) -> Option<OsString> {
        self.watch_variables([name.to_owned()]);
        unwatched(name).filter(|value| !value.is_empty())
    }

    /// Reads a variable that holds a list, separated by commas.
    pub(crate) fn list<T: FromStr<Err: fmt::Display>>(&mut self, name: &str) -> Fallible<Vec<T>> {
        let text = self.variable(name).unwrap_or_default().to_string_lossy().into_owned();
        let entries = text.split(',').map(str::trim).filter(|entry| !entry.is_empty());
        let bad = |cause| {
            let help = "list chips such as `sm_90`, `gfx942` and `cpu`, separated by commas";
            Diagnostic::error(format!("{cause} in `{name}`")).help(help).into()
        };
        entries.map(|entry| entry.parse().map_err(bad)).collect()
    }

    pub(crate) fn watch_variables(&mut self, names: impl IntoIterator<Item = String>) {
        self.variables.extend(names);
    }

    pub(crate) fn watch(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.paths.extend(paths);
    }

    /// Has the script run again once something is at one of `paths`.
    pub(crate) fn watch_absent(&mut self, paths: impl IntoIterator<Item = PathBuf>) {
        self.absent.extend(paths);
    }

    /// Has the next build run the script, whatever changes.
    pub(crate) fn run_again(&mut self) {
        self.runs_again = true;
    }

    pub(crate) fn warn(&mut self, text: &str) {
        self.warnings.extend(text.trim_end().lines().map(str::to_owned));
    }

    /// Prints the directives.
    pub(crate) fn tell(&self) {
        for name in &self.variables {
            println!("cargo::rerun-if-env-changed={name}");
        }
        let out_dir = unwatched("OUT_DIR").map(PathBuf::from).unwrap_or_default();
        let watchable = self.paths.iter().flat_map(|path| watchable(path, &out_dir));
        let stand_ins = absent::stand_ins(&self.absent, &out_dir);
        let runs_again = self.runs_again || stand_ins.is_err();
        for path in watchable.chain(stand_ins.unwrap_or_default()).collect::<BTreeSet<_>>() {
            println!("cargo::rerun-if-changed={}", path.display());
        }
        if runs_again {
            println!("cargo::rerun-if-changed=.gpukernel-never-exists");
        }
        self.warnings.iter().for_each(|line| println!("cargo::warning={line}"));
    }

    pub(crate) fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// What to have Cargo watch in place of `path`.
fn watchable(path: &Path, out_dir: &Path) -> Vec<PathBuf> {
    // Whatever the build itself writes looks changed every time.
    if path.starts_with(out_dir) {
        return Vec::new();
    }
    if out_dir.starts_with(path) {
        let entries = fs::read_dir(path).into_iter().flatten().flatten().map(|entry| entry.path());
        let beside =
            entries.filter(|entry| !out_dir.starts_with(entry) && !entry.ends_with(".git"));
        return beside.flat_map(|entry| watchable(&entry, out_dir)).collect();
    }
    // A directive is one trimmed line of Unicode. A folder stands in for what cannot be written so.
    let fits = |text: &str| !text.contains(['\n', '\r']) && text.trim() == text;
    path.ancestors()
        .find(|path| path.to_str().is_some_and(fits))
        .map(Into::into)
        .into_iter()
        .collect()
}

/// A variable that Cargo sets for every build script.
pub(crate) fn required(name: &str) -> Fallible<OsString> {
    unwatched(name).ok_or_else(|| {
        Diagnostic::error(format!("`{name}` is not set")).help("call this from `build.rs`").into()
    })
}

/// Where Cargo keeps what it downloads.
pub(crate) fn home() -> Option<PathBuf> {
    let default = || env::home_dir().map(|home| home.join(".cargo"));
    unwatched("CARGO_HOME").map(PathBuf::from).or_else(default)
}

/// A variable that Cargo accounts for itself, or that cannot change the result.
#[expect(clippy::disallowed_methods, reason = "the one place that reads the environment")]
pub(crate) fn unwatched(name: &str) -> Option<OsString> {
    env::var_os(name)
}
