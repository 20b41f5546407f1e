//! Runs the pinned Cargo, apart from any that runs this program, and reads what it says.

use std::collections::BTreeSet;
use std::env;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use cargo_metadata::diagnostic::{self, DiagnosticLevel};
use cargo_metadata::{Artifact, Message};
use gpukernel_build::shared::lock::Lock;
use gpukernel_build::shared::package::CARGO_TOML;
use gpukernel_build::shared::{cannot, digest, paths};
use gpukernel_compiler::rust::{Rustc, TARGET};
use gpukernel_model::{Diagnostic, Location, Severity};

use super::origin::{self, Inputs};
use super::wrapper::{self, Setting};
use super::{Kernels, Place, Unit, package};
use crate::failure::{Failure, Result};
use crate::shell::Shell;

/// The variables that Cargo is left: where its downloads are, and where a linker for macros is.
const KEPT: [&str; 6] = ["CARGO_HOME", "HOME", "PATH", "TMPDIR", "LD_LIBRARY_PATH", "LIBRARY_PATH"];

/// Those that say which registries there are.
const KEPT_PREFIXES: [&str; 2] = ["CARGO_REGISTRIES_", "CARGO_SOURCE_"];

/// How many programs may run at a time.
#[derive(Clone)]
pub(crate) struct Jobs {
    pub(crate) most: NonZero<usize>,
    pub(crate) server: Option<jobserver::Client>,
}

/// One run of Cargo.
pub(crate) struct Build<'a, 'k> {
    pub(crate) kernels: &'k Kernels,
    pub(crate) rustc: &'a Rustc,
    /// The package's features that are on; `None` for all.
    pub(crate) features: Option<&'a BTreeSet<String>>,
    /// The `OUT_DIR` of the build script that asks, if one does.
    pub(crate) script_dir: Option<&'a Path>,
    pub(crate) workshop: &'a Path,
    pub(crate) jobs: &'a Jobs,
}

/// What Cargo made.
pub(crate) struct Built<'a> {
    /// That of each crate, in an order that does not depend on the machine.
    pub(crate) bitcode: Vec<PathBuf>,
    /// The units that features have not turned off, each with its Rust path and its first file.
    pub(crate) units: Vec<(&'a Unit, String, PathBuf)>,
    pub(crate) inputs: Inputs,
    pub(crate) was_fresh: bool,
}

impl<'k> Build<'_, 'k> {
    pub(crate) fn run(&self, shell: &Shell) -> Result<Built<'k>> {
        let user = &self.kernels.package;
        let name =
            format!("kernels-{:.16}", digest::of_bytes(user.root.as_os_str().as_encoded_bytes()));
        let (folder, features) =
            (self.workshop.join(&name), self.features.unwrap_or(&user.features));
        let lock = Lock::of(user, self.script_dir);
        package::write(self.kernels, features, lock.as_ref(), (&folder, &name))?;

        let artifacts = self.artifacts(&folder, shell)?;
        let out_dir = self.workshop.join("target").join(TARGET).join("release");
        let mut crates: Vec<_> =
            artifacts.iter().filter_map(|it| Some((it, bitcode(it, &out_dir)?))).collect();
        crates
            .sort_by_key(|(it, _)| (&it.target.name, it.package_id.repr.rsplit(['#', '@']).next()));

        let units = self.kernels.units.iter().filter_map(|unit| match &unit.place {
            Place::File { path, crate_folder, modules } => Some((
                unit,
                package::module_path(self.kernels, crate_folder, modules),
                path.clone(),
            )),
            Place::Crate { key } => {
                let entry = user.dependency(key)?;
                let wanted = entry["package"].as_str().unwrap_or(key);
                let (found, _) = crates.iter().find(|(it, _)| package_name(it) == wanted)?;
                Some((unit, found.target.name.clone(), found.target.src_path.clone().into()))
            }
        });
        let read = origin::Read {
            build: self,
            artifacts: &artifacts,
            features,
            folder: &folder,
            name: &name,
        };
        Ok(Built {
            units: units.collect(),
            inputs: read.inputs(&out_dir, lock)?,
            was_fresh: artifacts.iter().all(|it| it.fresh),
            bitcode: crates.into_iter().map(|(_, path)| path).collect(),
        })
    }

    fn command(&self, folder: &Path) -> Result<Command> {
        let (rustc, root) = (self.rustc.program("rustc"), &self.kernels.package.root);
        let setting = Setting { rustc: rustc.clone(), root: root.clone() };
        let setting = serde_json::to_string(&setting).map_err(|_| {
            Diagnostic::error(format!("the path `{}` is not Unicode", root.display()))
        })?;
        let is_kept = |name: &str| {
            KEPT.contains(&name) || KEPT_PREFIXES.iter().any(|it| name.starts_with(it))
        };
        let mut cargo = Command::new(self.rustc.program("cargo"));
        cargo
            // The configuration that is found from here says where crates come from.
            .current_dir(root)
            .env_clear()
            .envs(env::vars_os().filter(|(name, _)| is_kept(&name.to_string_lossy())))
            .env("RUSTC", rustc)
            .env(
                "RUSTC_WRAPPER",
                env::current_exe().map_err(cannot("find", "this program".as_ref()))?,
            )
            .env(wrapper::VARIABLE, setting)
            // These outrank the rest of that configuration.
            .envs(
                [
                    "RUSTC_WORKSPACE_WRAPPER",
                    "CARGO_ENCODED_RUSTFLAGS",
                    "CARGO_BUILD_DEP_INFO_BASEDIR",
                ]
                .map(|it| (it, "")),
            )
            .envs(
                ["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"]
                    .map(|it| (it, self.workshop.join("target"))),
            )
            .envs([
                ("RUSTC_BOOTSTRAP", "1"),
                ("CARGO_INCREMENTAL", "0"),
                ("CARGO_TERM_COLOR", "never"),
            ])
            .args(["build", "--release", "--offline", "--quiet", "--target", TARGET])
            // By contents, since a file that is restored or checked out can have any time.
            .args(["-Zchecksum-freshness", "--message-format=json-diagnostic-rendered-ansi"])
            .arg(format!("--jobs={}", self.jobs.most))
            .arg("--manifest-path")
            .arg(folder.join(CARGO_TOML))
            .stdin(Stdio::null());
        self.jobs.server.iter().for_each(|server| server.configure(&mut cargo));
        Ok(cargo)
    }

    fn artifacts(&self, folder: &Path, shell: &Shell) -> Result<Vec<Artifact>> {
        let output =
            self.command(folder)?.output().map_err(cannot("run", &self.rustc.program("cargo")))?;
        let (mut artifacts, mut diagnostics) = (Vec::new(), Vec::new());
        for message in Message::parse_stream(&*output.stdout).flatten() {
            match message {
                Message::CompilerArtifact(artifact) => artifacts.push(artifact),
                Message::CompilerMessage(said) => diagnostics.extend(self.translated(said.message)),
                _ => {}
            }
        }
        // The build that runs a script compiles the same code, and has the same warnings.
        diagnostics.retain(|it| it.is_error() || self.script_dir.is_none());
        shell.check(&diagnostics)?;
        if output.status.success() {
            return Ok(artifacts);
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let mut error = Diagnostic::error("Cargo cannot build the kernels")
            .note(said.trim().trim_start_matches("error: "));
        if said.contains("offline") {
            error = error.help("run `cargo fetch`: compiling kernels never uses the network");
        }
        Err(Failure::from(error))
    }

    fn translated(&self, said: diagnostic::Diagnostic) -> Option<Diagnostic> {
        let severity = match said.level {
            DiagnosticLevel::Error | DiagnosticLevel::Ice => Severity::Error,
            DiagnosticLevel::Warning => Severity::Warning,
            _ => return None,
        };
        let location = said.spans.iter().find(|span| span.is_primary).map(|span| Location {
            file: Some(
                paths::normalized(&self.kernels.package.root.join(&span.file_name))
                    .to_string_lossy()
                    .into(),
            ),
            line: span.line_start as u32,
            column: span.column_start as u32,
        });
        let code = said.code.as_ref().map_or("", |it| &it.code);
        let mentions = |text| said.message.contains(text);
        let help = if mentions("`std`") {
            Some(
                "kernels have no `std`: use `core`, mark their crates `#![no_std]`, and turn off the `std` features of dependencies",
            )
        } else if code == "E0725" {
            Some("kernels are written in stable Rust")
        } else if code == "improper_ctypes" {
            Some(
                "a kernel's parameters need a layout that is the same on the host, such as `#[repr(C)]`",
            )
        } else if ["E0432", "E0433"].contains(&code) {
            Some(
                "kernels see only `core`, `gpukernel-device`, and what `rust-sources` and `rust-crates` list",
            )
        } else {
            None
        };
        let (rendered, help) = (said.rendered.map(Into::into), help.map(Into::into));
        Some(Diagnostic { severity, location, rendered, help, ..Diagnostic::error(said.message) })
    }
}

/// The name of an artifact's package, whose id is `SOURCE#NAME@VERSION`, or `SOURCE/NAME#VERSION`.
pub(super) fn package_name(artifact: &Artifact) -> &str {
    let (source, rest) = artifact.package_id.repr.rsplit_once('#').unwrap_or_default();
    let path = source.split('?').next().unwrap_or(source);
    rest.split_once('@').map_or_else(|| path.rsplit('/').next().unwrap_or(path), |(name, _)| name)
}

/// Where the bitcode of an artifact is, if that is for the device.
fn bitcode(artifact: &Artifact, out_dir: &Path) -> Option<PathBuf> {
    let metadata = artifact
        .filenames
        .iter()
        .find(|it| it.extension() == Some("rmeta") && it.starts_with(out_dir))?;
    Some(
        metadata
            .with_file_name(metadata.file_stem()?.strip_prefix("lib")?)
            .with_extension("bc")
            .into(),
    )
}
