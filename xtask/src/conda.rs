//! Programs from conda-forge that only some tasks need.

use std::fs;
use std::path::PathBuf;

use crate::process::{Result, Run, command, target_dir};

/// The folder `name` in the target folder, with `packages` installed in it.
pub(crate) fn prefix(name: &str, packages: &str) -> Result<PathBuf> {
    let prefix = target_dir().join(name);
    let receipt = prefix.join("installed");
    if fs::read_to_string(&receipt).ok().as_deref() != Some(packages) {
        eprintln!("Installing {name} from conda-forge into {}", prefix.display());
        let create = format!("create --quiet --yes --channel conda-forge {packages} --prefix");
        let created = command("micromamba", &create).arg(&prefix).run();
        created.map_err(|error| format!("{error}; this task needs micromamba"))?;
        fs::write(receipt, packages)?;
    }
    Ok(prefix)
}
