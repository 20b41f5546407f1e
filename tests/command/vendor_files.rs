//! Finding, missing and installing the vendors' files.

use std::process::{Command, Stdio};

use support::{Project, Run};

use crate::rig::conda::ROCM_DEVICE_LIBS;
use crate::rig::mock::{Mock, response};
use crate::rig::{SET, eventually, images, math_module, messages, package, ptxas};

/// A command on a machine that has no CUDA or ROCm file.
fn bare(project: &Project, args: &str) -> Command {
    let mut command = project.gpukernel(args);
    command.env("CUDA_HOME", project.path("no-cuda")).env("ROCM_PATH", project.path("no-rocm"));
    command
}

#[test]
fn a_kernel_without_math_needs_no_vendor_file() {
    let project = package("targets = ['sm_80', 'gfx942']", &["a"]);
    bare(&project, "build").succeeds();
    assert_eq!(images(&project, SET), ["a/sm_80.ptx", "a/gfx942.hsaco"]);
}

#[test]
fn a_missing_file_says_where_it_was_sought_and_how_to_get_it() {
    let project = package("targets = ['sm_80', 'gfx942']", &[]);
    project.write("kernels/a.mlir", math_module("a"));
    // What was made with a tool is no stand-in for the tool.
    project.gpukernel("build").succeeds();
    let output = bare(&project, "build --keep-going").fails();
    output.says("cannot find libdevice").says("no-cuda").says("cargo gpukernel sdk install cuda");
    output.says("cannot find ocml").says("no-rocm").says("cargo gpukernel sdk install rocm");

    bare(&package(ptxas::CUBINS, &["a"]), "build").fails().says("cannot find ptxas");
}

/// The path that `doctor` finds for `tool`.
fn found(doctor: &mut Command, tool: &str) -> Option<String> {
    let tools = messages(doctor, "tool");
    tools.iter().find(|it| it["name"] == tool).unwrap()["path"].as_str().map(Into::into)
}

#[test]
fn a_variable_wins_over_the_installed_files() {
    let project = Project::empty();
    for root in ["sdk/cuda", "CUDA_ROOT", "CUDA_PATH", "CUDA_HOME"] {
        project.write(format!("{root}/bin/ptxas"), "");
    }
    let variables = ["CUDA_ROOT", "CUDA_PATH", "CUDA_HOME"];
    for (set, expected) in ["sdk/cuda"].into_iter().chain(variables).enumerate() {
        let mut doctor = project.gpukernel("doctor");
        doctor.env("GPUKERNEL_SDK_DIR", "sdk").envs(variables.map(|name| (name, "")));
        doctor.envs(variables[..set].iter().map(|name| (name, name)));
        let expected = project.path(format!("{expected}/bin/ptxas"));
        assert_eq!(found(&mut doctor, "ptxas").as_deref(), expected.to_str());
    }
}

#[test]
fn doctor_says_what_is_missing_and_what_for() {
    let project = Project::empty();
    let output = bare(&project, "doctor").succeeds();
    output.says("ptxas         missing; needed for cubins").says("sdk install cuda");
    output.says("no-rocm").says(project.cache_dir().to_str().unwrap());
}

fn install_from(mirror: &Mock, project: &Project) -> Command {
    let mut install = project.gpukernel("sdk install rocm");
    install.env("GPUKERNEL_SDK_DIR", "sdk").env("NO_PROXY", "127.0.0.1");
    install.env("GPUKERNEL_SDK_CHANNEL", format!("{}/mirror", mirror.url()));
    install
}

#[test]
fn an_install_is_whole_or_not_there() {
    let archive = ROCM_DEVICE_LIBS.archive();
    let project = package("targets = ['gfx942']", &[]);
    let serving = |bytes: Vec<u8>| Mock::start(move |_| bytes.clone());

    let stalling = serving(response(200, &archive)[..archive.len() / 2].to_vec());
    let mut install = install_from(&stalling, &project).stderr(Stdio::null()).spawn().unwrap();
    eventually("the download to start", || stalling.requests().pop());
    install.kill().unwrap();
    install.wait().unwrap();
    assert!(!project.path("sdk/rocm").exists());

    let mut tampered = archive.clone();
    tampered[1000] ^= 1;
    install_from(&serving(response(200, &tampered)), &project).fails().says("its SHA-256 is");
    install_from(&serving(response(404, b"")), &project).fails().says("404");
    assert!(!project.path("sdk/rocm").exists());

    // What a kill in the middle of unpacking leaves.
    project.write("sdk/.rocm-partial/new/lib/amdgcn/bitcode/half.bc", "BC");
    let mirror = serving(response(200, &archive));
    install_from(&mirror, &project).succeeds().says("NCSA Open Source License").says("Installed");
    assert!(project.files("sdk").keys().all(|path| !path.ends_with("half.bc")));
    assert!(!project.files("sdk/rocm/info/licenses").is_empty());
    install_from(&mirror, &project).succeeds().says("Fresh");
    assert_eq!(mirror.requests().len(), 1);

    let mut build = project.write("kernels/a.mlir", math_module("a")).gpukernel("build");
    build.env("GPUKERNEL_SDK_DIR", "sdk").env_remove("ROCM_PATH").succeeds();
}

#[test]
fn an_install_leaves_a_strangers_folder_alone() {
    let project = Project::empty();
    project.write("sdk/rocm/mine.txt", "kept");
    let mirror = Mock::start(|_| response(404, b""));
    install_from(&mirror, &project).fails().says("`sdk install` did not make it");
    assert_eq!(project.read("sdk/rocm/mine.txt"), "kept");
}
