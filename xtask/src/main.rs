//! The repository's chores. CI runs the same commands.

mod answers;
mod bench;
mod conda;
mod corpus;
mod crates;
mod dist;
mod hosts;
mod install_check;
mod lint;
mod nvidia;
mod process;
mod published;
mod setup;
mod translation;
mod tutorial;

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use process::{Result, Run, cargo, examples, target_dir};

type Task = fn(&[String]) -> Result<()>;

const TASKS: &[(&str, &str, Task)] = &[
    ("demo", "set up, and run the example that lists its embedded kernels", demo),
    ("build", "set up, and build the command and the workspace's tests", |_| prepare().map(drop)),
    ("test", "set up, and run every test; arguments go to `cargo test`", test),
    ("lint", "check formatting, Clippy's lints, rustdoc and the C++ shim", lint::run),
    ("bench", "run the benchmarks, or those that are named", bench::run),
    ("corpus", "compile a copy of MLIR's `test/Integration/GPU`, given its path", corpus::run),
    (
        "crates",
        "move published CUDA crates over, or those that are named, beside nvcc",
        crates::run,
    ),
    ("translation", "build the same crates for AMD and the cpu", translation::run),
    ("answers", "run their kernels on the cpu; arguments go to `cargo test`", answers::run),
    ("dist", "pack a stripped release binary into target/dist", dist::run),
    ("hosts", "check a prebuilt crate for Windows and macOS, and run it for AArch64", hosts::run),
    (
        "install-check",
        "install from Git and the archive, or from the `packages`, and use each",
        install_check::run,
    ),
];

fn main() -> ExitCode {
    let args: Vec<String> = env::args().skip(1).collect();
    let Some((_, _, task)) =
        TASKS.iter().find(|task| args.first().is_some_and(|name| name == task.0))
    else {
        eprintln!("Usage: cargo xtask TASK\n");
        TASKS.iter().for_each(|(name, purpose, _)| eprintln!("  {name:<15}{purpose}"));
        return ExitCode::from(2);
    };
    match setup::system().and_then(|()| task(&args[1..])) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn demo(_: &[String]) -> Result<()> {
    cargo("build --package cargo-gpukernel").run()?;
    let compiler = target_dir().join("debug/cargo-gpukernel");
    install_sdks(&compiler)?;
    examples("run --package demo", &compiler).run()
}

fn test(args: &[String]) -> Result<()> {
    let compiler = prepare()?;
    cargo("test --workspace --no-fail-fast")
        .args(args)
        .env("GPUKERNEL_TEST_COMPILER", &compiler)
        .run()?;
    examples("test --workspace", &compiler).args(args).run()
}

/// Gives the command. Built alone, it would have other features than after `test`, and build again.
fn prepare() -> Result<PathBuf> {
    cargo("build --workspace --bins --tests").run()?;
    let compiler = target_dir().join("debug/cargo-gpukernel");
    install_sdks(&compiler)?;
    Ok(compiler)
}

fn install_sdks(compiler: &Path) -> Result<()> {
    Command::new(compiler).args(["sdk", "install"]).run()
}
