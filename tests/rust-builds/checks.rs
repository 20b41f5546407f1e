//! `cargo gpukernel test` and gdb, on a crate whose kernels have bugs.

use std::process::Command;

use support::{Project, Run, nested_target_dir};

use crate::{cargo, gpukernel, host_crate};

fn test(project: &Project, args: &str) -> Command {
    let mut test = gpukernel(project, &format!("test {args}"));
    test.env("CARGO_TARGET_DIR", nested_target_dir()).env("CARGO_PROFILE_DEV_DEBUG", "false");
    test.env("CARGO_INCREMENTAL", "0");
    test
}

#[test]
fn every_kind_of_bug_in_rust_is_a_fault_and_the_ordinary_build_stays_fresh() {
    let project = host_crate("buggy", "rust-sources = ['src/k.rs']\nbounds-checks = false", "");
    project.edit("Cargo.toml", "targets = ['cpu']", "targets = ['sm_80']");
    project.write("src/k.rs", include_str!("checks/kernels.rs"));
    project.write("tests/faults.rs", include_str!("checks/faults.rs"));
    cargo(&project, "build").succeeds();
    test(&project, "--test faults").succeeds().says("test result: ok. 5 passed");
    cargo(&project, "build -v").succeeds().says("Fresh buggy");
    test(&project, "--test missing").fails().says("no test target named `missing`");
}

#[test]
fn gdb_shows_arguments_locals_and_the_position() {
    let rust = "#[kernel] pub unsafe fn fill(y: *mut i32, step: i32) {
        let value = step * thread_id().x as i32;
        unsafe { *y.add(thread_id().x as usize) = value };
    }";
    let cuda = "extern \"C\" __global__ void fill(int *y, int step) {
        int value = step * threadIdx.x;
        __syncthreads();
        y[threadIdx.x] = value;
    }";
    let mlir = "gpu.module @m { gpu.func @fill(%y: memref<?xi32>, %step: i32) kernel {
        %i = gpu.thread_id x
        gpu.barrier
        memref.store %step, %y[%i] : memref<?xi32>
        gpu.return
    } }";
    let main = "use debugged::kernels::{c, k, m};
    fn main() -> gpukernel::Result<()> {
        let (device, launch) = (gpukernel::Device::cpu()?, gpukernel::Launch::linear(4, 4));
        let mut y = device.zeros(4)?;
        unsafe {
            k::load(&device)?.fill(launch, &mut y, 5)?;
            c::load(&device)?.fill(launch, &mut y, 6)?;
            m::load(&device)?.fill(launch, &mut y, 7)
        }
    }";
    let project =
        host_crate("debugged", "rust-sources = ['src/k.rs']\ndebug = true\nopt-level = 0", rust);
    project.write("kernels/c.cu", cuda).write("kernels/m.mlir", mlir).write("src/main.rs", main);
    cargo(&project, "build").env("CARGO_PROFILE_DEV_STRIP", "none").succeeds();
    for (file, shown) in [
        ("k.rs", &["step = 5", "value = 15"][..]),
        ("c.cu", &["step = 6", "value = 18"]),
        ("m.mlir", &["step = 7"]),
    ] {
        let mut gdb = project.isolate(Command::new("gdb"));
        let stop = format!("break {file}:4 if threadIdx.x == 3");
        let commands = [&stop, "run", "info args", "info locals", "print blockDim.x"];
        gdb.args(["-batch", "-nx"]).args(commands.into_iter().flat_map(|it| ["-ex", it]));
        let output = gdb.arg(nested_target_dir().join("debug/debugged")).succeeds();
        shown.iter().for_each(|text| _ = output.says(text));
        output.says("$1 = 4");
    }
}
