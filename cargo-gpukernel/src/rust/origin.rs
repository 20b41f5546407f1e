//! What a build of Rust kernels read.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use cargo_metadata::Artifact;
use gpukernel_build::shared::lock::Lock;
use gpukernel_build::shared::{Fallible, cannot, paths, scan};
use gpukernel_model::manifest::{LockedPackage, RustOrigin};

use super::DEVICE;
use super::cargo::{Build, package_name};
use super::package::CRATE;

/// What Rust kernels depend on.
#[derive(Default)]
pub(crate) struct Inputs {
    /// The files that can make a stored set stale.
    pub(crate) files: BTreeSet<PathBuf>,
    /// Other files whose change calls for another build.
    pub(crate) watched: BTreeSet<PathBuf>,
    pub(crate) origin: RustOrigin,
}

/// A build that has succeeded, of the package `name` in `folder`.
pub(super) struct Read<'a> {
    pub(super) build: &'a Build<'a, 'a>,
    pub(super) artifacts: &'a [Artifact],
    pub(super) features: &'a BTreeSet<String>,
    pub(super) folder: &'a Path,
    pub(super) name: &'a str,
}

impl Read<'_> {
    pub(super) fn inputs(&self, out_dir: &Path, lock: Option<Lock>) -> Fallible<Inputs> {
        let (kernels, workshop) = (self.build.kernels, self.build.workshop);
        let user = &kernels.package;
        let mut local: Vec<_> =
            self.artifacts.iter().filter(|it| it.package_id.repr.starts_with("path+")).collect();
        local.retain(|it| !it.manifest_path.starts_with(workshop));

        let mut watched: BTreeSet<_> =
            listed_in(&out_dir.join(format!("lib{CRATE}.d")), &user.root)?;
        watched.retain(|path| !path.starts_with(workshop));
        watched.extend(local.iter().map(|it| it.manifest_path.clone().into()));
        let (mut files, mut of_dependencies) = (BTreeSet::new(), BTreeSet::new());
        for path in &watched {
            for file in scan::files_below(path, |_| false)? {
                // The package that holds it most closely, unless that is the user's.
                let holders = local
                    .iter()
                    .filter_map(|it| Some((it, it.manifest_path.parent()?.as_std_path())));
                let holders = holders.filter(|(_, folder)| file.starts_with(folder));
                let holder = holders
                    .max_by_key(|(_, folder)| *folder)
                    .filter(|(_, it)| !(user.root.starts_with(it) && file.starts_with(&user.root)));
                if holder
                    .is_some_and(|(it, _)| [DEVICE, "gpukernel-macros"].contains(&package_name(it)))
                {
                    continue;
                }
                of_dependencies.extend(holder.map(|_| paths::name_from(&user.root, &file)));
                files.insert(file);
            }
        }
        watched.extend(lock.map(|it| it.path));

        // A `cfg` has the name of its feature in quotes.
        let own =
            files.iter().filter(|it| !of_dependencies.contains(&paths::name_from(&user.root, it)));
        let texts: Vec<_> = own.filter_map(|it| fs::read_to_string(it).ok()).collect();
        let forwarded = user.forwarded_features();
        let bearing = user.features.iter().filter(|&name| {
            forwarded.contains_key(name)
                || texts.iter().any(|text| text.contains(&format!("\"{name}\"")))
        });
        let origin = RustOrigin {
            features: bearing.map(|name| (name.clone(), self.features.contains(name))).collect(),
            forwarded,
            dependencies: kernels
                .crates()
                .filter_map(|key| Some((key.to_owned(), user.dependency(key)?)))
                .collect(),
            packages: self.packages(),
            of_dependencies: of_dependencies.into_iter().collect(),
        };
        Ok(Inputs { files, watched, origin })
    }

    /// Every dependency that is one not only by way of `gpukernel-device`.
    fn packages(&self) -> Vec<LockedPackage> {
        let lock = Lock::read(self.folder).unwrap_or_default();
        let (mut found, mut next) = (Vec::from_iter(lock.resolve(self.name)), 0);
        while let Some(package) = found.get(next).copied() {
            for dependency in package.dependencies.iter().filter_map(|it| lock.resolve(it)) {
                if dependency.name != DEVICE && !found.contains(&dependency) {
                    found.push(dependency);
                }
            }
            next += 1;
        }
        let others = found.into_iter().skip(1);
        others.map(|it| LockedPackage { dependencies: Vec::new(), ..it.clone() }).collect()
    }
}

/// The inputs in one of Cargo's dep-info files, which is a line of a makefile with paths from `base`.
fn listed_in(path: &Path, base: &Path) -> Fallible<BTreeSet<PathBuf>> {
    let text = fs::read_to_string(path).map_err(cannot("read", path))?.replace("\\ ", "\0");
    let names = text.lines().next().unwrap_or_default().split(' ').skip(1);
    Ok(names.map(|name| paths::normalized(&base.join(name.replace('\0', " ")))).collect())
}
