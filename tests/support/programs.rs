//! Where the programs that tests run are. A missing one fails the test.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::Run;

/// The root of the checkout.
pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The target folder that every nested Cargo build shares, so that dependencies compile once.
/// Binaries land side by side in it: give each scratch package a name of its own.
pub fn nested_target_dir() -> PathBuf {
    repository().join("target/nested")
}

/// Cargo, without the variables that describe the running test's package. Build scripts watch
/// those, and would run again.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    for (name, _) in env::vars_os() {
        let ours = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        if ours.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
}

/// The `cargo-gpukernel` under test: the one that `GPUKERNEL_TEST_COMPILER` names, or else the
/// checkout's, brought up to date.
pub fn compiler() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        env::var_os("GPUKERNEL_TEST_COMPILER").map_or_else(build_compiler, PathBuf::from)
    });
    &PATH
}

fn build_compiler() -> PathBuf {
    let output = cargo()
        .args(["build", "--package=cargo-gpukernel", "--message-format=json-render-diagnostics"])
        .current_dir(repository())
        .succeeds();
    output.messages().iter().find_map(|message| message["executable"].as_str()).unwrap().into()
}

/// The vendor file that the command would use, such as `ptxas`, `libdevice` or `ocml`.
pub fn vendor_tool(name: &str) -> PathBuf {
    static FOUND: LazyLock<Vec<Value>> = LazyLock::new(|| {
        Command::new(compiler()).args(["doctor", "--message-format=json"]).run().messages()
    });
    let tool = FOUND.iter().find(|message| message["reason"] == "tool" && message["name"] == name);
    let path = tool.and_then(|tool| tool["path"].as_str());
    path.unwrap_or_else(|| panic!("{name} is missing: run `cargo xtask test`")).into()
}

/// A program of the LLVM that the compiler is built with, such as `llvm-readelf` or `mlir-opt`.
pub fn llvm_tool(name: &str) -> Command {
    Command::new(Path::new(env!("LLVM_SYS_221_PREFIX")).join("bin").join(name))
}

/// Holds `text` to FileCheck's `directives`.
#[track_caller]
pub fn file_check(text: &str, directives: &str, context: &str) {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in [("input", text), ("directives", directives)] {
        std::fs::write(folder.path().join(name), contents).unwrap();
    }
    let mut check = llvm_tool("FileCheck");
    let output = check.args(["directives", "--input-file=input"]).current_dir(&folder).run();
    assert!(output.status.success(), "{context}:\n{}", output.stderr);
}
