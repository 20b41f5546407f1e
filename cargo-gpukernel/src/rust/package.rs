//! The package that stands for the kernels alone: the files of `rust-sources` as one `no_std`
//! crate, with `rust-crates` as its dependencies.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use gpukernel_build::shared::lock::{CARGO_LOCK, Lock};
use gpukernel_build::shared::package::{self, CARGO_TOML, strings};
use gpukernel_build::shared::{Fallible, cannot, paths, set};
use gpukernel_model::Diagnostic;
use serde_json::{Value, json};

use super::{DEVICE, Kernels, Place};

/// The name of its crate, which no dependency has.
pub(super) const CRATE: &str = "__kernels";

/// Writes it to `folder`, as the package `name`. `features` are the user's that are on.
pub(super) fn write(
    kernels: &Kernels,
    features: &BTreeSet<String>,
    lock: Option<&Lock>,
    (folder, name): (&Path, &str),
) -> Fallible<()> {
    let user = &kernels.package;
    let workspace = lock.and_then(|it| it.path.parent()).unwrap_or(&user.workspace_root);
    let mut patch =
        package::read_manifest(workspace).map_or(Value::Null, |mut it| it.1["patch"].take());
    let sources = patch.as_object_mut().into_iter().flat_map(|it| it.values_mut());
    sources
        .filter_map(Value::as_object_mut)
        .flat_map(|it| it.values_mut())
        .for_each(|it| anchor(it, workspace));

    let edition = [&user.manifest["package"]["edition"], &user.workspace["package"]["edition"]];
    let mut declared: BTreeMap<_, _> =
        user.features.iter().map(|it| (it.as_str(), json!([]))).collect();
    let on = features.iter().filter(|it| user.features.contains(*it) && *it != "default");
    declared.insert("default", on.map(String::as_str).collect());
    let manifest = json!({
        "package": {
            "name": name,
            "version": "0.0.0",
            "edition": edition.into_iter().find_map(Value::as_str).unwrap_or("2015"),
        },
        "lib": { "name": CRATE, "path": "lib.rs" },
        "dependencies": dependencies(kernels, features),
        "features": declared,
        "patch": patch.as_object().cloned().unwrap_or_default(),
        "workspace": { "resolver": "3" },
    });
    let manifest =
        toml::to_string(&manifest).map_err(|cause| Diagnostic::error(cause.to_string()))?;
    set::write_file(&folder.join(CARGO_TOML), manifest.as_bytes())?;
    set::write_file(&folder.join("lib.rs"), crate_root(kernels).as_bytes())?;
    let locked = lock.map(|it| fs::read(&it.path).map_err(cannot("read", &it.path))).transpose()?;
    set::write_file(&folder.join(CARGO_LOCK), &locked.unwrap_or_else(|| b"version = 4".into()))
}

/// Makes the `path` of a dependency absolute.
fn anchor(entry: &mut Value, base: &Path) {
    if let Some(path) = entry["path"].as_str() {
        entry["path"] = paths::normalized(&base.join(path)).to_string_lossy().into();
    }
}

fn dependencies<'a>(kernels: &'a Kernels, features: &BTreeSet<String>) -> BTreeMap<&'a str, Value> {
    let user = &kernels.package;
    let mut forwarded = user.forwarded_features();
    forwarded.retain(|feature, _| features.contains(feature));
    let forwarded: Vec<_> = forwarded.values().flatten().collect();
    let entries = kernels.crates().chain([DEVICE]).filter_map(|key| {
        let mut entry = user.dependency(key)?;
        let (strong, weak) = (format!("{key}/"), format!("{key}?/"));
        let is_on = forwarded
            .iter()
            .any(|it| it.strip_prefix("dep:") == Some(key) || it.starts_with(&strong));
        if entry.as_object_mut()?.remove("optional") == Some(true.into()) && !is_on && key != DEVICE
        {
            return None;
        }
        let more =
            forwarded.iter().filter_map(|it| it.strip_prefix(&strong).or(it.strip_prefix(&weak)));
        entry["features"] = strings(&entry["features"]).chain(more).collect();
        anchor(&mut entry, &user.root);
        Some((key, entry))
    });
    entries.collect()
}

/// Declares each file at the path that it has in the user's crate, so that `crate::` and `mod`
/// mean the same in both.
fn crate_root(kernels: &Kernels) -> String {
    let mut by_crate = BTreeMap::<_, Vec<&[String]>>::new();
    for unit in &kernels.units {
        if let Place::File { crate_folder, modules, .. } = &unit.place {
            by_crate.entry(crate_folder).or_default().push(modules);
        }
    }
    let crates = by_crate.iter().enumerate().map(|(index, (folder, files))| {
        // A module in a file that `path` names would look for its own modules beside it.
        format!(
            "#[path = {folder:?}]\nmod __{index} {{ {} }}\npub use __{index}::*;\n",
            declarations(files)
        )
    });
    format!("#![no_std]\n#![allow(unused)]\n{}", crates.collect::<String>())
}

fn declarations(files: &[&[String]]) -> String {
    let mut below = BTreeMap::<_, Vec<_>>::new();
    for (first, rest) in files.iter().filter_map(|path| path.split_first()) {
        below.entry(first).or_default().push(rest);
    }
    let declare =
        |(name, below): (&String, Vec<&[String]>)| match below.iter().any(|it| it.is_empty()) {
            // It declares those below it itself.
            true => format!("pub mod r#{name};"),
            false => format!("pub mod r#{name} {{ {} }}", declarations(&below)),
        };
    below.into_iter().map(declare).collect()
}

/// The path of a module of `rust-sources`, as `module_path!` gives it.
pub(super) fn module_path(kernels: &Kernels, folder: &Path, modules: &[String]) -> String {
    let earlier = kernels.units.iter().filter_map(|unit| match &unit.place {
        Place::File { crate_folder, .. } => Some(crate_folder).filter(|it| it.as_path() < folder),
        Place::Crate { .. } => None,
    });
    format!("{CRATE}::__{}::{}", earlier.collect::<BTreeSet<_>>().len(), modules.join("::"))
}
