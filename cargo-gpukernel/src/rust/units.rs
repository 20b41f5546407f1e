//! What `rust-sources` and `rust-crates` name, checked.

use std::path::{Path, PathBuf};

use gpukernel_build::shared::package::Package;
use gpukernel_build::shared::{Fallible, paths};
use gpukernel_model::{Diagnostic, Location};

use super::DEVICE;
use crate::settings::{Settings, Stated};
use crate::suggest;

/// The files that start a crate.
const CRATE_ROOTS: [&str; 2] = ["lib.rs", "main.rs"];

/// A package's kernels in Rust.
#[derive(Debug)]
pub(crate) struct Kernels {
    pub(super) package: Package,
    pub(crate) units: Vec<Unit>,
}

/// A file or a crate, which is a module if it has kernels.
#[derive(Debug)]
pub(crate) struct Unit {
    /// The module's name.
    pub(crate) name: String,
    pub(crate) place: Place,
    /// Where the settings name it.
    pub(crate) location: Option<Location>,
}

#[derive(Debug)]
pub(crate) enum Place {
    /// A file that is the module `modules` of the crate that starts in `crate_folder`.
    File { path: PathBuf, crate_folder: PathBuf, modules: Vec<String> },
    /// A dependency, by its key in the manifest.
    Crate { key: String },
}

impl Kernels {
    /// `None` for a package that has none.
    pub(crate) fn of(
        package: &Package,
        settings: &Settings,
    ) -> Result<Option<Self>, Vec<Diagnostic>> {
        let files = settings.rust_sources.iter().map(|entry| (entry, file(package, &entry.value)));
        let crates =
            settings.rust_crates.iter().map(|entry| (entry, dependency(package, &entry.value)));
        let (mut units, mut errors) = (Vec::<Unit>::new(), Vec::new());
        for (Stated { value, location }, outcome) in files.chain(crates) {
            match outcome {
                Ok((name, _)) if units.iter().any(|it| it.name == name) => errors.push(
                    Diagnostic::error(format!(
                        "`{value}` would be a second module called `{name}`"
                    ))
                    .at(location.clone())
                    .help("list it once, or rename it"),
                ),
                Ok((name, place)) => units.push(Unit { name, place, location: location.clone() }),
                Err(error) => errors.push(error.at(location.clone())),
            }
        }
        if let Some(first) =
            settings.rust_sources.first().filter(|_| package.dependency(DEVICE).is_none())
        {
            let error =
                Diagnostic::error(format!("`rust-sources` needs `{DEVICE}` in `[dependencies]`"));
            errors.push(error.at(first.location.clone()).help(format!("run `cargo add {DEVICE}`")));
        }
        if !errors.is_empty() {
            return Err(errors);
        }
        Ok(settings.has_rust().then(|| Self { package: package.clone(), units }))
    }

    /// The keys of `rust-crates`.
    pub(super) fn crates(&self) -> impl Iterator<Item = &str> {
        self.units.iter().filter_map(|unit| match &unit.place {
            Place::Crate { key } => Some(key.as_str()),
            Place::File { .. } => None,
        })
    }
}

impl Unit {
    /// The path by which the package's own code names it.
    pub(crate) fn host_path(&self) -> Vec<String> {
        match &self.place {
            Place::File { modules, .. } => [&["crate".to_owned()], &modules[..]].concat(),
            Place::Crate { key } => vec![key.replace('-', "_")],
        }
    }
}

fn file(package: &Package, entry: &str) -> Fallible<(String, Place)> {
    let path = paths::normalized(&package.root.join(entry));
    let refuse =
        |problem, help| Err(Diagnostic::error(format!("`{entry}` {problem}")).help(help).into());
    if !path.is_file() || path.extension() != Some("rs".as_ref()) {
        return refuse(
            "is no Rust file",
            "name each file by its path from the package, as in `src/blas.rs`",
        );
    }
    if CRATE_ROOTS.iter().any(|root| path.ends_with(root)) {
        return refuse(
            "starts a crate, and is no module of one",
            "move the kernels to a file of their own, and list that",
        );
    }
    let own =
        if path.ends_with("mod.rs") { parent(&path).to_owned() } else { path.with_extension("") };
    let mut above = parent(&own).ancestors().take_while(|it| it.starts_with(&package.root));
    let crate_folder = above.find(|it| CRATE_ROOTS.iter().any(|root| it.join(root).is_file()));
    let crate_folder = crate_folder.unwrap_or(parent(&own)).to_owned();
    let modules: Vec<_> =
        paths::name_from(&crate_folder, &own).split('/').map(str::to_owned).collect();
    let is_word = |it: &String| syn::parse_str::<syn::Ident>(&format!("r#{it}")).is_ok();
    match modules.last().filter(|_| modules.iter().all(is_word)).cloned() {
        Some(name) => Ok((name, Place::File { path, crate_folder, modules })),
        None => refuse("has a name that no `mod` can declare", "use letters, digits and `_` in it"),
    }
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn dependency(package: &Package, key: &str) -> Fallible<(String, Place)> {
    if package.dependency(key).is_none() {
        let known =
            package.manifest["dependencies"].as_object().into_iter().flat_map(|it| it.keys());
        let help = suggest::nearest(key, known)
            .unwrap_or_else(|| "add it there, for every platform".to_owned());
        return Err(Diagnostic::error(format!("`{key}` is not in `[dependencies]`"))
            .help(help)
            .into());
    }
    Ok((key.to_owned(), Place::Crate { key: key.to_owned() }))
}
