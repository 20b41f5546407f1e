//! What users of a prebuilt crate get on other hosts, with the oldest Rust that is supported.

use std::fs;
use std::path::Path;

use crate::process::{Result, Run, clear, command, repository, target_dir};
use crate::{conda, setup};

/// The workspace's `rust-version`.
const RUST: &str = env!("CARGO_PKG_RUST_VERSION");

/// These can only be type-checked: no linker for them is to be had here.
const CHECKED: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

const EMULATED: &str = "aarch64-unknown-linux-gnu";

pub(crate) fn run(_: &[String]) -> Result<()> {
    let (compiler, folder) = (crate::prepare()?, target_dir().join("hosts"));
    setup::install(&["gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "qemu-user"])?;
    let libraries = CHECKED.iter().chain([&EMULATED]).map(|it| format!(" rust-std-{it}={RUST}"));
    let packages = format!("--no-deps rust={RUST} rust-std-x86_64-unknown-linux-gnu={RUST}");
    let rust = conda::prefix(&format!("rust-{RUST}"), &(packages + &String::from_iter(libraries)))?;

    let demo = &folder.join("demo");
    copy_demo(demo)?;
    command(compiler, "prebuild").current_dir(demo).run()?;
    let cargo = |args: &str| {
        let mut cargo = command(rust.join("bin/cargo"), args);
        cargo
            .current_dir(demo)
            .env("RUSTC", rust.join("bin/rustc"))
            .env("CARGO_TARGET_DIR", folder.join("target"))
            .envs([("CARGO_PROFILE_DEV_DEBUG", "false"), ("GPUKERNEL_PREBUILT", "require")])
            .env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc")
            .env(
                "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
                "qemu-aarch64 -L /usr/aarch64-linux-gnu",
            );
        cargo
    };
    for host in CHECKED {
        // A build script is compiled for this machine, so the demo has its crate as a dependency too.
        cargo(&format!("check --target={host}")).run()?;
    }
    let said = cargo(&format!("run --target={EMULATED}")).read()?;
    print!("{said}");
    if !said.contains("Running on cpu") {
        return Err("the demo did not run on the cpu".into());
    }
    Ok(())
}

/// Makes the demo a package of its own, which leaves no prebuilt set in the checkout.
fn copy_demo(to: &Path) -> Result<()> {
    clear(to)?;
    let files =
        "examples/demo/build.rs examples/demo/kernels examples/demo/src examples/Cargo.lock";
    command("cp", "-r").args(files.split(' ')).arg(to).run()?;
    let [run_time, build] = ["gpukernel", "gpukernel-build"]
        .map(|name| format!("{name} = {{ path = {:?} }}", repository().join(name)));
    let manifest = format!(
        "[package]\nname = 'demo'\nversion = '0.0.0'\nedition = '2024'\n\
         metadata.gpukernel.targets = ['sm_80', 'gfx942', 'cpu']\n\
         [dependencies]\nfastrand = '2'\n{run_time}\n{build}\n[build-dependencies]\n{build}\n[workspace]\n"
    );
    Ok(fs::write(to.join("Cargo.toml"), manifest)?)
}
