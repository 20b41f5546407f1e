//! The build with which `cargo package` and `cargo publish` check their work. It has a copy of the
//! package, which lacks the workspace's settings and whatever else lies outside.

use std::fs;
use std::path::PathBuf;

use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::Origin;
use serde_json::Value;

use crate::cargo;
use crate::shared::package::{CARGO_TOML, Package};
use crate::shared::{Fallible, freshness};

/// Whether this is such a build. Cargo unpacks the crate into `package/NAME-VERSION` in the target
/// folder.
pub(crate) fn is_verification(package: &Package) -> bool {
    let version = cargo::unwatched("CARGO_PKG_VERSION").unwrap_or_default();
    let folder = format!("package/{}-{}", package.name, version.display());
    package.is_packaged && package.root.ends_with(folder)
}

/// The changes, since `origin`, to what `copy` lacks.
pub(crate) fn changes_left_behind(copy: &Package, origin: &Origin) -> Fallible<Vec<String>> {
    let manifest = fs::read(copy.root.join("Cargo.toml.orig")).ok();
    let mut roots = surroundings(copy).into_iter().map(|folder| folder.join(&origin.member));
    let root =
        roots.find(|root| manifest.is_some() && fs::read(root.join(CARGO_TOML)).ok() == manifest);
    if let Some(root) = root {
        let original = Package::read(&root, cargo::home().as_deref())?;
        return Ok(freshness::compare(&original, origin, None)?.changes);
    }
    if origin.workspace_settings.is_null()
        && !origin.inputs.iter().any(|input| origin.stays_behind(&input.path))
    {
        return Ok(Vec::new());
    }
    let message = "the prebuilt kernels depend on the package's workspace, which is not in sight";
    Err(Diagnostic::error(message).help("run Cargo in the workspace's folder").into())
}

/// Refuses a `copy` with no prebuilt set, if its users would compile other kernels than its
/// workspace does.
pub(crate) fn check_settings_travel(copy: &Package) -> Fallible<()> {
    let read = |folder: &PathBuf| Package::read(folder, cargo::home().as_deref()).ok();
    let Some(near) = surroundings(copy).iter().find_map(read) else { return Ok(()) };
    let lost = lost_keys(&near.workspace_settings, &copy.settings);
    if lost.is_empty() {
        return Ok(());
    }
    Err(Diagnostic::error(format!("the published crate would lose `{}`", lost.join("`, `")))
        .note("Cargo drops `[workspace.metadata.gpukernel]` on publishing")
        .help(
            "ship a set from `cargo gpukernel prebuild`, or repeat them in the package's settings",
        )
        .into())
}

/// The keys of the table `shared` that change the images, and that `own` does not make up for.
fn lost_keys(shared: &Value, own: &Value) -> Vec<String> {
    let is_lost = |&(key, value): &(&String, &Value)| match (key.as_str(), value) {
        (key, _) if key == "cpu-hosts" || key.starts_with("max-") => false,
        (_, Value::Object(_)) => !lost_keys(value, &own[key]).is_empty(),
        ("defines" | "clang-args", Value::Array(entries)) => {
            entries.iter().any(|entry| own[key].as_array().is_none_or(|own| !own.contains(entry)))
        }
        _ => own[key].is_null(),
    };
    shared.as_object().into_iter().flatten().filter(is_lost).map(|(key, _)| key.clone()).collect()
}

/// Where the workspace that `copy` was made from can be. Cargo does not say, but it lies around the
/// folder that Cargo runs in, or around the target folder.
fn surroundings(copy: &Package) -> Vec<PathBuf> {
    let started_in = folder_of_cargo().unwrap_or_default();
    let around = started_in.ancestors().chain(copy.root.ancestors().skip(1));
    around.filter(|folder| folder.is_absolute()).map(Into::into).collect()
}

#[cfg(target_os = "linux")]
fn folder_of_cargo() -> Option<PathBuf> {
    fs::read_link(format!("/proc/{}/cwd", std::os::unix::process::parent_id())).ok()
}

#[cfg(not(target_os = "linux"))]
fn folder_of_cargo() -> Option<PathBuf> {
    cargo::unwatched("PWD").map(PathBuf::from)
}
