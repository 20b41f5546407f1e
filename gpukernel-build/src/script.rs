//! The build script's way through: choose or make an artifact set, then embed it.

use std::fs;
use std::path::{Path, PathBuf};

use gpukernel_model::Diagnostic;
use gpukernel_model::manifest::{self, Wanted};

use crate::cargo::{self, Cargo};
use crate::shared::package::{PREBUILT_DIR, Package};
use crate::shared::protocol::{Generated, Request};
use crate::shared::set::{self, ArtifactSet};
use crate::shared::{Fallible, cannot, paths};
use crate::stored::Stored;
use crate::{Build, Error, compiler, embed, publishing};

/// What `GPUKERNEL_PREBUILT` says.
#[derive(Clone, Copy, PartialEq)]
enum Prebuilt {
    Auto,
    Require,
    Ignore,
}

/// One run of the script.
struct Script<'a> {
    cargo: &'a mut Cargo,
    package: Package,
    wanted: Wanted,
    out_dir: PathBuf,
    /// Where relative paths in variables start. Nothing that a build writes may land in a
    /// downloaded package.
    base: PathBuf,
    build: &'a Build,
}

/// Embeds the package's kernels, with what `build` adds.
pub(crate) fn run(cargo: &mut Cargo, build: &Build) -> Result<(), Error> {
    let mut script = Script::new(cargo, build).map_err(Error::own)?;
    let set_dir = script.out_dir.join(set::IN_OUT_DIR);
    if set_dir.exists() {
        fs::remove_dir_all(&set_dir).map_err(cannot("remove", &set_dir)).map_err(Error::own)?;
    }
    let set = match script.choose().map_err(Error::own)? {
        Choice::Stored(set) => set.write(&set_dir).map(|()| *set),
        Choice::Compiler(compiler) => {
            let request = script.request(&set_dir);
            compiler::run(script.cargo, &compiler, &script.base, &request)?;
            ArtifactSet::read(&set_dir)
        }
    };
    let manifest = set.map_err(Error::own)?.manifest;
    let embedded = embed::write(script.cargo, &set_dir, &manifest, &script.out_dir);
    embedded.map_err(cannot("embed the kernels in", &script.out_dir)).map_err(Error::own)
}

/// Where the images come from.
enum Choice {
    Stored(Box<ArtifactSet>),
    Compiler(PathBuf),
}

impl<'a> Script<'a> {
    fn new(cargo: &'a mut Cargo, build: &'a Build) -> Fallible<Self> {
        let root = PathBuf::from(cargo::required("CARGO_MANIFEST_DIR")?);
        let out_dir = PathBuf::from(cargo::required("OUT_DIR")?);
        let package = Package::read(&root, cargo::home().as_deref())?;
        cargo.watch(package.manifests());
        let features = cargo::required("CARGO_CFG_FEATURE")?;
        let wanted = Wanted {
            chips: cargo.list("GPUKERNEL_CHIPS")?,
            only: cargo.list("GPUKERNEL_ONLY")?,
            features: Some(features.to_string_lossy().split(',').map(str::to_owned).collect()),
            hosts: vec![cargo::required("TARGET")?.to_string_lossy().into_owned()],
        };
        let base = if package.is_packaged { &out_dir } else { &package.workspace_root }.clone();
        Ok(Self { cargo, package, wanted, out_dir, base, build })
    }

    fn mode(&mut self) -> Fallible<Prebuilt> {
        let value = self.cargo.variable("GPUKERNEL_PREBUILT").unwrap_or_else(|| "auto".into());
        match &*value.to_string_lossy() {
            "auto" => Ok(Prebuilt::Auto),
            "require" => Ok(Prebuilt::Require),
            "ignore" => Ok(Prebuilt::Ignore),
            other => Err(Diagnostic::error(format!("`GPUKERNEL_PREBUILT` cannot be `{other}`"))
                .help("use `auto`, `require` or `ignore`")
                .into()),
        }
    }

    /// Takes the first stored set that will do, or else the compiler.
    fn choose(&mut self) -> Fallible<Choice> {
        let mode = self.mode()?;
        let prebuilt = Stored { folder: self.package.prebuilt_dir(), is_prebuilt: true };
        // Those who download the crate have no compiler, so its publisher's must not help out.
        if publishing::is_verification(&self.package) {
            if self.build.additions().is_none() && set::exists(&prebuilt.folder) {
                let set = prebuilt.open(self.cargo, &self.package, &self.wanted)??;
                return Ok(Choice::Stored(set.into()));
            }
            publishing::check_settings_travel(&self.package)?;
            let why = self.why_nothing_is_prebuilt(Prebuilt::Auto);
            self.cargo.warn(&format!("{why}, so its users will need cargo-gpukernel"));
        }

        let artifacts = self.cargo.variable("GPUKERNEL_ARTIFACTS").map(|dir| self.base.join(dir));
        self.cargo.watch(artifacts.clone().filter(|dir| dir.exists()));
        let of_ci = artifacts
            .map(|dir| Stored { folder: dir.join(&self.package.name), is_prebuilt: false });
        let mut refusals = Vec::new();
        for stored in of_ci.into_iter().chain((mode != Prebuilt::Ignore).then_some(prebuilt)) {
            if self.build.additions().is_some() {
                break;
            } else if set::exists(&stored.folder) {
                match stored.open(self.cargo, &self.package, &self.wanted)? {
                    Ok(set) => return Ok(Choice::Stored(set.into())),
                    Err(refusal) => refusals.push(refusal),
                }
            } else if !stored.is_prebuilt {
                let folder = stored.folder.display();
                let message = format!("`GPUKERNEL_ARTIFACTS` has no artifact set at `{folder}`");
                let help = "name the folder that `cargo gpukernel build --out-dir` was given";
                refusals.push(Diagnostic::error(message).help(help));
            }
        }

        let compiler = match mode {
            Prebuilt::Require => Err("`GPUKERNEL_PREBUILT=require` forbids compiling".to_owned()),
            _ => compiler::find(self.cargo, &self.base),
        };
        match compiler {
            Ok(compiler) => {
                for Diagnostic { message, notes, help, .. } in refusals {
                    self.cargo.warn(&format!("{message}, so this build compiles its own"));
                    notes
                        .iter()
                        .chain(&help)
                        .for_each(|line| self.cargo.warn(&format!("  {line}")));
                }
                Ok(Choice::Compiler(compiler))
            }
            Err(why) => Err(self.without_compiler(mode, refusals).note(why).into()),
        }
    }

    /// The error for a build that needs the compiler and cannot have it.
    fn without_compiler(&self, mode: Prebuilt, refusals: Vec<Diagnostic>) -> Diagnostic {
        let merged = refusals.into_iter().reduce(|mut first, later| {
            first.notes.extend([later.message].into_iter().chain(later.notes));
            first
        });
        merged.unwrap_or_else(|| {
            Diagnostic::error(format!("cannot compile the kernels of `{}`", self.package.name))
                .note(self.why_nothing_is_prebuilt(mode))
                .help(match mode {
                    Prebuilt::Require => "run `cargo gpukernel prebuild`, or unset the variable",
                    _ => "install cargo-gpukernel on `PATH`, or name it in `GPUKERNEL_COMPILER`",
                })
        })
    }

    fn why_nothing_is_prebuilt(&self, mode: Prebuilt) -> String {
        if let Some(what) = self.build.additions() {
            format!("the package's build script adds {what}, which cannot be prebuilt")
        } else if mode == Prebuilt::Ignore {
            "`GPUKERNEL_PREBUILT=ignore` sets prebuilt kernels aside".to_owned()
        } else {
            format!("the package holds no `{PREBUILT_DIR}`")
        }
    }

    fn request(&self, set_dir: &Path) -> Request {
        let generated = self.build.sources.iter().map(|path| {
            let path = self.package.root.join(path);
            let name = if path.starts_with(&self.out_dir) {
                format!("OUT_DIR/{}", paths::name_from(&self.out_dir, &path))
            } else {
                paths::name_from(&self.package.root, &path)
            };
            Generated { name, path }
        });
        let Build { defines, include_dirs, .. } = self.build;
        Request {
            protocol: if defines.is_empty() && include_dirs.is_empty() { 1 } else { 2 },
            defines: defines.clone(),
            include_dirs: include_dirs
                .iter()
                .map(|it| paths::name_from(&self.package.root, it))
                .collect(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            format: manifest::FORMAT,
            root: self.package.root.clone(),
            generated: generated.collect(),
            wanted: self.wanted.clone(),
            jobs: cargo::unwatched("NUM_JOBS").and_then(|jobs| jobs.to_str()?.parse().ok()),
            out_dir: set_dir.to_owned(),
            watches_absent: cfg!(unix),
            cpu_interface: Some(gpukernel_model::CPU_INTERFACE),
            is_dev: self.is_dev(),
        }
    }

    /// Those who only depend on a package need its GPU images in every profile.
    fn is_dev(&self) -> bool {
        let is_downloaded = self.package.is_packaged
            || cargo::home().is_some_and(|home| self.package.root.starts_with(home.join("git")));
        cargo::unwatched("PROFILE").is_some_and(|it| it == "debug")
            && !is_downloaded
            && self.wanted.chips.is_empty()
            && self.wanted.only.is_empty()
    }
}
