//! Modules of several sources. `tests/calls` runs one of three languages.

use gpukernel::{Argument, Device};
use support::{Project, Run};

use crate::{SET, names, package, run};

const CALLER: &str = "extern \"C\" __device__ int next(int);
    __global__ void call(int *x) { *x = next(*x); }";

const CALLEE: &str = "func.func private @step() -> i32 {
      %one = arith.constant 1 : i32
      return %one : i32
    }
    func.func @next(%x: i32) -> i32 {
      %step = func.call @step() : () -> i32
      %sum = arith.addi %x, %step : i32
      return %sum : i32
    }";

fn joined() -> Project {
    let project = package(
        "targets = ['sm_80', 'gfx942', 'cpu']\nmodules = [{ path = 'kernels', join = 'k' }]",
        CALLER,
    );
    project.write("kernels/other.mlir", CALLEE);
    project
}

fn call(project: &Project) -> i32 {
    let mut x = Device::cpu().unwrap().upload(&[5]).unwrap();
    run(project, "call", 1, &[Argument::memory(&mut x)]).unwrap();
    x.download().unwrap()[0]
}

#[test]
fn each_source_counts_and_keeps_its_private_names() {
    let project = joined();
    project.write(
        "kernels/third.cu",
        "extern \"C\" __device__ int step() { return 50; }\n__global__ void own() {}",
    );
    project.gpukernel("build").succeeds().never_says("warning");
    assert_eq!((call(&project), names(&project, "gfx942")), (6, vec!["call".into(), "own".into()]));
    assert!(!project.read(format!("{SET}/k/sm_80.ptx")).contains("call.uni"));

    project
        .edit("kernels/other.mlir", "constant 1", "constant 2")
        .gpukernel("build -v")
        .succeeds()
        .says("a joined source changed");
    assert_eq!(call(&project), 7);
}

#[test]
fn a_mistake_is_shown_in_its_own_source() {
    for (file, text, said, place) in [
        (
            "twin.cu",
            "\nextern \"C\" __device__ int next(int x) { return x; }",
            "`next` is defined here and in",
            "kernels/",
        ),
        (
            "typo.cu",
            "\n__global__ void typo() { nothing(); }",
            "undeclared identifier `nothing`",
            "kernels/typo.cu:2:",
        ),
        (
            "other.mlir",
            &CALLEE.replace("i32", "i64"),
            "`next` is not what `kernels/other.mlir` defines",
            "kernels/k.cu",
        ),
        (
            "other.mlir",
            &CALLEE.replace("@next", "@last"),
            "undefined symbol `next`",
            "kernels/k.cu:2:",
        ),
    ] {
        joined()
            .write(format!("kernels/{file}"), text)
            .gpukernel("build")
            .fails()
            .says(said)
            .says(place);
    }
}

#[test]
fn a_fault_names_the_source_that_has_it() {
    let project = joined();
    project
        .write("kernels/more.cu", "\n__global__ void beyond(int *x) { x[1] = 0; }")
        .gpukernel("build")
        .succeeds();
    let mut x = Device::cpu().unwrap().upload(&[5]).unwrap();
    let fault = run(&project, "beyond", 1, &[Argument::memory(&mut x)]).unwrap_err().to_string();
    assert!(fault.starts_with("kernels/more.cu:2: a write"), "{fault}");
}
