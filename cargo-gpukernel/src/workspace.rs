//! Selects packages and features as Cargo does.

mod selection;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cargo_metadata::{Metadata, MetadataCommand};
use gpukernel_build::shared::package::Package;
use gpukernel_build::shared::{Fallible, set};
use gpukernel_model::Diagnostic;

pub(crate) use self::selection::{Features, Packages};
use crate::{environment, suggest};

pub(crate) struct Workspace(Metadata);

/// A package of the workspace.
#[derive(Clone, Copy)]
pub(crate) struct Member<'a>(pub(crate) &'a cargo_metadata::Package);

impl Workspace {
    /// The workspace of `manifest_path`, or of the current folder. Dependencies are not resolved,
    /// so this needs no network and writes no lock file.
    pub(crate) fn find(manifest_path: Option<&Path>) -> Fallible<Self> {
        let mut command = MetadataCommand::new();
        if let Some(path) = manifest_path {
            command.manifest_path(path);
        }
        command.no_deps().exec().map(Self).map_err(|cause| {
            let said = match cause {
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    anstream::adapter::strip_str(&stderr).to_string()
                }
                other => other.to_string(),
            };
            let error = Diagnostic::error("Cargo cannot read the workspace");
            error.note(said.trim().trim_start_matches("error: ")).into()
        })
    }

    pub(crate) fn root(&self) -> &Path {
        self.0.workspace_root.as_std_path()
    }

    /// Where `build` puts artifact sets unless it is told otherwise.
    pub(crate) fn default_out_dir(&self) -> Fallible<PathBuf> {
        let target = self.0.target_directory.as_std_path();
        // Cargo keeps the folder out of backups only if it is the one to make it.
        if !target.exists() {
            let tag = "Signature: 8a477f597d28d172789f06886806bc55\n";
            set::write_file(&target.join("CACHEDIR.TAG"), tag.as_bytes())?;
        }
        Ok(target.join("gpukernel"))
    }

    /// The members that `selection` names, whether or not they have kernels.
    pub(crate) fn members(&self, selection: &Packages) -> Fallible<Vec<Member<'_>>> {
        let mut members = if selection.workspace {
            self.0.workspace_packages()
        } else if selection.package.is_empty() {
            self.0.workspace_default_packages()
        } else {
            let named = selection.package.iter().map(|spec| self.named(spec));
            named.collect::<Fallible<Vec<_>>>()?.concat()
        };
        for spec in &selection.exclude {
            let excluded = self.named(spec)?;
            members.retain(|member| excluded.iter().all(|other| other.id != member.id));
        }
        members.sort_by_key(|member| &member.name);
        members.dedup_by_key(|member| &member.id);
        Ok(members.into_iter().map(Member).collect())
    }

    /// The members that `selection` names and that have kernels. There is at least one.
    pub(crate) fn select(&self, selection: &Packages) -> Fallible<Vec<Member<'_>>> {
        let (members, others): (Vec<_>, Vec<_>) =
            self.members(selection)?.into_iter().partition(|member| member.has_kernels());
        let by_name = others.iter().find(|other| selection.package.contains(&other.0.name));
        let message = match (by_name, &*others) {
            (Some(member), _) => format!("`{}` does not use gpukernel", member.0.name),
            _ if !members.is_empty() => return Ok(members),
            (_, [member]) => format!("`{}` does not use gpukernel", member.0.name),
            _ => "no selected package uses gpukernel".to_owned(),
        };
        let help =
            "run `cargo gpukernel init`, or select another package with `-p` or `--workspace`";
        Err(Diagnostic::error(message).help(help).into())
    }

    /// The member in the folder `root`, if there is one.
    pub(crate) fn at(&self, root: &Path) -> impl Iterator<Item = Member<'_>> {
        self.0.workspace_packages().into_iter().map(Member).filter(move |it| it.root() == root)
    }

    fn named(&self, spec: &str) -> Fallible<Vec<&cargo_metadata::Package>> {
        let all = self.0.workspace_packages();
        let pattern = glob::Pattern::new(spec).ok();
        let named = all.iter().copied().filter(|package| {
            pattern.as_ref().is_some_and(|pattern| pattern.matches(&package.name))
                || spec == format!("{}@{}", package.name, package.version)
        });
        let named: Vec<_> = named.collect();
        if named.is_empty() {
            let help = suggest::nearest(spec, all.iter().map(|package| &package.name));
            let error = Diagnostic::error(format!("the workspace has no package `{spec}`"));
            return Err(Diagnostic { help, ..error }.into());
        }
        Ok(named)
    }
}

impl Member<'_> {
    fn has_kernels(self) -> bool {
        self.0.metadata.get("gpukernel").is_some()
            || self.0.dependencies.iter().any(|dependency| dependency.name == "gpukernel-build")
    }

    pub(crate) fn root(self) -> PathBuf {
        self.0.manifest_path.parent().unwrap_or(&self.0.manifest_path).into()
    }

    /// Reads its settings, just as its build script will.
    pub(crate) fn package(self) -> Fallible<Package> {
        Package::read(&self.root(), environment::path("CARGO_HOME").as_deref())
    }

    /// The features that `flags` turn on; `None` for all.
    pub(crate) fn features(self, flags: &Features) -> Option<BTreeSet<String>> {
        if flags.all_features {
            return None;
        }
        let own = format!("{}/", self.0.name);
        let asked = asked_features(flags).map(|name| name.strip_prefix(&own).unwrap_or(name));
        let mut pending: Vec<_> =
            asked.chain((!flags.no_default_features).then_some("default")).collect();
        let mut on = BTreeSet::new();
        while let Some(name) = pending.pop() {
            // `dependency/feature` turns on the feature that an optional dependency has by its name.
            let name = name.split('/').next().unwrap_or(name);
            if let Some(implied) = self.0.features.get(name)
                && on.insert(name.to_owned())
            {
                pending.extend(implied.iter().map(String::as_str));
            }
        }
        Some(on)
    }
}

/// Refuses a feature that none of `members` has.
pub(crate) fn check_asked_features(members: &[Member<'_>], flags: &Features) -> Fallible<()> {
    let known: BTreeSet<_> = members.iter().flat_map(|member| member.0.features.keys()).collect();
    let is_known = |name: &str| name.contains('/') || known.iter().any(|known| *known == name);
    let Some(name) = asked_features(flags).find(|name| !is_known(name)) else { return Ok(()) };
    let error = Diagnostic::error(format!("no selected package has the feature `{name}`"));
    Err(Diagnostic { help: suggest::nearest(name, known), ..error }.into())
}

fn asked_features(flags: &Features) -> impl Iterator<Item = &str> {
    flags.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty())
}
