//! How the pinned rustc is run, and the standard library that it is given.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use gpukernel_model::{Diagnostic, Obstacle, Tool};
use sha2::{Digest, Sha256};

use crate::Outcome;

/// It stands for every chip: its `core` names no vendor, and ordinary crates take it for no
/// processor that they have assembly for.
pub const TARGET: &str = "nvptx64-nvidia-cuda";

const FLAGS: [&str; 9] = [
    // For MIR's own optimisations, and the attributes that LLVM's need.
    "-Copt-level=3",
    // Nothing tells rustc what a barrier is, and both it and its LLVM would copy one into the sides
    // of a branch. So all is left to our back ends.
    "-Zmir-enable-passes=-JumpThreading",
    "-Cno-prepopulate-passes",
    "-Ccodegen-units=1",
    "-Cpanic=abort",
    "-Cdebug-assertions=off",
    "-Coverflow-checks=off",
    "-Csymbol-mangling-version=v0",
    "--emit=llvm-bc",
];

/// Our own crates of the standard library.
const OWN: [(&str, &str); 2] = [
    ("compiler_builtins", include_str!("sysroot/compiler_builtins.rs")),
    ("runtime", include_str!("sysroot/runtime.rs")),
];

/// An installed rustc, with its sources.
pub struct Rustc {
    root: PathBuf,
    sysroot: PathBuf,
}

impl Rustc {
    /// The one whose program is at `path`.
    pub fn at(path: &Path) -> Self {
        let root = path.ancestors().nth(2).unwrap_or(path).to_owned();
        // Each recipe has a folder of its own, since releases of gpukernel may share a rustc.
        let recipe = Sha256::digest(format!("{FLAGS:?}{OWN:?}"));
        Self { sysroot: root.join(&format!("sysroot-{recipe:x}")[..24]), root }
    }

    /// One of its programs.
    pub fn program(&self, name: &str) -> PathBuf {
        self.root.join("bin").join(name)
    }

    /// The arguments for a crate that is part of a kernel.
    pub fn arguments(&self) -> Vec<String> {
        // The debug information has the types of a kernel's parameters.
        self.common_arguments().chain(["-Cdebuginfo=2".to_owned()]).collect()
    }

    fn common_arguments(&self) -> impl Iterator<Item = String> {
        let paths = [
            format!("--sysroot={}", self.sysroot.display()),
            format!("--remap-path-prefix={}=<rust>", self.sources().display()),
        ];
        FLAGS.map(str::to_owned).into_iter().chain(paths)
    }

    fn sources(&self) -> PathBuf {
        self.root.join("lib/rustlib/src/rust/library")
    }

    fn libraries(&self) -> PathBuf {
        self.sysroot.join("lib/rustlib").join(TARGET).join("lib")
    }

    /// The bitcode of a crate of the standard library.
    pub(super) fn library(&self, name: &str) -> PathBuf {
        self.libraries().join(name).with_extension("bc")
    }

    /// Whether its standard library is built.
    pub fn is_ready(&self) -> bool {
        self.sysroot.join("complete").exists()
    }

    /// Builds the standard library, unless another process has.
    pub fn prepare(&self) -> Outcome<()> {
        self.build_sysroot().map_err(|cause| {
            Diagnostic::error(format!("cannot build Rust's `core` in `{}`", self.sysroot.display()))
                .note(cause.to_string().trim())
                .because(Obstacle::UnfitTool(Tool::Rustc))
                .into()
        })
    }

    fn build_sysroot(&self) -> io::Result<()> {
        let (own, sources) = (self.sysroot.join("src"), self.sources());
        fs::create_dir_all(&own)?;
        let lock = File::open(&self.sysroot)?;
        lock.lock()?;
        if self.is_ready() {
            return Ok(());
        }
        fs::remove_dir_all(&own).and_then(|()| fs::create_dir(&own))?;
        symlink(sources.join("std/src/num"), own.join("num"))?;
        for (name, text) in OWN {
            fs::write(own.join(name).with_extension("rs"), text)?;
        }
        for name in ["core", "compiler_builtins", "alloc", "runtime"] {
            let ours = Some(own.join(name).with_extension("rs")).filter(|path| path.exists());
            let output = Command::new(self.program("rustc"))
                .env_clear()
                .envs([("RUSTC_BOOTSTRAP", "1".as_ref()), ("TMPDIR", env::temp_dir().as_os_str())])
                .arg(ours.unwrap_or_else(|| sources.join(name).join("src/lib.rs")))
                .args(["--crate-name", name, "--crate-type=rlib", "--edition=2024", "--emit=link"])
                .args(["--target", TARGET, "--cap-lints=allow", "-Zforce-unstable-if-unmarked"])
                .args(self.common_arguments())
                .arg(format!("--remap-path-prefix={}=<rust>/std/src", own.display()))
                .arg("--out-dir")
                .arg(self.libraries())
                .output()?;
            if !output.status.success() {
                return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
            }
        }
        fs::write(self.sysroot.join("complete"), "")
    }
}
