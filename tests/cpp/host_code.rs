//! What is built and refused of host code. `tests/calls` runs it.

use support::{Project, Run, llvm_tool, repository};

use crate::{SET, names, package};

const LAUNCHER: &str = "__global__ void k(int *x) { *x = 1; }
    extern \"C\" int go(int *x) { k<<<1, 1>>>(x); return cudaDeviceSynchronize(); }";

fn with_host_code(targets: &str, source: &str) -> Project {
    package(&format!("host-code = true\ntargets = [{targets}]"), source)
}

/// The symbols that the first module's host object shows to a linker, each after its kind.
fn symbols(project: &Project) -> Vec<String> {
    let object = project.path(SET).join(&project.manifest(SET).modules[0].host_objects[0].path);
    let listed =
        llvm_tool("llvm-nm").args(["--extern-only", "--demangle"]).arg(object).succeeds().stdout;
    listed.lines().map(|it| it[17..].to_owned()).collect()
}

#[test]
fn an_object_neither_defines_nor_needs_a_symbol_of_cudart() {
    for targets in ["'sm_80'", "'cpu', 'gfx942'"] {
        let project = with_host_code(targets, LAUNCHER);
        project.gpukernel("build").succeeds().never_says("warning");
        let symbols = symbols(&project);
        assert!(
            symbols.contains(&"T go".into()) && symbols.iter().all(|it| !it.contains("cuda")),
            "{symbols:?}"
        );
        assert_eq!(project.manifest(SET).modules[0].host_objects[0].needs.libraries, [""; 0]);
        project.gpukernel("build").succeeds().says("0 compiled");
    }
}

#[test]
fn a_call_that_is_lacking_is_an_error_at_its_line() {
    let source = format!(
        "{LAUNCHER}\nvoid more(cudaStream_t on) {{\n  cudaStreamCopyAttributes(on, on);\n}}"
    );
    for targets in ["'sm_80'", "'cpu'"] {
        let output = with_host_code(targets, &source).gpukernel("build").fails();
        output.says("`cudaStreamCopyAttributes`").says("kernels/k.cu:4:3");
    }
    let own =
        format!("{LAUNCHER}\nextern \"C\" void cudaOfMine();\nvoid more() {{ cudaOfMine(); }}");
    with_host_code("'sm_80'", &own).gpukernel("build").succeeds();
}

#[test]
fn both_sides_must_read_a_source_alike() {
    let project = with_host_code("'sm_80', { chip = 'cpu', defines = ['TILE=8'] }", LAUNCHER);
    project.gpukernel("build").fails().says("`k` has one host side, but");

    let project = Project::package("ported", "host-code = true\ntargets = ['gfx942', 'cpu']");
    let source = "constexpr int BLOCK = 4 * warpSize;\n__global__ void k(int *x) { *x = BLOCK; }
        void go(int *x) { k<<<1, BLOCK>>>(x); }";
    project.write("kernels/k.hip", source).gpukernel("build").fails().says("depends on `warpSize`");
    project.edit("Cargo.toml", "targets", "wave64 = true\ntargets").gpukernel("build").succeeds();
}

#[test]
fn a_kernel_may_use_what_only_the_device_side_declares() {
    let source = "template <class T> struct Math {
        #if __CUDA_ARCH__ >= 800
          static __device__ T next(T x) { return x + 1; }
        #endif
        };
        template <class T> __device__ T step(T x) { return Math<T>::next(x); }
        template <class T> __global__ void __launch_bounds__(32) k(T *x) { /* } */ *x = step(*x) + '}'; }
        void go(int *x) { k<<<1, 1>>>(x); }";
    let project = with_host_code("'sm_80'", source);
    project.gpukernel("build").succeeds().never_says("warning");
    assert_eq!(names(&project, "sm_80"), ["k<int>"]);
}

#[test]
fn a_librarys_kernels_are_in_the_image_and_have_no_methods() {
    let source = "#include <cub/device/device_reduce.cuh>
        int sum(void *room, size_t &bytes, int *x) { return cub::DeviceReduce::Sum(room, bytes, x, x, 9); }";
    let project = with_host_code("'sm_80'", source);
    project.gpukernel("build").succeeds().never_says("warning");
    assert!(names(&project, "sm_80").iter().any(|it| it.contains("DeviceReduceKernel")));
    assert!(!project.read(format!("{SET}/k/bindings.rs")).contains("DeviceReduce"));

    let shown = symbols(&project);
    assert!(shown.iter().all(|it| !it.contains("cub::")), "{shown:#?}");

    // The host side launches them by their symbols.
    let module = &project.manifest(SET).modules[0];
    let object = std::fs::read(project.path(SET).join(&module.host_objects[0].path)).unwrap();
    let object = String::from_utf8_lossy(&object);
    assert!(module.images[0].kernels.iter().any(|it| object.contains(&it.symbol)));
}

#[test]
fn an_image_keeps_the_variables_that_a_host_can_write_and_no_constant() {
    let source = "#include <limits>
        struct Tile { static constexpr int sides[] = {4, 8}; };
        template <class T> __constant__ T scale;
        __global__ void k() {}
        int set(float to) { return cudaMemcpyToSymbol(scale<float>, &to, sizeof to); }";
    let project = with_host_code("'sm_80'", source);
    project.gpukernel("build").succeeds();
    let ptx = project.read(format!("{SET}/k/sm_80.ptx"));
    let variables = Vec::from_iter(ptx.lines().filter(|it| it.contains(".const")));
    assert!(matches!(variables[..], [only] if only.contains("scale")), "{variables:#?}");
}

#[test]
fn the_runtime_api_fits_hips_own_headers() {
    let project = Project::package("ported", "host-code = true\ntargets = ['gfx942']");
    let source = "#include <hip/hip_complex.h>\n#include <hip/hip_runtime.h>
        __global__ void k(hipFloatComplex *x) { *x = hipConjf(*x); }
        extern \"C\" int go(hipFloatComplex *x) { k<<<1, 1>>>(x); return hipDeviceSynchronize(); }";
    let unpacked = repository().join("target/test-tools/libamdhip64-dev/usr");
    let rocm = std::env::var_os("GPUKERNEL_TEST_HIP_INCLUDE")
        .map_or(unpacked, |it| std::path::Path::new(&it).join(".."));
    let mut build = project.write("kernels/k.hip", source).gpukernel("build");
    build.env("ROCM_PATH", rocm).succeeds();
    let symbols = symbols(&project);
    assert!(
        symbols.contains(&"T go".into())
            && symbols.iter().all(|it| !it[2..].trim_start_matches('_').starts_with("hip")),
        "{symbols:?}"
    );
}
