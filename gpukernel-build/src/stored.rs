//! Artifact sets that were made earlier: a CI job's, or the package's own prebuilt one.

use std::path::{Path, PathBuf};
use std::{env, fs};

use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{Absent, Origin, Wanted};

use crate::cargo::{self, Cargo};
use crate::shared::package::{CARGO_TOML, Package};
use crate::shared::set::{self, ArtifactSet};
use crate::shared::{Fallible, freshness, paths};

/// The most differences that one message lists.
const MOST_CHANGES: usize = 10;

/// A folder that may hold a set for the package.
pub(crate) struct Stored {
    pub(crate) folder: PathBuf,
    pub(crate) is_prebuilt: bool,
}

impl Stored {
    /// The set, narrowed to `wanted`; or, as the inner error, why the compiler must make another.
    pub(crate) fn open(
        &self,
        cargo: &mut Cargo,
        package: &Package,
        wanted: &Wanted,
    ) -> Fallible<Result<ArtifactSet, Diagnostic>> {
        cargo.watch([self.folder.clone()]);
        let manifest = set::read_manifest(&self.folder).map_err(|error| match error.help {
            Some(_) => error,
            None => error.help(self.remedy(package)).into(),
        })?;
        let refuse = |what: &str, mut notes: Vec<String>| {
            if notes.len() > MOST_CHANGES {
                let rest = notes.drain(MOST_CHANGES..).count();
                notes.push(format!("and {rest} more"));
            }
            let message = format!("the kernels in `{}` {what}", self.folder.display());
            Ok(Err(Diagnostic { notes, ..Diagnostic::error(message).help(self.remedy(package)) }))
        };

        let mut comparison = freshness::compare(package, &manifest.origin)?;
        if comparison.changes.is_empty() && is_verification(package) {
            comparison.changes = changes_left_behind(cargo, package, &manifest.origin)?;
        }
        cargo.watch(comparison.examined.into_iter().filter(|path| path.exists()));
        if !comparison.changes.is_empty() {
            return refuse("are out of date", comparison.changes);
        }
        let mut set = match ArtifactSet::read_files(&self.folder, manifest) {
            Ok(set) => set,
            Err(damage) => return refuse("are damaged", vec![damage.message]),
        };

        // A package chooses its `cpu-hosts`. On any other, its GPU images must still work.
        let (other_hosts, absent): (Vec<Absent>, Vec<Absent>) = (set.manifest.narrow(wanted))
            .into_iter()
            .partition(|absent| self.is_prebuilt && absent.host.is_some());
        if !absent.is_empty() {
            let notes = absent.iter().map(|absent| format!("{absent} is not among them"));
            return refuse("are not all that this build needs", notes.collect());
        }
        for absent in other_hosts {
            cargo.warn(&format!(
                "{absent} is not prebuilt, so it will not load on the CPU; with cargo-gpukernel \
                 installed, `GPUKERNEL_PREBUILT=ignore` compiles it"
            ));
        }
        Ok(Ok(set))
    }

    fn remedy(&self, package: &Package) -> String {
        let name = &package.name;
        if !self.is_prebuilt {
            format!("make them again with `cargo gpukernel build -p {name} --out-dir DIR`")
        } else if package.is_packaged && !is_verification(package) {
            "install cargo-gpukernel, and the build will compile what it needs".to_owned()
        } else {
            format!("run `cargo gpukernel prebuild -p {name}`")
        }
    }
}

/// Whether this is the build with which `cargo package` and `cargo publish` check their work. They
/// unpack the crate into `package/NAME-VERSION` in the target folder.
pub(crate) fn is_verification(package: &Package) -> bool {
    let version = cargo::unwatched("CARGO_PKG_VERSION").unwrap_or_default();
    let folder = format!("package/{}-{}", package.name, version.display());
    package.is_packaged && package.root.ends_with(folder)
}

/// The changes to what a verification's `copy` lacks: the workspace's settings, and inputs outside
/// the package.
fn changes_left_behind(
    cargo: &mut Cargo,
    copy: &Package,
    origin: &Origin,
) -> Fallible<Vec<String>> {
    if let Some(original) = being_published(copy, origin) {
        return Ok(freshness::compare(&original, origin)?.changes);
    }
    if !origin.workspace_settings.is_null()
        || origin.inputs.iter().any(|input| paths::is_outside(&input.path))
    {
        cargo.warn(
            "the prebuilt kernels depend on the package's workspace, which is not in sight; run \
             `cargo gpukernel prebuild --check` there",
        );
    }
    Ok(Vec::new())
}

/// The package that `copy` was made from. Cargo does not say, but its workspace lies around the
/// target folder or around the folder that Cargo runs in.
fn being_published(copy: &Package, origin: &Origin) -> Option<Package> {
    let manifest = fs::read(copy.root.join("Cargo.toml.orig")).ok()?;
    let started_in = folder_of_cargo().unwrap_or_default();
    let around = copy.root.ancestors().chain(started_in.ancestors().filter(|at| at.is_absolute()));
    let root = around
        .map(|folder| folder.join(&origin.member))
        .find(|root| fs::read(root.join(CARGO_TOML)).is_ok_and(|text| text == manifest))?;
    Package::read(&root, cargo_home().as_deref()).ok()
}

#[cfg(target_os = "linux")]
fn folder_of_cargo() -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/cwd", std::os::unix::process::parent_id())).ok()
}

#[cfg(not(target_os = "linux"))]
fn folder_of_cargo() -> Option<PathBuf> {
    cargo::unwatched("PWD").map(PathBuf::from)
}

/// Where Cargo keeps what it downloads.
pub(crate) fn cargo_home() -> Option<PathBuf> {
    let default = || env::home_dir().map(|home| Path::join(&home, ".cargo"));
    cargo::unwatched("CARGO_HOME").map(PathBuf::from).or_else(default)
}
