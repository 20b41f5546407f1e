//! What reaches clang and the back ends, and what does not.

use support::{Project, Run, repository};

use crate::{SET, copy_device_libraries, names, package};

#[test]
fn arguments_add_up_across_the_layers() {
    let settings = "targets = ['gfx942', { chip = 'cpu', defines = ['OF_TARGET'] }]
        defines = ['OF_PACKAGE=(1 + 1)']
        [[package.metadata.gpukernel.modules]]
        match = 'k'
        include-dirs = ['third party']
        clang-args = ['-std=c++20']";
    let source = "#include <found.h>
        static_assert(OF_PACKAGE == 2 && __cplusplus > 201703);
        #ifdef OF_TARGET
        __global__ void with() {}
        #else
        __global__ void without() {}
        #endif";
    let project = package(settings, source);
    project.write("third party/found.h", "").gpukernel("build").succeeds();
    assert_eq!([names(&project, "cpu"), names(&project, "gfx942")], [["with"], ["without"]]);
}

#[test]
fn the_hosts_settings_stay_out() {
    let source =
        "#if defined(LEAKED) || __has_include(<leaked.h>)\n#error\n#endif\n__global__ void k() {}";
    let project = package("targets = ['cpu']", source);
    let mut build = project.write("host/leaked.h", "").gpukernel("build");
    build.envs(
        ["CFLAGS", "CXXFLAGS", "CPPFLAGS", "NVCC_APPEND_FLAGS"].map(|name| (name, "-DLEAKED")),
    );
    build.envs(["CPATH", "CPLUS_INCLUDE_PATH"].map(|name| (name, project.path("host"))));
    build
        .env("CCC_OVERRIDE_OPTIONS", "+-DLEAKED")
        .env("RUSTFLAGS", "-Ctarget-cpu=native")
        .succeeds();
}

#[test]
fn macros_tell_of_the_language_and_the_chip() {
    let macros = [
        "__CUDACC__",
        "__CUDA_ARCH__",
        "__HIPCC__",
        "__HIP_PLATFORM_AMD__",
        "__AMDGCN__",
        "__GPUKERNEL_CPU__",
    ];
    let source = macros
        .map(|name| format!("#ifdef {name}\n__global__ void has{name}() {{}}\n#endif\n"))
        .concat();
    let [cuda, arch, hip, platform, amd, cpu] = macros.map(|name| format!("has{name}"));
    let project = package("targets = ['gfx942', 'cpu']", &source);
    project.gpukernel("build").succeeds();
    assert_eq!(names(&project, "gfx942"), [&*cuda, &arch, &amd]);
    assert_eq!(names(&project, "cpu"), [&*cuda, &arch, &cpu]);

    std::fs::rename(project.path("kernels/k.cu"), project.path("kernels/k.hip")).unwrap();
    project.gpukernel("build --chips gfx942,sm_80,cpu").succeeds();
    assert_eq!(names(&project, "gfx942"), [&*hip, &platform, &amd]);
    assert_eq!(names(&project, "sm_80"), [&*arch, &hip]);
    assert_eq!(names(&project, "cpu"), [&*hip, &cpu]);
}

#[test]
fn math_options_and_fp8_reach_the_ptx() {
    let source = "#include <cuda_fp8.h>
        __global__ void k(const float *__restrict__ x, float *y, __nv_fp8_e4m3 *z) {
          __syncthreads();
          *y = sinf(x[threadIdx.x]) / sqrtf(*y);
          *z = __nv_fp8_e4m3(*y);
        }";
    let project = package(
        "targets = ['sm_89', { chip = 'sm_90', fast-math = true, ftz = true }]\nformats = ['ptx', 'cubin']",
        source,
    );
    project.gpukernel("build").succeeds();
    let [exact, fast] = ["sm_89", "sm_90"].map(|chip| project.read(format!("{SET}/k/{chip}.ptx")));
    for part in [".version 8.1", "ld.global.nc", "sqrt.rn.f32", "div.rn.f32"] {
        assert!(exact.contains(part), "{part} in {exact}");
    }
    for part in [".version 7.8", "sin.approx.ftz", "sqrt.approx.ftz"] {
        assert!(fast.contains(part), "{part} in {fast}");
    }
}

#[test]
fn a_dot_product_does_not_hide_that_memory_is_unchanged() {
    let source = "__global__ void k(int *x, char4 y) { x[1] = __dp4a(*x, 1, __dp4a(y, y, 0)) + __dp4a(*x, 2, 0); }";
    let project = package("targets = ['sm_80']", source);
    project.gpukernel("build").succeeds();
    let ptx = project.read(format!("{SET}/k/sm_80.ptx"));
    assert_eq!(["dp4a.s32", "ld.global"].map(|it| ptx.matches(it).count()), [3, 1], "{ptx}");
}

#[test]
fn cudas_libraries_work_in_kernels_and_bring_none_of_their_own() {
    let source = "#include <cub/util_device.cuh>
        #include <mma.h>
        __global__ void k(float *sums) {
          nvcuda::wmma::fragment<nvcuda::wmma::accumulator, 16, 16, 16, float> tile;
          fill_fragment(tile, CUB_PTX_WARP_THREADS);
          store_matrix_sync(sums, tile, 16, nvcuda::wmma::mem_row_major);
        }";
    let project = package("targets = ['sm_80']\nformats = ['ptx', 'cubin']", source);
    project.gpukernel("build").succeeds();
    assert_eq!(names(&project, "sm_80"), ["k"]);
    assert_eq!(project.read(format!("{SET}/k/sm_80.ptx")).matches(".entry").count(), 1);
}

#[test]
fn hip_beyond_the_core_gets_amds_own_headers() {
    let source = "#include <hip/hip_runtime.h>
        __global__ void k(float4 *x, float4 y) { *x = *x * y + __bitextract_u32(threadIdx.x, 1, 2); }
        #if HIP_VERSION >= 50000000
        __global__ void recent() {}
        #endif";
    let project = Project::package("ported", "targets = ['gfx942']");
    project.write("kernels/k.hip", source);
    copy_device_libraries(&project);
    let mut build = project.gpukernel("build");
    build.env("ROCM_PATH", "rocm");
    build.fails().says("`__bitextract_u32` is not in the common core").says("libamdhip64-dev");

    let headers = repository().join("target/test-tools/libamdhip64-dev/usr/include");
    std::os::unix::fs::symlink(headers, project.path("rocm/include")).unwrap();
    build.succeeds();
    assert_eq!(names(&project, "gfx942"), ["k", "recent"]);
    assert!(project.read(format!("{SET}/k/bindings.rs")).contains("y: [f32; 4]"));
}
