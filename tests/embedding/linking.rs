//! One program of three crates, whose modules and kernels all have the same names.

use std::path::Path;
use std::process::Command;

use support::{Project, Run, llvm_tool, nested_target_dir, repository};

const KERNELS: &str = "
gpu.module @blas {
  memref.global \"private\" @factor : memref<f32> = dense<FACTOR>
  gpu.func @scale(%x: memref<f32>) kernel {
    %global = memref.get_global @factor : memref<f32>
    %factor = memref.load %global[] : memref<f32>
    %next = arith.addf %factor, %factor : f32
    memref.store %next, %global[] : memref<f32>
    %old = memref.load %x[] : memref<f32>
    %new = arith.mulf %old, %factor : f32
    memref.store %new, %x[] : memref<f32>
    gpu.return
  }
}";

/// Each library and binary includes its package's kernels with this.
const SOURCE: &str = r#"
//! A crate with strict lints.
#![deny(warnings, missing_docs, unreachable_pub, unsafe_code, unused_qualifications)]

mod kernels {
    gpukernel::include_kernels!();
}

/// Checks the images, and gives the kernel's factor. A launch doubles it for that load alone.
#[allow(unsafe_code)]
pub fn factor() -> f32 {
    let [ptx, hsaco, _] = kernels::blas::MODULE.images() else { panic!() };
    assert!(ptx.bytes().ends_with(b"}\n\0") && ptx.ptx().unwrap().contains(".entry scale("));
    assert!(hsaco.bytes().starts_with(b"\x7fELF"));
    assert!([ptx, hsaco].iter().all(|image| image.bytes().as_ptr().addr() % 64 == 0));

    let device = gpukernel::Device::cpu().unwrap();
    let (blas, mut x) = (kernels::blas::load(&device).unwrap(), device.upload(&[1.0]).unwrap());
    unsafe { blas.scale(gpukernel::Launch::linear(1, 1), &mut x) }.unwrap();
    x.download().unwrap()[0]
}
"#;

const MAIN: &str = r#"
fn main() {
    let factors = [factor(), linked_app::factor(), linked_twin::factor(), linked_plugin::factor()];
    println!("{factors:?}");
}"#;

const EXPORT: &str = r#"
#[allow(unsafe_code)]
#[no_mangle]
extern "C" fn plugin_factor() -> f32 {
    factor()
}"#;

fn package(project: &Project, name: &str, edition: u32, factor: &str, rest: &str) {
    let [run_time, build] = ["gpukernel", "gpukernel-build"].map(|name| repository().join(name));
    let manifest = format!(
        r#"[package]
name = "linked-{name}"
edition = "{edition}"
metadata.gpukernel.targets = ["sm_80", "gfx942", "cpu"]
[build-dependencies]
gpukernel-build = {{ path = {build:?} }}
[dependencies]
gpukernel = {{ path = {run_time:?}, default-features = false, features = ["cpu"] }}
{rest}"#
    );
    let folder = Path::new(name);
    project.write(folder.join("Cargo.toml"), manifest);
    project.write(folder.join("build.rs"), "fn main() { gpukernel_build::build(); }");
    project.write(folder.join("kernels/blas.mlir"), KERNELS.replace("FACTOR", factor));
    project.write(folder.join("src/lib.rs"), SOURCE);
}

#[test]
fn kernels_work_from_a_binary_an_rlib_a_cdylib_and_a_stripped_lto_build() {
    let project = Project::empty();
    project.write("Cargo.toml", "[workspace]\nresolver = '3'\nmembers = ['app', 'twin', 'plugin']");
    project.write("Cargo.lock", std::fs::read(repository().join("Cargo.lock")).unwrap());
    // The twin's object is the app's own, byte for byte, and yet has its own variables. The
    // plugin's only has the same names.
    package(
        &project,
        "app",
        2024,
        "2.0",
        "linked-twin.path = '../twin'\nlinked-plugin.path = '../plugin'",
    );
    package(&project, "twin", 2018, "2.0", "");
    package(&project, "plugin", 2021, "3.0", "[lib]\ncrate-type = ['rlib', 'cdylib']");
    project.write("app/src/main.rs", [SOURCE, MAIN].concat());
    project.write("plugin/src/lib.rs", [SOURCE, EXPORT].concat());

    let built = nested_target_dir().join("debug");
    let app = built.join("linked-app");
    let check_app = || {
        Command::new(&app).succeeds().says("[2.0, 2.0, 2.0, 3.0]");
    };
    project.cargo("build --workspace").succeeds();
    check_app();

    // SAFETY: the library is the one above, and stays open since it has started threads.
    let factor = unsafe {
        let plugin = libloading::Library::new(built.join("liblinked_plugin.so")).unwrap();
        Box::leak(Box::new(plugin)).get::<extern "C" fn() -> f32>("plugin_factor").unwrap()()
    };
    assert_eq!(factor, 3.0);

    // A variation of the `dev` profile, so that the build scripts' dependencies compile only once.
    let optimized = "rustc --package linked-app --bin linked-app -- -Copt-level=1 -Cstrip=symbols";
    project.cargo(optimized).env("CARGO_PROFILE_DEV_LTO", "fat").succeeds();
    llvm_tool("llvm-nm").arg(&app).run().says("no symbols");
    check_app();
}
