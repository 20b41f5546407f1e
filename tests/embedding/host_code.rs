//! Host code in a whole program.

use std::process::Command;

use support::{Project, Run, nested_target_dir};

const SOURCE: &str = r#"#include <thread>
__device__ int total;
__global__ void add(int number, int *x) { total += number + (x != nullptr ? x[1] : 0); }

static struct Early {
  Early() { add<<<1, 1>>>(7, nullptr); }
} early;

extern "C" int report() {
  int number = 0, *x;
  cudaMemcpyFromSymbol(&number, total, sizeof number);
  cudaMalloc(&x, sizeof(int));
  std::thread([=] { add<<<1, 1>>>(1, x); }).join();
  return number * 1000 + cudaDeviceSynchronize();
}"#;

const MAIN: &str = r#"mod kernels { gpukernel::include_kernels!(); }
unsafe extern "C" { safe fn report() -> i32; }
fn main() { println!("<{}>", report()); }"#;

#[test]
fn a_constructor_launches_and_a_threads_fault_outlives_it() {
    let project = Project::host_crate("with-host-code", "targets = ['cpu']\nhost-code = true");
    project.write("kernels/a.cu", SOURCE).write("src/main.rs", MAIN).cargo("build").succeeds();
    let mut program = Command::new(nested_target_dir().join("debug/with-host-code"));
    program.env("GPUKERNEL_DEVICE", "cpu").succeeds().says("<7700>");
}
