//! Tests of how kernels in Rust are built, and of what is refused. Those that run are in `tests/rust`.

mod checks;
mod errors;
mod images;
mod inputs;
mod misuse;

use std::fs;
use std::process::Command;

use support::{Project, nested_target_dir, repository};

/// Where `build` leaves the set of the package `p`.
const SET: &str = "target/gpukernel/p";

const FILL: &str = "#[kernel] pub fn fill(x: Split<u32>) { x.each().for_each(|(_, x)| *x = 7) }";

fn device() -> String {
    format!("gpukernel-device = {{ path = {:?} }}", repository().join("gpukernel-device"))
}

/// The package `p`, whose file `src/k.rs` has `code` from its second line on.
fn package(targets: &str, code: &str) -> Project {
    let settings =
        format!("targets = [{targets}]\nrust-sources = ['src/k.rs']\n[dependencies]\n{}", device());
    let project = Project::package("p", &settings);
    project.write("Cargo.lock", fs::read(repository().join("Cargo.lock")).unwrap());
    project.write("src/k.rs", format!("use gpukernel_device::*;\n{code}\n"));
    project
}

/// A crate with a build script, and with `code` in its module `k`.
fn host_crate(name: &str, settings: &str, code: &str) -> Project {
    let project = Project::host_crate(
        name,
        &format!("targets = ['cpu']\ncpu-hosts = ['x86_64-unknown-linux-gnu']\n{settings}"),
    );
    project.edit("Cargo.toml", "[dependencies]", &format!("[dependencies]\n{}", device()));
    project.write("src/k.rs", format!("use gpukernel_device::*;\n{code}\n"));
    project.write("src/lib.rs", "pub mod k;\npub mod kernels { gpukernel::include_kernels!(); }\n");
    project
}

/// Adds the `no_std` library `name` to a project, as a folder and as a dependency.
fn add_library(project: &Project, name: &str, tables: &str, code: &str) {
    let head = format!("[package]\nname = {name:?}\nversion = '0.1.0'\nedition = '2024'");
    project.write(
        format!("{name}/Cargo.toml"),
        format!("{head}\n[dependencies]\n{}\n{tables}", device()),
    );
    project.write(format!("{name}/src/lib.rs"), format!("#![no_std]\n{code}\n"));
    project.edit(
        "Cargo.toml",
        "\n[dependencies]",
        &format!("\n[dependencies]\n{name} = {{ path = {name:?}, version = '0.1' }}"),
    );
}

/// `command` with the cache that these tests share, so that the macros are compiled once.
fn sharing(mut command: Command) -> Command {
    command.env("GPUKERNEL_CACHE_DIR", nested_target_dir().join("gpukernel-cache"));
    command.env("GPUKERNEL_CACHE_SIZE", "1GiB");
    command
}

fn gpukernel(project: &Project, args: &str) -> Command {
    sharing(project.gpukernel(args))
}

fn cargo(project: &Project, args: &str) -> Command {
    sharing(project.cargo(args))
}
