//! Artifact sets that were made earlier: a CI job's, or the package's own prebuilt one.

use std::path::PathBuf;
use std::slice;

use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{Absent, Wanted};

use crate::cargo::{self, Cargo};
use crate::publishing::{self, is_verification};
use crate::shared::package::Package;
use crate::shared::set::{self, ArtifactSet};
use crate::shared::{Fallible, freshness};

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
        let refuse = |what: &str, mut notes: Vec<String>| -> Fallible<Result<ArtifactSet, _>> {
            if notes.len() > MOST_CHANGES {
                let rest = notes.drain(MOST_CHANGES..).count();
                notes.push(format!("and {rest} more"));
            }
            let message = format!("the kernels in `{}` {what}", self.folder.display());
            Ok(Err(Diagnostic { notes, ..Diagnostic::error(message).help(self.remedy(package)) }))
        };

        let read = set::read_manifest_unless_damaged(&self.folder).map_err(|mut error| {
            error.help.get_or_insert_with(|| self.remedy(package));
            error
        })?;
        let manifest = match read {
            Ok(manifest) => manifest,
            Err(damage) => return refuse("are damaged", vec![damage.message]),
        };
        let out_dir = cargo::unwatched("OUT_DIR").map(PathBuf::from);
        let mut comparison = freshness::compare(package, &manifest.origin, out_dir.as_deref())?;
        if comparison.changes.is_empty() && is_verification(package) {
            comparison.changes = publishing::changes_left_behind(package, &manifest.origin)?;
        }
        cargo.watch(comparison.examined.into_iter().filter(|path| path.exists()));
        cargo.watch_absent(comparison.absent);
        if !comparison.changes.is_empty() {
            return refuse("are out of date", comparison.changes);
        }
        let features = manifest.origin.rust.iter().flat_map(|rust| &rust.features);
        let others = features
            .filter(|&(name, &was_on)| wanted.has_features(slice::from_ref(name)) != was_on);
        let notes: Vec<_> = others
            .map(|(name, &was_on)| {
                let state = if was_on { "on" } else { "off" };
                format!("their Rust code was compiled with the feature `{name}` {state}")
            })
            .collect();
        if !notes.is_empty() {
            let help =
                "install cargo-gpukernel, and the build will compile them; or change the features";
            return Ok(refuse("are not those that this build needs", notes)?
                .map_err(|it: Diagnostic| it.help(help)));
        }
        let mut set = match ArtifactSet::read_files(&self.folder, manifest) {
            Ok(set) => set,
            Err(damage) => return refuse("are damaged", vec![damage.message]),
        };

        // A package chooses its `cpu-hosts`. On any other, its GPU images must still work.
        let (other_hosts, absent): (Vec<Absent>, Vec<Absent>) = (set.manifest.narrow(wanted))
            .into_iter()
            .partition(|absent| self.is_prebuilt && absent.host.is_some() && absent.chip.is_some());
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
