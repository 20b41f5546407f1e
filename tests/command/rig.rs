//! Kernels to build, and ways to look at a build.

pub(crate) mod conda;
pub(crate) mod mock;
pub(crate) mod ptxas;
pub(crate) mod script;
pub(crate) mod servers;

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;
use support::{Project, Run};

/// Where `build` leaves the artifact set of the package `p`.
pub(crate) const SET: &str = "target/gpukernel/p";

/// A module of ten lines, whose kernel doubles a buffer.
pub(crate) fn module(name: &str) -> String {
    format!(
        "gpu.module @{name} {{
  gpu.func @double(%x: memref<?xf32> {{llvm.noalias}}) kernel {{
    %i = gpu.global_id x
    %factor = arith.constant 2.0 : f32
    %old = memref.load %x[%i] : memref<?xf32>
    %new = arith.mulf %old, %factor : f32
    memref.store %new, %x[%i] : memref<?xf32>
    gpu.return
  }}
}}
"
    )
}

/// A module that needs the vendors' math libraries.
pub(crate) fn math_module(name: &str) -> String {
    module(name).replace("arith.mulf %old, %factor", "math.tan %old")
}

/// The package `p`, with each of `modules` in a file of its own.
pub(crate) fn package(settings: &str, modules: &[&str]) -> Project {
    let project = Project::package("p", settings);
    for name in modules {
        project.write(format!("kernels/{name}.mlir"), module(name));
    }
    project
}

/// Runs a command that must succeed, and gives its JSON messages of one kind.
#[track_caller]
pub(crate) fn messages(command: &mut Command, reason: &str) -> Vec<Value> {
    let mut messages = command.arg("--message-format=json").succeeds().messages();
    messages.retain(|message| message["reason"] == reason);
    messages
}

/// Runs a build that must succeed, and gives the numbers of compiled and of cached jobs.
#[track_caller]
pub(crate) fn tally(command: &mut Command) -> (u64, u64) {
    let finished = &messages(command, "finished")[0];
    (finished["compiled"].as_u64().unwrap(), finished["cached"].as_u64().unwrap())
}

/// The images of the set in `folder`, each as `MODULE/FILE`.
#[track_caller]
pub(crate) fn images(project: &Project, folder: &str) -> Vec<String> {
    let modules = project.manifest(folder).modules.into_iter();
    modules.flat_map(|module| module.images).map(|image| image.path).collect()
}

/// Asserts that the set in `folder` is, byte for byte, what a build with no cache gives.
#[track_caller]
pub(crate) fn assert_is_true_build(project: &Project, folder: &str) {
    project.gpukernel("build --no-cache --out-dir reference").succeeds();
    let (found, expected) = (project.files(folder), project.files("reference/p"));
    assert!(found.keys().eq(expected.keys()), "{:?}\n{:?}", found.keys(), expected.keys());
    let wrong: Vec<_> = found.keys().filter(|&name| found[name] != expected[name]).collect();
    assert!(wrong.is_empty(), "these differ from a build with no cache: {wrong:?}");
}

/// Copies every file below the folder `from` to `to`.
pub(crate) fn copy_folder(source: &Project, from: &str, target: &Project, to: &str) {
    for (name, bytes) in source.files(from) {
        target.write(Path::new(to).join(name), bytes);
    }
}

/// Changes the bytes of a file.
pub(crate) fn damage(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    change(&mut bytes);
    fs::write(path, bytes).unwrap();
}

/// The two ways in which stored files go bad.
pub(crate) const DAMAGES: [fn(&mut Vec<u8>); 2] = [
    |bytes| bytes.truncate(bytes.len() / 2),
    |bytes| {
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
    },
];

/// Waits until `probe` gives something. The limit only turns a hang into a failure.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting for {what}");
        thread::sleep(Duration::from_millis(5));
    }
}
