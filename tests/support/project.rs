//! Scratch folders, each with a cache of its own.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use gpukernel_model::manifest::{self, Manifest};
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{cargo, compiler, nested_target_dir, repository};

/// A folder outside the checkout, removed on drop.
pub struct Project {
    scratch: TempDir,
    root: PathBuf,
}

impl Project {
    /// An empty folder.
    pub fn empty() -> Self {
        let scratch = TempDir::with_prefix("gpukernel-test-").unwrap();
        let root = scratch.path().join("project");
        fs::create_dir(&root).unwrap();
        Self { scratch, root }
    }

    /// A package with no dependencies, for the command alone. `settings` follows the line
    /// `[package.metadata.gpukernel]`, which is the fifth of its manifest.
    pub fn package(name: &str, settings: &str) -> Self {
        let project = Self::empty();
        project.write_package("", name, settings);
        project
    }

    /// A package with the one-line build script, which depends on the checkout's crates.
    pub fn host_crate(name: &str, settings: &str) -> Self {
        let dependency = |name| format!("{name} = {{ path = {:?} }}", repository().join(name));
        let (run_time, build) = (dependency("gpukernel"), dependency("gpukernel-build"));
        let rest = format!("{settings}\n[dependencies]\n{run_time}\n[build-dependencies]\n{build}");
        let project = Self::package(name, &rest);
        project.write("build.rs", "fn main() { gpukernel_build::build(); }\n");
        project.write("Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
        project
    }

    /// Writes a package with an empty library into `folder`.
    pub fn write_package(&self, folder: &str, name: &str, settings: &str) -> &Self {
        let head = format!("[package]\nname = {name:?}\nversion = \"0.1.0\"\nedition = \"2024\"");
        let manifest = format!("{head}\n[package.metadata.gpukernel]\n{settings}\n");
        self.write(Path::new(folder).join("Cargo.toml"), manifest);
        self.write(Path::new(folder).join("src/lib.rs"), "")
    }

    /// The folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The path of something in the folder.
    pub fn path(&self, path: impl AsRef<Path>) -> PathBuf {
        self.root.join(path)
    }

    /// The project's cache, which lies outside its folder.
    pub fn cache_dir(&self) -> PathBuf {
        self.scratch.path().join("cache")
    }

    /// Has its cache share precompiled headers with those of other tests, which saves a second.
    pub fn sharing_headers(self) -> Self {
        let shared = nested_target_dir().join("gpukernel-headers");
        [&shared, &self.cache_dir()].iter().for_each(|it| fs::create_dir_all(it).unwrap());
        std::os::unix::fs::symlink(shared, self.cache_dir().join("gpukernel-headers")).unwrap();
        self
    }

    /// Writes a file, and the folders that lead to it.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> &Self {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
        self
    }

    /// Reads a text file.
    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.path(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// Replaces `old`, which must be there, in a text file.
    #[track_caller]
    pub fn edit(&self, path: &str, old: &str, new: &str) -> &Self {
        let text = self.read(path);
        assert!(text.contains(old), "{path} does not hold {old:?}");
        self.write(path, text.replace(old, new))
    }

    /// Every file below `folder`, by its path from there.
    pub fn files(&self, folder: impl AsRef<Path>) -> BTreeMap<PathBuf, Vec<u8>> {
        let folder = self.path(folder);
        let entries = WalkDir::new(&folder).into_iter().map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files
            .map(|file| file.into_path())
            .map(|path| (path.strip_prefix(&folder).unwrap().into(), fs::read(&path).unwrap()))
            .collect()
    }

    /// The manifest of the artifact set in `folder`.
    #[track_caller]
    pub fn manifest(&self, folder: impl AsRef<Path>) -> Manifest {
        let json = self.read(folder.as_ref().join(manifest::FILE_NAME));
        Manifest::from_json(json.as_bytes()).unwrap()
    }

    /// `cargo gpukernel` in the folder, with `args` split at white space.
    pub fn gpukernel(&self, args: &str) -> Command {
        let mut command = self.isolate(Command::new(compiler()));
        command.env_remove("CARGO_TARGET_DIR").args(args.split_whitespace());
        command
    }

    /// Cargo in the folder, with `args` split at white space. Build scripts find the compiler.
    pub fn cargo(&self, args: &str) -> Command {
        let mut command = self.isolate(cargo());
        command
            .env("GPUKERNEL_COMPILER", compiler())
            .env("CARGO_TARGET_DIR", nested_target_dir())
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .env("CARGO_INCREMENTAL", "0")
            .args(args.split_whitespace());
        command
    }

    /// Has `command` run in the folder, with the project's cache, and with none of the developer's
    /// own settings but for where vendor files are.
    pub fn isolate(&self, mut command: Command) -> Command {
        for (name, _) in env::vars_os() {
            if name.to_string_lossy().starts_with("GPUKERNEL_") && name != "GPUKERNEL_SDK_DIR" {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.root)
            .env("GPUKERNEL_CACHE_DIR", self.cache_dir())
            .env("CARGO_TERM_COLOR", "never");
        command
    }
}
