//! `cargo gpukernel prebuild`: the artifact set that a package carries to its users.

use gpukernel_build::shared::package::{PREBUILT_DIR, Package};
use gpukernel_build::shared::set::{self, ArtifactSet};
use gpukernel_build::shared::{Fallible, freshness};
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::Wanted;

use super::for_each;
use crate::failure::Result;
use crate::out_dir::Owner;
use crate::project::{self, Project};
use crate::session::{Goal, Session};
use crate::settings::Settings;
use crate::shell::Shell;
use crate::workspace::{Features, Packages, Workspace};

/// Every feature, every target and every host in the settings, whatever the environment says.
fn everything(settings: &Settings) -> Wanted {
    Wanted { hosts: settings.cpu_hosts.clone(), ..Wanted::default() }
}

fn nothing_to_prebuild(package: &str) -> Diagnostic {
    Diagnostic::error(format!("`{package}` has no kernel sources of its own to prebuild"))
        .note("those that a build script adds with `Build::source` cannot be prebuilt")
        .help("put the sources in `kernels/`, or name them in `sources`")
}

pub(super) fn write(packages: &Packages, session: &mut Session<'_>) -> Result<()> {
    let workspace = Workspace::find(packages.manifest_path.as_deref())?;
    for_each(session, workspace.select(packages)?, |session, member| {
        let package = member.package()?;
        let folder = package.prebuilt_dir();
        let name = package.name.clone();
        let project = Project::of_package(package, &[], session.shell)?;
        if project.is_empty() {
            return Err(nothing_to_prebuild(&name).into());
        }
        let goal = Goal {
            wanted: everything(&project.settings),
            host_code_hosts: Some(project.settings.host_code_hosts.clone()),
            rust_features: member.features(&Features::default()),
            ..Goal::default()
        };
        let set = session.build(&project, &goal)?;
        session.install(&set, &folder, Owner::Us)
    })
}

/// Checks what a build script checks. It compiles nothing, so another compiler's set passes.
pub(super) fn check(packages: &Packages, shell: &Shell) -> Result<()> {
    let workspace = Workspace::find(packages.manifest_path.as_deref())?;
    let mut errors = Vec::new();
    for member in workspace.select(packages)? {
        let package = member.package()?;
        let settings = project::read_settings(&package, shell)?;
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
    let changes = freshness::compare(package, &manifest.origin, None)?.changes;
    if !changes.is_empty() {
        return Ok(changes);
    }
    if manifest.origin.inputs.is_empty() && manifest.origin.rust.is_none() {
        return Ok(vec![nothing_to_prebuild(&package.name).message]);
    }
    // The default hosts are a release's own, so only those that the settings name must be there.
    let names_hosts = [&package.settings, &package.workspace_settings]
        .iter()
        .any(|it| it.get("cpu-hosts").is_some());
    let absent = manifest.narrow(&everything(settings)).into_iter();
    let absent = absent.filter(|absent| match (absent.chip, &absent.host) {
        (_, None) => true,
        (Some(_), Some(_)) => names_hosts,
        (None, Some(host)) => settings.host_code_hosts.contains(host),
    });
    Ok(absent.map(|absent| format!("{absent} is missing")).collect())
}
