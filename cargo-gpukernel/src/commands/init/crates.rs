//! Where a package gets our crates from.

use std::fs;
use std::path::{Path, PathBuf};

use gpukernel_build::shared::package::CARGO_TOML;
use gpukernel_build::shared::{Fallible, paths};
use gpukernel_model::Diagnostic;
use toml_edit::{DocumentMut, InlineTable, Item, Value};

use crate::cli::Init;
use crate::environment;

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) enum Crates {
    Registry,
    Git(String),
    /// Their parent, as the manifest is to name it.
    Folder(PathBuf),
}

impl Crates {
    /// For the package in `root`, whose workspace is in `workspace`.
    pub(super) fn choose(args: &Init, root: &Path, workspace: &Path) -> Fallible<Self> {
        let (folder, is_relative) = match (&args.git, &args.path, of_archive()) {
            (Some(url), ..) => return Ok(Self::Git(url.to_string())),
            (None, None, None) => return Ok(Self::Registry),
            (None, None, Some(folder)) => (folder, false),
            (None, Some(path), _) => (environment::current_dir()?.join(path), path.is_relative()),
        };
        if !has_crates(&folder) {
            let path = folder.join("gpukernel");
            let error = Diagnostic::error(format!("there is no crate at `{}`", path.display()));
            return Err(error.help("`--path` names the root of a checkout of gpukernel").into());
        }
        check_apart(&paths::normalized(&folder), workspace)?;
        Ok(Self::Folder(if is_relative { paths::name_from(root, &folder).into() } else { folder }))
    }

    pub(super) fn dependency(&self, name: &str) -> Value {
        let source = match self {
            Self::Registry => return VERSION.into(),
            Self::Git(url) => ("git", url.clone()),
            Self::Folder(folder) => ("path", folder.join(name).to_string_lossy().into_owned()),
        };
        // `cargo package` refuses a dependency that has no version.
        InlineTable::from_iter([("version", VERSION.to_owned()), source]).into()
    }

    pub(super) fn warning(&self) -> Option<Diagnostic> {
        matches!(self, Self::Registry).then(|| {
            Diagnostic::warning(
                "the gpukernel crates are not published, so Cargo may not find them",
            )
            .help("run `init` again with `--git URL` of their repository, or `--path CHECKOUT`")
        })
    }
}

/// Whether `entry` is just what `init` writes for the crate `name` when no flag says otherwise.
pub(super) fn is_default(name: &str, entry: &Item) -> bool {
    let written = |value: &Value| value.clone().decorated("", "").to_string();
    let mut defaults = [Crates::Registry].into_iter().chain(of_archive().map(Crates::Folder));
    defaults.any(|it| entry.as_value().map(written) == Some(written(&it.dependency(name))))
}

/// The folder of crates that lies beside this command in its archive.
fn of_archive() -> Option<PathBuf> {
    Some(std::env::current_exe().ok()?.with_file_name("crates")).filter(|it| has_crates(it))
}

fn has_crates(folder: &Path) -> bool {
    folder.join("gpukernel-build").join(CARGO_TOML).is_file()
}

/// Cargo makes members of the dependencies that lie inside a workspace, and would then look for
/// what ours inherit in the wrong manifest.
fn check_apart(folder: &Path, workspace: &Path) -> Fallible<()> {
    let inside = folder.strip_prefix(workspace).ok().filter(|it| !it.as_os_str().is_empty());
    let manifest = fs::read_to_string(workspace.join(CARGO_TOML)).ok();
    let manifest = manifest.and_then(|it| it.parse::<DocumentMut>().ok()).unwrap_or_default();
    let Some((inside, table)) = inside.zip(manifest.get("workspace")) else { return Ok(()) };
    let excluded = table.get("exclude").and_then(Item::as_array).into_iter().flatten();
    if excluded.filter_map(Value::as_str).any(|it| folder.starts_with(workspace.join(it))) {
        return Ok(());
    }
    let message =
        format!("the gpukernel crates in `{}` lie inside your workspace", folder.display());
    let help = format!("move them out of it, or add {inside:?} to `exclude` in `[workspace]`");
    Err(Diagnostic::error(message).help(help).into())
}
