//! Whether a stored set still is what its package's settings and sources would give.
//!
//! Only inputs count. A newer compiler, or other vendor tools, leave a set fresh.

use std::collections::BTreeSet;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use gpukernel_model::manifest::Origin;
use serde_json::Value;

use super::package::Package;
use super::{Fallible, cannot, digest, paths, scan};

/// How a package differs from what a set was made from.
#[derive(Debug, Default)]
pub struct Comparison {
    /// Each difference, in words. A fresh set has none.
    pub changes: Vec<String>,
    /// The files and folders that were looked at.
    pub examined: BTreeSet<PathBuf>,
}

/// Compares `package`, as it is now, with `origin`.
pub fn compare(package: &Package, origin: &Origin) -> Fallible<Comparison> {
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
        return Ok(Comparison { changes, examined });
    }

    // `cargo package` leaves behind what lies outside the package.
    let travels = |name: &str| !(package.is_packaged && paths::is_outside(name));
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
        match fs::read(&path) {
            Ok(bytes) if digest::of_input(&bytes) == input.sha256 => {}
            Ok(_) => changes.push(format!("`{name}` changed")),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                changes.push(format!("`{name}` is gone"));
            }
            Err(cause) => return Err(cannot("read", &path)(cause)),
        }
        examined.insert(path);
    }
    for name in origin.absent.iter().filter(|name| travels(name)) {
        let path = package.root.join(name);
        found.sources.extend(path.is_file().then(|| name.clone()));
        examined.extend(path.parent().filter(|&folder| folder != package.root).map(Into::into));
    }
    changes.extend(found.sources.iter().map(|name| format!("`{name}` is new")));
    Ok(Comparison { changes, examined })
}

fn changed_keys(table: &str, then: &Value, now: &Value) -> Vec<String> {
    let keys = [then, now].into_iter().filter_map(Value::as_object).flat_map(|table| table.keys());
    let changed = keys.filter(|&key| then[key] != now[key]).collect::<BTreeSet<_>>();
    changed.iter().map(|key| format!("`{key}` changed in `[{table}.metadata.gpukernel]`")).collect()
}
