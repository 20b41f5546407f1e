//! Runs the one-line build script as Cargo would, but in milliseconds.

use std::fs;
use std::path::Path;
use std::process::Command;

use support::Project;

/// The host that the script is told to build for.
pub(crate) const HOST: &str = "x86_64-unknown-linux-gnu";

/// The set that the script's last run embedded.
pub(crate) const EMBEDDED: &str = "script-out/gpukernel-set";

/// The build script of the package in `folder`, on a machine that has no compiler of ours.
pub(crate) fn script(project: &Project, folder: impl AsRef<Path>) -> Command {
    let (root, out_dir) = (project.path(folder), project.path("script-out"));
    fs::create_dir_all(&out_dir).unwrap();
    let mut script = project.isolate(Command::new(env!("CARGO_BIN_EXE_one-line-script")));
    script.current_dir(&root).env("PATH", "/usr/bin:/bin");
    script.env("CARGO_MANIFEST_DIR", root.components().as_path()).env("OUT_DIR", out_dir);
    script.envs([("TARGET", HOST), ("HOST", HOST), ("OPT_LEVEL", "0"), ("DEBUG", "false")]);
    script.envs([("CARGO_CFG_FEATURE", ""), ("CARGO_PKG_VERSION", "0.1.0")]);
    script
}

/// The same, on a machine that has the compiler.
pub(crate) fn script_with_compiler(project: &Project, folder: impl AsRef<Path>) -> Command {
    let mut script = script(project, folder);
    script.env("GPUKERNEL_COMPILER", support::compiler());
    script
}
