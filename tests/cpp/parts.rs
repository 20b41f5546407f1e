//! Large modules, whose kernels are compiled apart and joined.

use std::process::Command;

use gpukernel::{Argument, Launch};
use support::{Project, Run, cpu, llvm_tool, vendor_tool};

use crate::{SET, kernels, package};

const TARGETS: &str = "targets = ['sm_80', 'gfx942', 'cpu']";

/// Each kernel reaches enough code to be a part by itself, and the optimiser soon drops that.
const START: &str = r#"#include <stdio.h>
#define TEN(x) x x x x x x x x x x
static __device__ void weigh() { int unused = 0; TEN(TEN(TEN(unused += 2; unused--;))) }
static __device__ __noinline__ int twice(int x) { return 2 * x; }
__device__ int counter = 10, other = 20, idle = 30;
#define KERNEL(name, ...) extern "C" __global__ void name(int *x) { weigh(); __VA_ARGS__; }
"#;

const KERNELS: &str = r#"KERNEL(count, counter += x[0])
KERNEL(plain, x[threadIdx.x] = twice(threadIdx.x); printf("plain %d\n", x[0]))
KERNEL(alone, x[0] = twice(++other); printf("alone %d\n", x[0]))
KERNEL(reverse, __shared__ int tile[4]; tile[x[threadIdx.x]] = threadIdx.x; __syncthreads(); x[threadIdx.x] = tile[3 - threadIdx.x])
KERNEL(total, x[0] = counter)
KERNEL(dynamic, extern __shared__ int words[]; words[0] = 1; x[0] = words[x[0]] + __sinf(x[1]))
KERNEL(stuck, extern __shared__ int words[]; if (x[threadIdx.x]) { __syncthreads(); x[0] = words[1]; } else __syncthreads())
"#;

fn large(settings: &str) -> Project {
    package(settings, &format!("{START}{KERNELS}"))
}

/// How many kernels each job compiled.
#[track_caller]
fn compiled(project: &Project) -> Vec<u64> {
    let messages = project.gpukernel("build --message-format json").succeeds().messages();
    messages.iter().filter_map(|it| it["kernels_compiled"].as_u64()).collect()
}

fn launch(kernels: &gpukernel::LoadedModule, name: &str, x: &[i32]) -> Result<Vec<i32>, String> {
    let (mut buffer, threads) = (kernels.device().upload(x).unwrap(), x.len() as u32);
    cpu::launch(kernels, name, Launch::linear(threads, threads), &[Argument::memory(&mut buffer)])
        .map_err(|it| it.to_string())?;
    Ok(buffer.download().unwrap())
}

#[test]
fn an_edit_costs_one_kernel_and_gives_the_images_of_a_cold_build() {
    let project = large(&format!("{TARGETS}\nnvvm.formats = ['ptx', 'cubin']"));
    assert_eq!(compiled(&project), [7; 3]);
    project.edit("kernels/k.cu", "#define TEN", "// A comment.\n\n#define TEN");
    assert_eq!(compiled(&project), [0; 3]);
    let new =
        "struct S { int a; };\nKERNEL(early, S s{twice(3)}; printf(\"%d\", s.a))\nKERNEL(count";
    project.edit("kernels/k.cu", "KERNEL(count", new);
    assert_eq!(compiled(&project), [1; 3]);
    project.edit("Cargo.toml", "targets", "defines = ['UNUSED']\ntargets");
    assert_eq!(compiled(&project), [0; 3]);
    project.edit("kernels/k.cu", "counter += x[0]", "counter += 2 * x[0]");
    assert_eq!(compiled(&project), [2; 3], "`total` shares the variable");

    let edited = project.files(SET);
    for jobs in ["-j1", "-j3"] {
        project.gpukernel("build --no-cache --out-dir cold").arg(jobs).succeeds();
        assert!(project.files("cold/ported") == edited, "{jobs}");
    }
}

#[test]
fn on_the_cpu_it_is_one_module() {
    let project = large("targets = ['cpu']\nrace-checks = true");
    project.gpukernel("build").succeeds();
    project.edit("kernels/k.cu", "#define TEN", "\n\n#define TEN");
    assert_eq!(compiled(&project), [0]);
    let kernels = cpu::load(&project.path(SET), "k");
    launch(&kernels, "count", &[5]).unwrap();
    assert_eq!(launch(&kernels, "alone", &[0]).unwrap(), [42]);
    assert_eq!(launch(&kernels, "total", &[0]).unwrap(), [15]);
    assert_eq!(launch(&kernels, "reverse", &[0, 1, 2, 3]).unwrap(), [3, 2, 1, 0]);

    // Each fault has its own line and variable, though its part was compiled before the edit.
    for (kernel, x, said) in [
        ("reverse", &[0, 1, 2, 4][..], &["k.cu:12:", "the shared `tile`"][..]),
        ("reverse", &[0, 1, 2, 2], &["k.cu:12:", "race"]),
        ("stuck", &[0, 1], &["k.cu:15:", "barrier"]),
        ("dynamic", &[0], &["k.cu:14:", "dynamic shared memory"]),
    ] {
        let fault = launch(&kernels, kernel, x).unwrap_err();
        assert!(said.iter().all(|it| fault.contains(it)), "{kernel}: {fault}");
    }
}

#[test]
fn a_gpu_image_has_each_kernel_and_variable_once() {
    let project = large("targets = ['sm_80', 'gfx942']");
    project.gpukernel("build --emit llvm-ir,asm").succeeds();
    let (ptx, names) = (project.read(format!("{SET}/k/sm_80.ptx")), ["counter", "other", "idle"]);
    assert_eq!((ptx.matches(".version").count(), ptx.matches(".visible .entry").count()), (1, 7));
    let mut ptxas = Command::new(vendor_tool("ptxas"));
    ptxas
        .args(["-arch=sm_80", "-o", "/dev/null"])
        .arg(project.path(SET).join("k/sm_80.ptx"))
        .succeeds();
    let hsaco = project.path(SET).join("k/gfx942.hsaco");
    let symbols = llvm_tool("llvm-nm").arg("--dynamic").arg(&hsaco).succeeds().stdout;
    for name in names {
        assert_eq!(ptx.matches(&format!(".u32 {name} =")).count(), 1, "{name}");
        assert_eq!(symbols.matches(&format!(" D {name}\n")).count(), 1, "{name} in {symbols}");
    }
    assert_eq!(symbols.matches(".kd\n").count(), 7, "{symbols}");
    let notes = llvm_tool("llvm-readelf").arg("--notes").arg(hsaco).succeeds().stdout;
    assert_eq!(
        (notes.matches("amdhsa.kernels:").count(), notes.matches(".symbol:").count()),
        (1, 7)
    );
    let of_amd = kernels(&project, "gfx942");
    assert!(of_amd.iter().all(|it| it.resources.is_some()));
    assert_eq!(Vec::from_iter(of_amd.iter().map(|it| it.shared_bytes)), [0, 0, 0, 16, 0, 0, 0]);
    llvm_tool("llvm-as")
        .arg("--disable-output")
        .arg(project.path(SET).join("k/sm_80.ll"))
        .succeeds();

    let report = project.gpukernel("report --only sm_80 --format json").succeeds().messages();
    assert_eq!(report.iter().filter(|it| it["registers"].as_u64() > Some(0)).count(), 7);
}

#[test]
fn kernels_that_pass_a_function_stay_together() {
    let more =
        "KERNEL(give, *(int (**)(int))x = twice)\nKERNEL(take, x[2] = (*(int (**)(int))x)(4))\n";
    let project = package("targets = ['gfx942']", &format!("{START}{KERNELS}{more}"));
    project.gpukernel("build").succeeds();
    project.edit("kernels/k.cu", "x)(4)", "x)(5)");
    assert_eq!(compiled(&project), [2]);
}

#[test]
fn a_constant_and_a_kernel_have_one_address() {
    let more = "__device__ const int none = 0;
        KERNEL(mark, *(const int **)x = &none) KERNEL(is_marked, x[0] = *(const int **)x == &none)
        KERNEL(names_one, *(void **)x = (void *)plain)";
    let project = package(
        "targets = ['sm_80', 'cpu']\nnvvm.formats = ['cubin']",
        &format!("{START}{KERNELS}{more}"),
    );
    project.gpukernel("build").succeeds();
    let kernels = cpu::load(&project.path(SET), "k");
    let mut x = kernels.device().upload(&[0; 2]).unwrap();
    for name in ["mark", "is_marked"] {
        cpu::launch(&kernels, name, Launch::linear(1, 1), &[Argument::memory(&mut x)]).unwrap();
    }
    assert_eq!(x.download().unwrap()[0], 1);
}

#[test]
fn a_local_variable_does_not_take_an_exported_ones_name() {
    let weight = "store volatile i32 0, ptr %x\n".repeat(4000);
    let source = format!(
        "@count.1 = internal addrspace(1) global i32 11
         @count = addrspace(1) externally_initialized global i32 22
         define ptx_kernel void @a(ptr %x) {{
           %own = atomicrmw add ptr addrspace(1) @count.1, i32 1 monotonic
           store i32 %own, ptr addrspace(1) @count
           {weight} ret void
         }}
         define ptx_kernel void @b(ptr %x) {{ {weight} ret void }}"
    );
    let project = Project::package("ported", "targets = ['sm_80']");
    project.write("kernels/k.ll", source).gpukernel("build").succeeds();
    let ptx = project.read(format!("{SET}/k/sm_80.ptx"));
    assert!(
        ptx.contains("A part of") && ptx.contains(".visible .global .align 4 .u32 count = 22;")
    );
}

#[test]
fn mlir_is_divided_too() {
    let steps = String::from_iter(
        (0..4000).map(|it| format!("%v{} = arith.divui %n, %v{it} : i32\n", it + 1)),
    );
    let kernel = |name| {
        format!(
            "gpu.func @{name}(%x: memref<?xi32>, %n: i32, %i: index) kernel {{
               %own = memref.alloca() : memref<4xi32>
               %v0 = memref.load %own[%i] : memref<4xi32>
               {steps} memref.store %v4000, %x[%i] : memref<?xi32>
               gpu.return
             }}\n"
        )
    };
    let project = Project::package("ported", TARGETS);
    for (names, expected) in [(&["a", "b"][..], 2), (&["new", "a", "b"], 1)] {
        let kernels = String::from_iter(names.iter().map(kernel));
        project.write("kernels/k.mlir", format!("gpu.module @k {{\n{kernels}}}"));
        assert_eq!(compiled(&project), [expected; 3]);
    }
}

#[test]
fn an_error_in_a_part_has_its_line() {
    let project = large(TARGETS);
    project.edit("kernels/k.cu", "KERNEL(total,", "__device__ int lost();\nKERNEL(total, lost();");
    let output = project.gpukernel("build --keep-going").fails();
    output.says("undefined symbol `lost()`").says("kernels/k.cu:12:");
}

#[test]
fn the_ptx_has_the_version_of_its_newest_part() {
    let project = large("targets = ['sm_80']");
    project.edit(
        "kernels/k.cu",
        "KERNEL(total,",
        r#"KERNEL(total, asm volatile("discard.global.L2 [%0], 128;" :: "l"(x));"#,
    );
    project.gpukernel("build").succeeds();
    assert!(project.read(format!("{SET}/k/sm_80.ptx")).contains(".version 7.4\n"));
}
