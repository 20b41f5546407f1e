//! What spares clang work: precompiled headers, and chips that read a source alike.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use support::{Project, Run, llvm_tool};

use crate::{SET, names};

const HALVES: &str = "#include <cuda_fp16.h>\n__global__ void k(half *x) { x[0] += x[1]; }\n";

/// A package that has no precompiled headers yet.
fn package(settings: &str, source: &str) -> Project {
    let project = Project::package("ported", settings);
    project.write("kernels/k.cu", source);
    project
}

/// Builds with a clang that notes its runs. Gives how many precompiled, and how many compiled.
#[track_caller]
fn runs(project: &Project, args: &str) -> [usize; 2] {
    let (spy, log) = (project.path("clang"), project.path("runs"));
    if !spy.exists() {
        let clang = llvm_tool("clang");
        let script =
            format!("#!/bin/sh\necho \"$*\" >>{log:?}\nexec {:?} \"$@\"\n", clang.get_program());
        project.write("clang", script);
        fs::set_permissions(&spy, Permissions::from_mode(0o755)).unwrap();
    }
    project.write("runs", "").gpukernel(args).env("GPUKERNEL_CLANG", spy).succeeds();
    let log = project.read("runs");
    let compiling = log.lines().filter(|it| it.contains("/kernels/") && !it.contains(" -E "));
    [log.matches("-emit-pch").count(), compiling.count()]
}

#[test]
fn headers_are_precompiled_once_for_all_workers_and_commands() {
    let project = package("targets = ['sm_80']\ninclude-dirs = ['include']", HALVES);
    project.write("kernels/other.cu", HALVES);
    assert_eq!(runs(&project, "build -j2"), [1, 2]);
    let first = project.read(format!("{SET}/k/sm_80.ptx"));
    project.edit("kernels/k.cu", "\n__global__", "\n\n__global__");
    assert_eq!(runs(&project, "build"), [0, 1]);

    let kept = fs::read_dir(project.cache_dir().join("gpukernel-headers")).unwrap();
    for path in kept.map(|it| it.unwrap().path()).filter(|it| it.extension().is_some()) {
        let mut bytes = fs::read(&path).unwrap();
        bytes[100_000] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    project.edit("kernels/k.cu", "\n__global__", "\n\n__global__");
    assert_eq!(runs(&project, "build"), [1, 1], "a damaged one is made again");
    assert_eq!(project.read(format!("{SET}/k/sm_80.ptx")), first);

    // A new header hides one of those, and then changes.
    for (name, precompiled) in [("first", 2), ("second", 1)] {
        project.write(
            "include/cuda_fp16.h",
            format!("using half = float;\nint unguarded = 1;\n#define k {name}\n"),
        );
        assert_eq!(runs(&project, "build"), [precompiled, 2]);
        assert_eq!(names(&project, "sm_80"), [name]);
    }
}

#[test]
fn a_macro_before_a_header_counts() {
    let own = "__device__ half operator+(half a, half) { return a; }\n";
    let source = format!("#define __CUDA_NO_HALF_OPERATORS__\n#include <cuda_fp16.h>\n{own}");
    let project = package(
        "targets = ['sm_80']",
        &(source + "__global__ void k(half *x) { x[0] = x[1] + x[2]; }"),
    );
    project.gpukernel("build").succeeds();
    assert!(!project.read(format!("{SET}/k/sm_80.ptx")).contains("add.f16"));
}

#[test]
fn the_rare_headers_come_when_they_are_missed() {
    let source = "double on_the_host() { return std::beta(1.0, 2.0); }
        template <class T> __global__ void k(cudaTextureObject_t t, T *x) { *x = tex2D<T>(t, 0, 0); }
        template __global__ void k(cudaTextureObject_t, float *);";
    let project = package("targets = ['sm_80']", source);
    project.gpukernel("build").succeeds();
    assert!(project.read(format!("{SET}/k/sm_80.ptx")).contains("tex.2d"));

    let asking = "#ifdef __cpp_lib_math_special_functions\n__global__ void found() {}\n#endif\n";
    project.write("kernels/k.cu", "#include \"asks.h\"").write("kernels/asks.h", asking);
    project.gpukernel("build").succeeds();
    assert_eq!(names(&project, "sm_80"), ["found"]);
}

#[test]
fn chips_that_read_a_source_alike_share_its_translation() {
    let project = Project::package("ported", "targets = ['gfx1030', 'gfx1100', 'gfx1101']");
    let source =
        "#ifdef __gfx1101__\n#define k other\n#endif\n__global__ void k(float *x) { x[0] *= 3; }";
    project.write("kernels/k.hip", source);
    assert_eq!(runs(&project, "build -j1"), [0, 2]);
    assert_eq!([names(&project, "gfx1100"), names(&project, "gfx1101")], [["k"], ["other"]]);
    let shared = project.files(SET).remove(std::path::Path::new("k/gfx1100.hsaco"));
    assert_eq!(runs(&project, "build --no-cache --chips gfx1100"), [0, 1]);
    assert!(project.files(SET).remove(std::path::Path::new("k/gfx1100.hsaco")) == shared);
}

#[test]
fn each_chip_has_its_builtins_checked() {
    let project = Project::package("ported", "targets = ['gfx90a', 'gfx90c']");
    let source = "__global__ void k(__attribute__((address_space(1))) float *x) { __builtin_amdgcn_global_atomic_fadd_f32(x, 1); }";
    project
        .write("kernels/k.hip", source)
        .gpukernel("build -j1")
        .fails()
        .says("needs target feature");
}
