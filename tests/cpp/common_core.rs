//! The sources in `core/` build for every target, and their assertions hold on the cpu. For sm_80
//! they meet CUDA's own headers, which shows that what they use is CUDA.

use gpukernel::Launch;
use support::{Project, Run, cpu, repository};

use crate::{SET, copy_device_libraries, package, run};

fn core_package(settings: &str) -> Project {
    let sources = repository().join("tests/cpp/core");
    Project::package("ported", &format!("sources = [{sources:?}]\n{settings}"))
}

#[track_caller]
fn check_on_cpu(settings: &str) {
    let project = core_package(settings);
    project.gpukernel("build").env("CUDA_HOME", "nowhere").env("ROCM_PATH", "nowhere").succeeds();
    let mut printed = String::new();
    for module in project.manifest(SET).modules {
        let loaded = cpu::load(&project.path(SET), &module.name);
        assert!(!module.images[0].kernels.is_empty());
        for kernel in &module.images[0].kernels {
            let outcome =
                cpu::launch(&loaded, &kernel.name, Launch::linear(256, 128).shared_bytes(512), &[]);
            printed += &outcome.unwrap_or_else(|error| panic!("{error}"));
        }
    }
    assert_eq!(printed, "printed -1 -0.5 4\n");
}

#[test]
fn it_runs_in_subgroups_of_32() {
    check_on_cpu("targets = ['cpu']\ndefines = ['SUBGROUP=32']");
}

#[test]
fn it_runs_unoptimised_in_subgroups_of_64() {
    check_on_cpu("targets = ['cpu']\ndefines = ['SUBGROUP=64']\nwave64 = true\nopt-level = 0");
}

#[test]
fn it_builds_for_amd_with_no_vendors_headers() {
    let project = core_package(
        "targets = [{ chip = 'gfx942', defines = ['SUBGROUP=64'] }, { chip = 'gfx1100', defines = ['SUBGROUP=32'] }]",
    );
    copy_device_libraries(&project);
    project
        .gpukernel("build")
        .env("CUDA_HOME", "nowhere")
        .env("ROCM_PATH", "rocm")
        .succeeds()
        .says("12 compiled");
}

#[test]
fn it_builds_for_nvidia_and_passes_ptxas() {
    let project =
        core_package("targets = ['sm_80']\nformats = ['cubin']\ndefines = ['SUBGROUP=32']");
    project.gpukernel("build").succeeds().says("6 compiled");
}

#[test]
fn a_failure_names_the_line_in_the_source() {
    let source = "#include <assert.h>
        __global__ void asserts() { assert(threadIdx.x < 3); }
        __global__ void diverges() {
          if (threadIdx.x < 2) { __syncthreads(); }
          else { __syncthreads_or(1); }
        }
        __global__ void too_wide() { __shfl_xor_sync(~0U, 1, 32, 64); }";
    let project = package("targets = ['cpu']", source);
    project.gpukernel("build").succeeds();
    for (kernel, expected) in [
        ("asserts", ["kernels/k.cu:2", "threadIdx.x < 3"]),
        ("diverges", ["kernels/k.cu:4", "kernels/k.cu:5"]),
        ("too_wide", ["kernels/k.cu:7", "at most `warpSize`"]),
    ] {
        let error = run(&project, kernel, 4, &[]).unwrap_err().to_string();
        assert!(expected.iter().all(|part| error.contains(part)), "{error}");
    }
}

#[test]
fn it_takes_the_idioms_of_real_sources() {
    let source = "#include <cuda_fp16.h>\n#include <new>
        #if __CUDA_ARCH__ < 700
        __device__ half atomicAdd(half *sum, half value) { return *sum += value; }
        #endif
        __host__ __device__ int side() {
        #ifdef __CUDA_ARCH__
          return 1;
        #else
          return 0;
        #endif
        }
        __global__ void k(float large) {
          __shared__ half tile[2];
          volatile half *seen = tile;
          seen[0] = half(2);
          tile[1] = seen[0];
          atomicAdd(tile, tile[1]);
          int placed;
          new (&placed) int(side());
          printf(\"%d %g %d\", placed, float(seen[0]), int(large));
        }
        void launch(int n) {
          float *x;
          cudaMalloc(&x, 4);
          cudaMemcpy(x, &n, 4, cudaMemcpyHostToDevice);
          k<<<(int)ceil(n / 256.0), 256>>>(1 / sqrtf(n));
          cudaFree(x);
        }";
    let project = package("targets = ['cpu', 'gfx942']", source);
    project.gpukernel("build").succeeds().never_says("warning");
    let printed = run(&project, "k", 1, &[gpukernel::Argument::value(&3e9_f32)]).unwrap();
    assert_eq!(printed, "1 4 2147483647");
}

#[test]
fn amd_keeps_what_nvidia_promises() {
    let source = "__global__ void k(float *x) {
          __shared__ int before;
          extern __shared__ char bytes[];
          atomicAdd(&before, 1);
          atomicAdd((double *)bytes, 1.0);
          x[0] = __fmul_rn(x[1], x[2]) + x[3];
          x[4] = __fsub_rn(__fadd_rn(x[5], x[6]), x[5]);
        }";
    let project = package("targets = ['gfx942']\nfast-math = true", source);
    project.gpukernel("build --emit asm").succeeds();
    let code = project.read(format!("{SET}/k/gfx942.s"));
    assert!(code.contains(".group_segment_fixed_size: 16"), "{code}");
    assert!(code.contains("v_sub") && !code.contains("v_fma"), "{code}");
}

#[test]
fn nvidia_has_what_clangs_headers_leave_out() {
    let source = "#include <cuda_fp16.h>
        __global__ void k(float *x, half *h, int **p) {
          __stcs(x, __tanhf(__ldca(x + 1)));
          __stcg(h, __ldlu(h + 1));
          *p = new int[4];
        }";
    package("targets = ['sm_80']\nformats = ['cubin']", source).gpukernel("build").succeeds();
}
