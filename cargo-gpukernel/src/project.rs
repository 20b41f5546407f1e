//! What one artifact set is made from: a package, or some loose files.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use gpukernel_build::shared::package::{CARGO_TOML, Package};
use gpukernel_build::shared::protocol::Generated;
use gpukernel_build::shared::{paths, scan, set};
use gpukernel_compiler::Language;
use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::Origin;
use serde_json::Value;

use crate::advice::Medium;
use crate::failure::{Failure, Result};
use crate::settings::{Document, Node, Settings};
use crate::shell::Shell;
use crate::{rust, suggest};

#[derive(Debug)]
pub(crate) struct Project {
    /// The package's name. Loose files have none.
    pub(crate) package: Option<String>,
    /// The folder that names start from.
    pub(crate) root: PathBuf,
    pub(crate) settings: Settings,
    /// What the manifest will say of the settings.
    pub(crate) origin: Origin,
    /// The path of each source, by its name.
    pub(crate) sources: BTreeMap<String, PathBuf>,
    /// The files and folders that were searched for sources.
    pub(crate) searched: BTreeSet<PathBuf>,
    /// The default folder of sources, if it is not there.
    pub(crate) absent: Option<PathBuf>,
    pub(crate) rust: Option<rust::Kernels>,
}

impl Project {
    /// Checks the settings of `package`, and finds its sources.
    pub(crate) fn of_package(
        mut package: Package,
        generated: &[Generated],
        shell: &Shell,
    ) -> Result<Self> {
        if package.is_packaged
            && let Ok(prebuilt) = set::read_manifest(&package.prebuilt_dir())
        {
            package.restore_workspace(&prebuilt.origin);
        }
        let settings = read_settings(&package, shell)?;
        let extensions = extensions();
        let found = scan::scan(&package.root, &package.settings, &extensions)?;
        let by_name = found.sources.into_iter().map(|name| (name.clone(), package.root.join(name)));
        let added = generated.iter().map(|source| (source.name.clone(), source.path.clone()));
        let project = Self {
            rust: rust::Kernels::of(&package, &settings)
                .map_err(|errors| reported(&errors, shell))?,
            sources: by_name.chain(added).collect(),
            searched: found.searched,
            absent: found.absent,
            package: Some(package.name),
            root: package.root,
            settings,
            origin: Origin {
                settings: package.settings,
                workspace_settings: package.workspace_settings,
                member: package.member,
                extensions,
                ..Origin::default()
            },
        };
        shell.check(&project.check_entries(&found.fruitless))?;
        Ok(project)
    }

    /// The project of `files`, whose paths and those in `settings` start from `root`.
    pub(crate) fn of_files(
        root: PathBuf,
        files: &[PathBuf],
        settings: Value,
        shell: &Shell,
    ) -> Result<Self> {
        let nowhere = Document::default();
        let [own, workspace] =
            [&settings, &Value::Null].map(|value| Node::root(value, &nowhere, None));
        let checked =
            Settings::read(&root, own, workspace, "").map_err(|errors| reported(&errors, shell))?;
        if checked.has_rust() {
            let error = Diagnostic::error("kernels in Rust need a package, with its dependencies");
            return Err(error.help("run `cargo gpukernel init --rust` in one").into());
        }
        Ok(Self {
            rust: None,
            package: None,
            sources: files
                .iter()
                .map(|file| (paths::name_from(&root, file), root.join(file)))
                .collect(),
            searched: BTreeSet::new(),
            absent: None,
            root,
            settings: checked,
            origin: Origin { settings, extensions: extensions(), ..Origin::default() },
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sources.is_empty() && self.rust.is_none()
    }

    /// What to call it in a status line.
    pub(crate) fn title(&self) -> String {
        let files = || crate::shell::counted(self.sources.len(), "file");
        self.package.clone().unwrap_or_else(files)
    }

    /// Where its settings are written.
    pub(crate) fn medium(&self) -> Medium {
        if self.package.is_some() { Medium::CargoToml } else { Medium::Flags }
    }

    /// What to tell someone who named no target.
    pub(crate) fn how_to_name_targets(&self) -> &'static str {
        match self.medium() {
            Medium::CargoToml => {
                "add these lines to Cargo.toml, with the chips that you need:\n\n\
                 [package.metadata.gpukernel]\ntargets = [\"sm_80\", \"gfx942\", \"cpu\"]"
            }
            Medium::Flags => "pass the chips that you need, as in `--chips sm_80,gfx942`",
        }
    }

    /// What there is to say of the entries of `sources` at the places `fruitless`.
    fn check_entries(&self, fruitless: &[usize]) -> Vec<Diagnostic> {
        let kinds = format!("sources end in .{}", extensions().join(", ."));
        let stated = self.settings.sources.as_deref().unwrap_or_default();
        let entries = fruitless.iter().filter_map(|&place| stated.get(place));
        let mut diagnostics: Vec<_> = entries
            .map(|entry| {
                let (name, path) = (&entry.value, self.root.join(&entry.value));
                let diagnostic = if path.is_file() && name.ends_with(".rs") {
                    Diagnostic::error(format!("`{name}` is no source"))
                        .help("list it in `rust-sources`")
                } else if path.is_file() {
                    Diagnostic::error(format!("`{name}` is no source")).note(&kinds)
                } else if path.exists() || name.contains(['*', '?', '[']) {
                    Diagnostic::warning(format!("`{name}` leads to no source")).note(&kinds)
                } else {
                    let help = "paths in `sources` start from the package's folder";
                    Diagnostic::error(format!("`{name}` does not exist")).help(help)
                };
                diagnostic.at(entry.location.clone())
            })
            .collect();
        if self.is_empty() && self.settings.sources.is_none() {
            let folder = self.root.join(scan::DEFAULT_SOURCES);
            diagnostics.push(
                Diagnostic::error(format!("`{}` has no kernel sources", self.title()))
                    .note(format!("looked in `{}`; {kinds}", folder.display()))
                    .help(
                        "put them there, or set `sources` in `[package.metadata.gpukernel]`; \
                         `sources = []` suits a package whose build script generates them all",
                    ),
            );
        }
        diagnostics
    }
}

/// Checks a package's settings, and shows what is wrong with them.
pub(crate) fn read_settings(package: &Package, shell: &Shell) -> Result<Settings> {
    let read = |folder: &Path| Document::read(&folder.join(CARGO_TOML));
    let (own, shared) = (read(&package.root), read(&package.workspace_root));
    let (own_syntax, shared_syntax) = (own.syntax("package"), shared.syntax("workspace"));
    let settings = Settings::read(
        &package.root,
        Node::root(&package.settings, &own, own_syntax.as_ref()),
        Node::root(&package.workspace_settings, &shared, shared_syntax.as_ref()),
        &package.member,
    );
    let settings = settings.map_err(|errors| reported(&errors, shell))?;
    shell.check(&check_required_features(&settings, &package.features))?;
    Ok(settings)
}

/// The errors for `required-features` that are not among `declared`. Such a module could never be
/// compiled.
fn check_required_features(settings: &Settings, declared: &BTreeSet<String>) -> Vec<Diagnostic> {
    let required = settings.rules.iter().flat_map(|rule| &rule.required_features);
    let unknown = required.filter(|feature| !declared.contains(&feature.value));
    let errors = unknown.map(|feature| {
        let help = suggest::nearest(&feature.value, declared);
        Diagnostic::error(format!("the package has no feature `{}`", feature.value))
            .at(feature.location.clone())
            .help(help.unwrap_or_else(|| "add it to `[features]`".to_owned()))
    });
    errors.collect()
}

fn reported(errors: &[Diagnostic], shell: &Shell) -> Failure {
    errors.iter().for_each(|error| shell.diagnostic(error));
    Failure::Reported
}

/// The extensions that make a file a source.
pub(crate) fn extensions() -> Vec<String> {
    Language::EXTENSIONS.iter().map(|&(extension, _)| extension.to_owned()).collect()
}
