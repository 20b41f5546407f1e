//! Whether a stored set still is what its package's settings and sources would give.
//!
//! Only inputs count. A newer compiler, or other vendor tools, leave a set fresh.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use gpukernel_model::manifest::{LockedPackage, Origin, RustOrigin};
use serde_json::Value;
use walkdir::{DirEntry, WalkDir};

use super::lock::Lock;
use super::package::Package;
use super::{Fallible, cannot, digest, paths, scan};

/// How a package differs from what a set was made from.
#[derive(Debug, Default)]
pub struct Comparison {
    /// Each difference, in words. A fresh set has none.
    pub changes: Vec<String>,
    /// The files and folders that were looked at.
    pub examined: BTreeSet<PathBuf>,
    /// The paths at which a new file would be a difference.
    pub absent: BTreeSet<PathBuf>,
}

/// Compares `package`, as it is now, with `origin`. `out_dir` is that of the build script that asks.
pub fn compare(package: &Package, origin: &Origin, out_dir: Option<&Path>) -> Fallible<Comparison> {
    let mut changes = changed_keys("package", &origin.settings, &package.settings);
    if !package.is_packaged {
        let (then, now) = (&origin.workspace_settings, &package.workspace_settings);
        changes.extend(changed_keys("workspace", then, now));
        if !now.is_null() && package.member != origin.member {
            changes.push("the package moved in its workspace".to_owned());
        }
    }
    let mut examined = BTreeSet::from(package.manifests());
    if !changes.is_empty() {
        return Ok(Comparison { changes, examined, ..Comparison::default() });
    }

    if let Some(rust) = &origin.rust {
        let lock = Lock::of(package, out_dir);
        changes.extend(changed_crates(package, rust, lock.as_ref()));
        examined.extend(lock.map(|lock| lock.path));
    }

    // `cargo package` leaves behind what lies outside the package.
    let travels = |name: &str| !(package.is_packaged && origin.stays_behind(name));
    let mut settings = package.settings.clone();
    if let Some(Value::Array(entries)) = settings.get_mut("sources") {
        let name = |entry: &str| paths::name_from(&package.root, entry.as_ref());
        entries.retain(|entry| entry.as_str().is_none_or(|entry| travels(&name(entry))));
    }
    let mut found = scan::scan(&package.root, &settings, &origin.extensions)?;
    examined.append(&mut found.searched);
    for input in origin.inputs.iter().filter(|input| travels(&input.path)) {
        let (name, path) = (&input.path, package.root.join(&input.path));
        found.sources.remove(name);
        let exact = origin.data.iter().find(|data| data.path == *name);
        let is_same = |bytes: &[u8]| {
            digest::of_input(bytes) == input.sha256
                && exact.is_none_or(|data| digest::of_bytes(bytes) == data.sha256)
        };
        match fs::read(&path) {
            Ok(bytes) if is_same(&bytes) => {}
            Ok(_) => changes.push(format!("`{name}` changed")),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                changes.push(format!("`{name}` is gone"));
            }
            Err(cause) => return Err(cannot("read", &path)(cause)),
        }
        examined.insert(path);
    }
    let mut absent = BTreeSet::from_iter(found.absent);
    for name in origin.absent.iter().filter(|name| travels(name)) {
        let path = package.root.join(name).components().as_path().to_owned();
        if paths::has_appeared(&package.root, name) {
            // A new folder is better known by a file in it.
            let entries = WalkDir::new(&path).sort_by_file_name().into_iter().flatten();
            let file = entries.map(DirEntry::into_path).find(|it| it.is_file());
            found.sources.insert(paths::name_from(&package.root, file.as_ref().unwrap_or(&path)));
        }
        if path.exists() { &mut examined } else { &mut absent }.insert(path);
    }
    changes.extend(found.sources.iter().map(|name| format!("`{name}` is new")));
    Ok(Comparison { changes, examined, absent })
}

fn changed_keys(table: &str, then: &Value, now: &Value) -> Vec<String> {
    let keys = [then, now].into_iter().filter_map(Value::as_object).flat_map(|table| table.keys());
    let changed = keys.filter(|&key| then[key] != now[key]).collect::<BTreeSet<_>>();
    changed.iter().map(|key| format!("`{key}` changed in `[{table}.metadata.gpukernel]`")).collect()
}

/// What has become of the crates that Rust kernels were compiled with.
///
/// The users of a published package choose versions for themselves, and have no compiler. For them
/// only the crates that the settings name count, since the host's code shares their types.
fn changed_crates(package: &Package, then: &RustOrigin, lock: Option<&Lock>) -> Vec<String> {
    let mut changes = Vec::new();
    if !package.is_packaged {
        let changed = then
            .dependencies
            .iter()
            .filter(|(key, it)| package.dependency(key).as_ref() != Some(it));
        changes.extend(changed.map(|(key, _)| format!("the dependency `{key}` changed")));
        if package.forwarded_features() != then.forwarded {
            changes.push("`[features]` changed for one of `rust-crates`".to_owned());
        }
    }
    let is_named = |name: &str| {
        then.dependencies
            .iter()
            .any(|(key, entry)| entry["package"].as_str().unwrap_or(key) == name)
    };
    for LockedPackage { name, version, source, .. } in &then.packages {
        let is_same = |now: &LockedPackage| {
            now.name == *name
                && now.version == *version
                && (package.is_packaged || now.source == *source)
        };
        let is_wanted =
            |now: &LockedPackage| !package.is_packaged || now.name == *name && is_named(name);
        if lock.is_some_and(|lock| {
            lock.packages.iter().any(is_wanted) && !lock.packages.iter().any(is_same)
        }) {
            changes.push(format!("`Cargo.lock` no longer has the same `{name}` {version}"));
        }
    }
    changes
}
