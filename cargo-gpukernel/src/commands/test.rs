//! `cargo gpukernel test`: `cargo test`, with every kernel on the cpu and every check on.

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use gpukernel_build::shared::cannot;

use crate::cli::Test;
use crate::environment;
use crate::failure::Result;
use crate::workspace::Workspace;

pub(super) fn run(Test { arguments }: &Test) -> Result<()> {
    let mut own = arguments.iter().take_while(|it| *it != "--").map(|it| it.to_string_lossy());
    let mut manifest = None;
    while let Some(argument) = own.next() {
        manifest = match argument.strip_prefix("--manifest-path") {
            Some("") => own.next().map(|it| PathBuf::from(&*it)),
            Some(rest) => rest.strip_prefix('=').map(PathBuf::from),
            None => manifest,
        };
    }
    // With the ordinary build's folder, each would have the other's kernels compiled again.
    let folder =
        Workspace::find(manifest.as_deref())?.default_out_dir()?.with_file_name("gpukernel-test");
    let cargo = PathBuf::from(environment::variable("CARGO").unwrap_or_else(|| "cargo".into()));
    let cause = Command::new(&cargo)
        // Every access that is checked for races is a call of the run time.
        .args(["test", "--config", "profile.dev.package.gpukernel.opt-level=3"])
        .args(arguments)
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
