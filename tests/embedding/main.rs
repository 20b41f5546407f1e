//! Kernels reach a host crate: its bindings, its link, and another host than this one.

mod host_code;
mod linking;

use std::{env, fs};

use gpukernel_model::manifest::Image;
use support::{Project, Run, cargo, llvm_tool, repository};

#[test]
fn the_bindings_are_those_of_the_snapshot() {
    let (project, folder) = (Project::empty(), repository().join("tests/misuse"));
    project.write("kernels.mlir", fs::read(folder.join("kernels.mlir")).unwrap());
    let compile = "compile kernels.mlir --chips sm_80,gfx942,cpu --out-dir out";
    project
        .gpukernel(compile)
        .succeeds()
        .says("kernel `wide` takes the type `i128`, which cannot be mapped to Rust");

    let (bindings, snapshot) =
        (project.read("out/kernels/bindings.rs"), folder.join("bindings.rs"));
    if env::var_os("UPDATE_SNAPSHOTS").is_some() {
        fs::write(&snapshot, &bindings).unwrap();
    }
    let is_current = fs::read_to_string(snapshot).unwrap() == bindings;
    assert!(is_current, "UPDATE_SNAPSHOTS=1 puts this in tests/misuse/bindings.rs:\n{bindings}");
}

#[test]
fn without_features_there_is_no_driver_crate() {
    let drivers = ["cudarc", "libloading", "corosensei", "rayon-core"];
    let pulled_in = |features: &str| {
        let tree =
            "tree --package gpukernel --edges normal,build --prefix none --no-default-features";
        let mut cargo = cargo();
        cargo.args(tree.split(' ')).args(["--features", features]).current_dir(repository());
        let tree = cargo.succeeds().stdout;
        Vec::from_iter(drivers.into_iter().filter(|name| tree.contains(&format!("\n{name} v"))))
    };
    assert_eq!(pulled_in(""), [""; 0]);
    assert_eq!(pulled_in("hip"), ["libloading"]);
    assert_eq!(pulled_in("cpu"), ["corosensei", "rayon-core"]);
    assert_eq!(pulled_in("default"), drivers);
}

#[test]
fn another_host_gets_its_own_object_and_the_same_gpu_images() {
    let project = Project::package("blas", r#"targets = ["sm_80", "gfx942", "cpu"]"#);
    project.write("kernels/blas.mlir", include_str!("../../examples/demo/kernels/blas.mlir"));
    let build = |host: &str, machine: &str| {
        project.gpukernel(&format!("build --no-cache --target {host} --out-dir {host}")).succeeds();
        let mut images = project.manifest(format!("{host}/blas")).modules.remove(0).images;
        let Some(Image { path, cpu: Some(entry), .. }) = images.pop() else { panic!("no object") };
        assert_eq!(entry.host, host);
        let object = project.path(format!("{host}/blas/{path}"));
        llvm_tool("llvm-readelf").arg("--file-header").arg(&object).succeeds().says(machine);
        let library = project.path("kernels.so");
        llvm_tool("ld.lld").args(["-shared", "-o"]).args([library, object]).succeeds();
        Vec::from_iter(images.into_iter().map(|image| (image.path, image.sha256)))
    };
    let gpu_images = build("aarch64-unknown-linux-gnu", "AArch64");
    assert_eq!(gpu_images.len(), 2);
    assert_eq!(build("x86_64-unknown-linux-gnu", "X86-64"), gpu_images);
}

#[test]
fn an_op_that_only_a_gpu_has_shows_the_rule_that_leaves_out_the_cpu() {
    let project = Project::package("tma", r#"targets = ["sm_90a", "cpu"]"#);
    project.write("kernels/hopper.mlir", include_str!("../runtime/kernels/hopper.mlir"));
    let output = project.gpukernel("build").fails();
    output.says("kernels/hopper.mlir:12").says("clusters are not translated");
    output.says(r#"exclude-targets = ["cpu"]"#);

    let rule =
        "[[package.metadata.gpukernel.modules]]\nmatch = \"hopper\"\nexclude-targets = [\"cpu\"]";
    project.write("Cargo.toml", project.read("Cargo.toml") + rule);
    project.gpukernel("build").succeeds();
}
