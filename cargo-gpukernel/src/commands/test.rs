//! `cargo gpukernel test`: `cargo test`, with every kernel on the cpu and every check on.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::Command;

use gpukernel_build::shared::cannot;

use crate::cli::ForCargo;
use crate::environment;
use crate::failure::Result;
use crate::workspace::Workspace;

pub(super) fn run(args: &ForCargo) -> Result<()> {
    let manifest = args.manifest_path();
    // With the ordinary build's folder, each would have the other's kernels compiled again.
    let folder =
        Workspace::find(manifest.as_deref())?.default_out_dir()?.with_file_name("gpukernel-test");
    let cargo = environment::cargo();
    let cause = Command::new(&cargo)
        // Every access that is checked for races is a call of the run time.
        .args(["test", "--config", "profile.dev.package.gpukernel.opt-level=3"])
        .args(&args.arguments)
        .envs(["CARGO_TARGET_DIR", "CARGO_BUILD_BUILD_DIR"].map(|name| (name, &folder)))
        .envs(["GPUKERNEL_CHIPS", "GPUKERNEL_ONLY", "GPUKERNEL_DEVICE"].map(|name| (name, "cpu")))
        .envs([(environment::CHECKS, "all"), ("GPUKERNEL_PREBUILT", "ignore")])
        .env(
            "GPUKERNEL_COMPILER",
            env::current_exe().map_err(cannot("find", "this program".as_ref()))?,
        )
        .env_remove("GPUKERNEL_ARTIFACTS")
        .exec();
    Err(cannot("run", &cargo)(cause).into())
}
