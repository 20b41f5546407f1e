//! What is NVIDIA's, on other chips. The sources in `ptx/` assert what each instruction gives. The
//! device suite has them too, and builds them for AMD.

use gpukernel::Launch;
use support::{Project, Run, cpu, repository};

use crate::{SET, copy_device_libraries, package, run};

fn instructions(settings: &str) -> Project {
    let sources = repository().join("tests/cpp/ptx");
    Project::package("ported", &format!("sources = [{sources:?}]\n{settings}"))
}

#[test]
fn each_instruction_gives_its_values_in_half_a_subgroup_under_every_check() {
    let project = instructions(
        "targets = ['cpu']\ncuda-arch = 'sm_89'\nwave64 = true\nrace-checks = true\nopt-level = 0",
    );
    project.gpukernel("build").succeeds();
    let mut failures = Vec::new();
    for module in project.manifest(SET).modules {
        let loaded = cpu::load(&project.path(SET), &module.name);
        assert!(!module.images[0].kernels.is_empty());
        for kernel in &module.images[0].kernels {
            let launch = Launch::linear(256, 128).shared_bytes(512);
            failures.extend(
                cpu::launch(&loaded, &kernel.name, launch, &[]).err().map(|it| it.to_string()),
            );
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn cuda_arch_chooses_the_branches_of_a_chip() {
    let source = "__global__ void k() { printf(\"%d\", __CUDA_ARCH__); }";
    for (setting, printed) in [("", "1"), ("cuda-arch = 'sm_86'", "860")] {
        let project = package(&format!("targets = ['cpu']\n{setting}"), source);
        project.gpukernel("build").succeeds();
        assert_eq!(run(&project, "k", 1, &[]).unwrap(), printed);
    }
    let project = package("targets = ['cpu']\ncuda-arch = 'gfx942'", source);
    project.gpukernel("build").fails().says("`cuda-arch` cannot be `gfx942`");
}

#[test]
fn amd_keeps_its_own_assembly_and_its_macros_beside_ptx() {
    let own = "__global__ void k(float *x) {
          asm(\"v_ceil_f32 %0, %0\" : \"+v\"(*x));
          asm volatile(\"s_nop 7\");
          asm(\"{ popc.b32 %0, %0; }\" : \"+r\"(*(int *)x));
        }";
    let nvidias = "#if defined(__gfx942__) && defined(__AMDGCN__) && !defined(__NVPTX__)
        __global__ void k(float *x) { asm(\"cvt.rpi.f32.f32 %0, %0;\" : \"+f\"(*x)); }
        #endif";
    for (source, wanted) in
        [(own, &["v_ceil_f32", "s_nop 7", "v_bcnt"][..]), (nvidias, &["v_ceil_f32"])]
    {
        let project = package("targets = ['gfx942']", source);
        project.gpukernel("build --emit asm").succeeds();
        let code = project.read(format!("{SET}/k/gfx942.s"));
        assert!(wanted.iter().all(|it| code.contains(it)), "{code}");
    }
}

#[test]
fn a_type_that_amd_would_lay_out_otherwise_is_refused() {
    let source = "struct Wide { char tag; __int128 number; };
        __global__ void k(Wide *x, float *y) { x[1].number = 1; asm(\"abs.f32 %0, %0;\" : \"+f\"(*y)); }";
    package("targets = ['gfx942']", source)
        .gpukernel("build")
        .fails()
        .says("`Wide`")
        .says("padding");
}

#[test]
fn what_amd_would_get_wrong_is_refused() {
    let ptx = "asm(\"abs.f32 %0, %0;\" : \"+f\"(*y));";
    for (chip, declared, body, said) in [
        (
            "gfx942",
            "struct Wide { long tag; __int128 n; }; __device__ __noinline__ void f(Wide) {}",
            "f({});",
            "`Wide`",
        ),
        ("gfx942", "__device__ int f(int, ...) { return 1; }", "*y = f(1, 2.0);", "variadic"),
        ("gfx942", "", "asm goto(\"bra %l0;\" : : : : out); *y = 1; out:;", "`asm goto`"),
        ("gfx1100", "", "asm(\"bar.arrive 1, 64;\"); asm(\"bar.sync 1;\");", "number of threads"),
    ] {
        let source = format!("{declared}\n__global__ void k(float *y) {{ {ptx} {body} }}");
        package(&format!("targets = ['{chip}']"), &source).gpukernel("build").fails().says(said);
    }
}

#[test]
fn variables_of_inline_functions_link_for_amd_beside_ptx() {
    let source = "__device__ inline int next() { static int count; return count++; }
        __global__ void k(float *y) { asm(\"abs.f32 %0, %0;\" : \"+f\"(*y)); y[next()] = 1; }";
    let project = package("targets = ['gfx942']", source);
    project.gpukernel("build --emit asm").succeeds();
    assert!(project.read(format!("{SET}/k/gfx942.s")).contains(".protected\t_ZZ4nextvE5count"));
}

#[test]
fn the_report_says_where_tensor_cores_are_emulated() {
    let source = "__global__ void k(int *x) {
          asm(\"mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0, %1}, {%2}, {%2}, {%0, %1};\"
              : \"+r\"(x[0]), \"+r\"(x[1]) : \"r\"(x[2]));
        }";
    let project = package("targets = ['gfx942', 'gfx1100']", source);
    let report = project.gpukernel("report").succeeds().stdout;
    assert!(
        report.contains("- mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 in k of k, on gfx942"),
        "{report}"
    );
    assert!(!report.contains("on gfx1100"), "{report}");
}

#[test]
fn of_cudas_headers_only_the_open_libraries_are_read() {
    let project = package(
        "targets = ['gfx942']",
        "#include <cuda/std/cstdint>\n__global__ void k(cuda::std::int8_t) {}",
    );
    copy_device_libraries(&project);
    project.gpukernel("build").env("CUDA_HOME", "nowhere").fails().says("sdk install cuda");
    project.gpukernel("build").succeeds();
    project.write("kernels/k.cu", "#include <cuda/std/cstdint>\n#include <cuda_fp16.hpp>");
    project.gpukernel("build").fails().says("`cuda_fp16.hpp` file not found");
    project.write("kernels/k.cu", "#if __CUDA_ARCH__ < 800\n#error needs sm_80\n#endif");
    project.gpukernel("build").fails().says("set `cuda-arch = \"sm_80\"`");
}

#[test]
fn the_open_libraries_are_told_of_the_chip_that_host_code_is() {
    let source = "#include <cuda/ptx>
        __global__ void k() { printf(\"%d %x\", __CUDA_ARCH__, cuda::ptx::get_sreg_lanemask_ge()); }";
    let project = package("targets = ['cpu']", source);
    project.gpukernel("build").succeeds();
    assert_eq!(run(&project, "k", 1, &[]).unwrap(), "500 ffffffff");
}

#[test]
fn what_a_test_of_the_chip_hides_leads_to_cuda_arch() {
    let member = "namespace own { struct S {\n#if __CUDA_ARCH__ >= 520\nint x;\n#endif\n}; }
        __global__ void k(own::S *s) { s->x = 1; }";
    let function = "__device__ int f();\n#if __CUDA_ARCH__ >= 520
        __device__ int f() { return 1; }\n#endif\n__global__ void k(int *x) { *x = f(); }";
    for source in [member, function] {
        package("targets = ['cpu']", source).gpukernel("build").fails().says("set `cuda-arch");
    }
}
