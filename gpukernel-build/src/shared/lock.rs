//! The `Cargo.lock` that decides which versions of its dependencies a package gets.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gpukernel_model::manifest::LockedPackage;
use serde::Deserialize;

use super::package::Package;

/// The name of Cargo's lock files.
pub const CARGO_LOCK: &str = "Cargo.lock";

/// A lock file.
#[derive(Debug, Default, Deserialize)]
pub struct Lock {
    /// Where it is.
    #[serde(skip)]
    pub path: PathBuf,
    /// Its entries.
    #[serde(rename = "package")]
    pub packages: Vec<LockedPackage>,
}

impl Lock {
    /// The one in `folder`, if Cargo could read it.
    pub fn read(folder: &Path) -> Option<Self> {
        let path = folder.join(CARGO_LOCK);
        let lock = toml::from_str(&fs::read_to_string(&path).ok()?).ok()?;
        Some(Self { path, ..lock })
    }

    /// The one that is in force for `package`. Cargo does not tell a build script which workspace it
    /// builds, so that is looked for above the script's `out_dir`, and above where Cargo was run.
    pub fn of(package: &Package, out_dir: Option<&Path>) -> Option<Self> {
        #[expect(clippy::disallowed_methods, reason = "another folder is no cause to build again")]
        let run_in = out_dir.and(env::var_os("PWD")).map(PathBuf::from);
        let above = out_dir.into_iter().chain(run_in.as_deref()).flat_map(Path::ancestors);
        let mut locks = above.chain([&*package.workspace_root]).filter_map(Self::read);
        locks.find(|lock| lock.packages.iter().any(|it| it.name == package.name))
    }

    /// The entry that one of a package's `dependencies` stands for.
    pub fn resolve(&self, dependency: &str) -> Option<&LockedPackage> {
        let mut words = dependency.split(' ');
        let (name, version) = (words.next()?, words.next());
        // The source of a dependency leaves out the commit.
        let source = words.next().map(|it| it.trim_matches(['(', ')']));
        let mut fitting: Vec<_> = self.packages.iter().filter(|it| it.name == name).collect();
        fitting.retain(|it| version.is_none_or(|version| it.version == version));
        let exact = fitting
            .iter()
            .find(|it| it.source.as_deref().and_then(|it| it.split('#').next()) == source);
        exact.or(fitting.first()).copied()
    }
}
