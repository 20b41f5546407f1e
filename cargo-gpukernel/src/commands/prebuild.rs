//! `cargo gpukernel prebuild`: the artifact set that a package carries to its users.

use gpukernel_build::shared::package::{PREBUILT_DIR, Package};
use gpukernel_build::shared::set::{self, ArtifactSet};
use gpukernel_build::shared::{Fallible, freshness};
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::Wanted;

use super::for_each;
use crate::cli::Packages;
use crate::failure::Result;
use crate::out_dir::Owner;
use crate::session::{Goal, Session};
use crate::settings::Settings;
use crate::shell::Shell;
use crate::unit::{self, Unit};
use crate::workspace::Workspace;

/// Every feature, every target and every host in the settings, whatever the environment says.
fn everything(settings: &Settings) -> Wanted {
    Wanted { hosts: settings.cpu_hosts.clone(), ..Wanted::default() }
}

pub(super) fn write(packages: &Packages, session: &mut Session<'_>) -> Result<()> {
    let workspace = Workspace::find(packages.manifest_path.as_deref())?;
    for_each(session, workspace.select(packages)?, |session, member| {
        let package = member.package()?;
        let folder = package.prebuilt_dir();
        let unit = Unit::of_package(package, &[], session.shell)?;
        let set = session
            .build(&unit, &Goal { wanted: everything(&unit.settings), ..Goal::default() })?;
        session.install(&set, &folder, Owner::Us)
    })
}

/// Checks what a build script checks. It compiles nothing, so another compiler's set passes.
pub(super) fn check(packages: &Packages, shell: &Shell) -> Result<()> {
    let workspace = Workspace::find(packages.manifest_path.as_deref())?;
    let mut errors = Vec::new();
    for member in workspace.select(packages)? {
        let package = member.package()?;
        let settings = unit::read_settings(&package, shell)?;
        let notes = faults(&package, &settings).unwrap_or_else(|error| vec![error.message]);
        let name = &package.name;
        if notes.is_empty() {
            shell.status("Fresh", shell.shorten(&package.prebuilt_dir()));
        } else {
            let error =
                Diagnostic::error(format!("the prebuilt kernels of `{name}` are out of date"));
            errors.push(Diagnostic {
                notes,
                ..error.help(format!("run `cargo gpukernel prebuild -p {name}`"))
            });
        }
    }
    shell.check(&errors)
}

fn faults(package: &Package, settings: &Settings) -> Fallible<Vec<String>> {
    if !set::exists(&package.prebuilt_dir()) {
        return Ok(vec![format!("there is no `{PREBUILT_DIR}`")]);
    }
    let mut manifest = ArtifactSet::read(&package.prebuilt_dir())?.manifest;
    let changes = freshness::compare(package, &manifest.origin)?.changes;
    if !changes.is_empty() {
        return Ok(changes);
    }
    // The default hosts are a release's own, so only those that the settings name must be there.
    let names_hosts = [&package.settings, &package.workspace_settings]
        .iter()
        .any(|it| it.get("cpu-hosts").is_some());
    let absent = manifest.narrow(&everything(settings)).into_iter();
    let absent = absent.filter(|absent| names_hosts || absent.host.is_none());
    Ok(absent.map(|absent| format!("{absent} is missing")).collect())
}
