//! CUDA and HIP sources, through the real command and the real clang.

mod common_core;
mod diagnostics;
mod headers;
mod host_code;
mod joining;
mod options;
mod parts;
mod precompiled;
mod signatures;
mod translation;

use gpukernel::{Argument, Launch};
use gpukernel_model::Kernel;
use support::{Project, cpu, vendor_tool};

/// Where `build` writes the set of the packages here.
const SET: &str = "target/gpukernel/ported";

/// A package with these settings, and `source` in `kernels/k.cu`.
fn package(settings: &str, source: &str) -> Project {
    let project = Project::package("ported", settings).sharing_headers();
    project.write("kernels/k.cu", source);
    project
}

/// The kernels that the module `k` has for `chip`.
fn kernels(project: &Project, chip: &str) -> Vec<Kernel> {
    let modules = project.manifest(SET).modules.into_iter().filter(|module| module.name == "k");
    let mut images = modules.flat_map(|module| module.images);
    images.find(|image| image.chip.to_string() == chip).unwrap().kernels
}

fn names(project: &Project, chip: &str) -> Vec<String> {
    kernels(project, chip).into_iter().map(|kernel| kernel.name).collect()
}

/// Runs a kernel of the module `k` in a block on the cpu, and gives what it printed.
fn run(
    project: &Project,
    kernel: &str,
    threads: u32,
    arguments: &[Argument],
) -> gpukernel::Result<String> {
    let loaded = cpu::load(&project.path(SET), "k");
    cpu::launch(&loaded, kernel, Launch::linear(threads, threads), arguments)
}

/// Makes the project's `rocm` a ROCm that has no headers.
fn copy_device_libraries(project: &Project) {
    for library in ["ocml", "ockl"] {
        let bitcode = std::fs::read(vendor_tool(library)).unwrap();
        project.write(format!("rocm/amdgcn/bitcode/{library}.bc"), bitcode);
    }
}
