//! Past a limit, a source is refused quickly and clearly. Each limit can be moved.

use support::{Project, Run};

use crate::rig::{package, ptxas};

fn nested_regions(depth: usize) -> String {
    let (open, close) = ("scf.if %c {\n".repeat(depth), "}\n".repeat(depth));
    format!("gpu.module @a {{\ngpu.func @k(%c: i1) kernel {{\n{open}{close}gpu.return\n}}\n}}\n")
}

fn project(settings: &str, source: &str) -> Project {
    let project = package(&format!("targets = ['sm_80']\n{settings}"), &[]);
    project.write("kernels/a.mlir", source);
    project
}

#[test]
fn nesting() {
    let output = project("", &nested_regions(100_000)).gpukernel("build").fails();
    output.says("nesting is deeper than the limit of 256").says("kernels/a.mlir:257:");
    output.says("raise `max-nesting-depth`");

    project("", &nested_regions(250)).gpukernel("build").succeeds();
    project("max-nesting-depth = 400", &nested_regions(300)).gpukernel("build").succeeds();
}

#[test]
fn nesting_that_the_limit_lets_through_still_gets_a_diagnostic() {
    let raised = project("max-nesting-depth = 1000000", &nested_regions(100_000));
    raised.gpukernel("build").fails().says("ran out of stack").says("kernels/a.mlir");

    let (open, close) = ("tuple<".repeat(100_000), ">".repeat(100_000));
    let types = project("", &format!("func.func private @f({open}i1{close})"));
    types.gpukernel("build").fails().says("ran out of stack").says("kernels/a.mlir");
}

#[test]
fn source_size() {
    let project = package("targets = ['sm_80']\nmax-source-bytes = 100", &["a"]);
    project.gpukernel("build").fails().says("and the limit is 100").says("`max-source-bytes`");

    project.edit("Cargo.toml", "max-source-bytes = 100", "");
    std::fs::File::create(project.path("kernels/huge.mlir")).unwrap().set_len(1 << 36).unwrap();
    project.gpukernel("build").fails().says("has 68719476736 bytes, and the limit is 67108864");
}

#[test]
fn time_for_a_job() {
    let project = package(&format!("{}\nmax-job-seconds = 2", ptxas::CUBINS), &["a"]);
    let cuda = ptxas::toolkit(&project, "sleep 600");
    let output = project.gpukernel("build").env("CUDA_HOME", cuda).fails();
    output.says("took more than 2 seconds").says("raise `max-job-seconds`");
    crate::faults::assert_nothing_runs(&project);
}
