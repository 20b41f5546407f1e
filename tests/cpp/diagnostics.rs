//! What goes wrong, and how it is told.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use support::Run;

use crate::{names, package};

const KERNEL: &str = "__global__ void k() {}\n";

#[test]
fn clangs_errors_show_as_ours() {
    let project = package(
        "targets = ['cpu', 'gfx942']",
        "#include \"a.cuh\"\n__global__ void k() {\n  takes(1, 2);\n}\n",
    );
    project.write("kernels/a.cuh", "\n__device__ void takes(int one) {}\n");
    let output = project.gpukernel("build --keep-going").fails();
    output
        .says("error: no matching function for call to `takes`")
        .says("kernels/k.cu:3:3")
        .says("3 |   takes(1, 2);");
    output
        .says("kernels/a.cuh:2:17")
        .says("requires single argument `one`")
        .says("for cpu, gfx942");
}

#[test]
fn a_header_is_repaired_in_a_copy_and_still_watched() {
    let source = "#include \"a.cuh\"\nstruct S { using T = int; };\n__global__ void k(int *x) { *x = size<S>(); }";
    let header =
        "\u{feff}template <class K> __device__ int size() { K::T x;\r\n return sizeof x; }\r\n";
    let project = package("targets = ['cpu']", source);
    project.write("kernels/a.cuh", header).gpukernel("build").succeeds().never_says("warning");
    assert_eq!(project.read("kernels/a.cuh"), header);
    project
        .edit("kernels/a.cuh", "sizeof x", "sizeof y")
        .gpukernel("build")
        .fails()
        .says("kernels/a.cuh:2:");
}

#[test]
fn what_cannot_be_repaired_names_the_edit() {
    let source = "struct S { int x; __device__ S() : x(1) {} };\n__shared__ S a, *b;\n__global__ void k() { b = &a; }";
    let output = package("targets = ['cpu']", source).gpukernel("build").fails();
    output.says("kernels/k.cu:2:").says("help: declare `__shared__ alignas(T) char");
}

#[test]
fn a_warning_outlives_the_cache() {
    let project = package("targets = ['cpu']", "__global__ void k() { printf(\"%d\", 1L); }\n");
    for count in ["1 compiled", "1 cached"] {
        project
            .gpukernel("build")
            .succeeds()
            .says(count)
            .says("warning: format specifies type `int`");
    }
}

#[test]
fn beyond_the_core_the_error_names_the_thing_and_the_target() {
    let project = package("targets = ['gfx942', 'cpu']", "");
    for (source, said) in [
        (
            "#include <cuda_texture_types.h>\n",
            "`cuda_texture_types.h` is not in the common core, which is all of CUDA that CHIP has",
        ),
        (
            "__global__ void k() { __clusterSizeInBlocks(); }",
            "`__clusterSizeInBlocks` is not in the common core, which is all of CUDA that CHIP has",
        ),
        (
            "__global__ void k(short2 x, char4 y) { __dp2a_lo(x, y, 0); }",
            "CHIP has only the common core of CUDA",
        ),
        (
            "__global__ void k() { asm volatile(\"barrier.cluster.wait;\"); }",
            "cannot be compiled for CHIP",
        ),
    ] {
        let output = project.write("kernels/k.cu", source).gpukernel("build --keep-going").fails();
        for chip in ["gfx942", "cpu"] {
            output
                .says(&said.replace("CHIP", chip))
                .says(&format!("exclude-targets = [\"{chip}\"]"));
        }
        output.says("kernels/k.cu:1:");
    }
}

#[test]
fn a_mask_of_32_bits_is_refused_for_a_wave_of_64() {
    let project = package("targets = ['cpu']\nwave64 = true", KERNEL);
    project.write("kernels/wave.hip", "\n__global__ void k() { __shfl_sync(0xffffffff, 1, 0); }");
    project
        .gpukernel("build")
        .fails()
        .says("fewer bits than a warp has lanes")
        .says("kernels/wave.hip:2:");
}

#[test]
fn a_missing_or_wrong_tool_says_how_to_get_the_right_one() {
    let project = package("targets = ['sm_80']", KERNEL);
    let build =
        |variable, path| project.gpukernel("build").env(variable, project.path(path)).fails();
    build("CUDA_HOME", "nowhere")
        .says("cannot find cuda-headers")
        .says("cargo gpukernel sdk install cuda");
    build("GPUKERNEL_CLANG", "nowhere").says("cannot find clang").says("sdk install clang");

    project.write("newer", "#!/bin/sh\necho 23.1.0\n");
    fs::set_permissions(project.path("newer"), Permissions::from_mode(0o755)).unwrap();
    build("GPUKERNEL_CLANG", "newer").says("is clang 23, but").says("sdk install clang");
}

#[test]
fn nvccs_options_are_refused() {
    let project = package("targets = ['cpu']\nclang-args = ['--use_fast_math']", KERNEL);
    project
        .gpukernel("build")
        .fails()
        .says("`--use_fast_math`")
        .says("does not have nvcc's options");
}

#[test]
fn a_source_builds_however_it_was_saved() {
    let project = package("targets = ['cpu']", "");
    project.write(
        "kernels/k.cu",
        b"\xEF\xBB\xBF// caf\xE9\r\n#define NAME \\\r\n  k\r\n__global__ void NAME() {}",
    );
    project.gpukernel("build").succeeds();
    assert_eq!(names(&project, "cpu"), ["k"]);

    let wide: Vec<_> =
        format!("\u{feff}{KERNEL}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("kernels/k.cu", wide).gpukernel("build").fails().says("is saved as UTF-16");
}

#[test]
fn a_typo_is_told_once_and_blames_no_target() {
    let project = package(
        "targets = ['sm_80', 'gfx942', 'gfx1100', 'cpu']",
        "__global__ void k(int *x) { *x = lenght; }",
    );
    let output = project.gpukernel("build --keep-going").fails();
    output.never_says("exclude-targets").never_says("common core");
    assert_eq!(output.stderr.matches("undeclared identifier").count(), 1, "{output}");
}

#[test]
fn what_would_silently_do_nothing_gets_a_warning() {
    let project = package("targets = ['cpu']\nclang-args = ['-fsanitize=address']", KERNEL);
    project.gpukernel("build").succeeds().says("`-fsanitize=address` has no effect on kernels");

    // In Shift-JIS the comment's last character ends in the byte of a backslash.
    let source = b"__global__ void k(int *x) {\n  // \x90\xAB\x94\x5C\n  x[1] = 2;\n}\n";
    let project = package("targets = ['cpu']", "");
    project
        .write("kernels/k.cu", source)
        .gpukernel("build")
        .succeeds()
        .says("multi-line // comment")
        .says("kernels/k.cu:2");
}

#[test]
fn warnings_have_a_limit() {
    let source: String = (0..500).map(|number| format!("#warning number {number}\n")).collect();
    let output = package("targets = ['cpu']", &(source + KERNEL)).gpukernel("build").succeeds();
    output.says("450 more warnings are not shown").never_says("number 50");
}

#[test]
fn a_file_may_have_a_semicolon_in_its_name() {
    let project = package("targets = ['sm_80', 'gfx942', 'cpu']", KERNEL);
    project.write("kernels/a;b.cu", "#include \"c;d.h\"\n").write("kernels/c;d.h", KERNEL);
    project.gpukernel("build").succeeds().says("6 compiled");
}

#[test]
fn a_full_temporary_folder_is_named() {
    let project = package("targets = ['cpu']", KERNEL);
    let mut shell = project.isolate(std::process::Command::new("sh"));
    shell.args(["-c", r#"trap '' XFSZ; ulimit -f 2; exec "$0" build"#]).arg(support::compiler());
    shell.fails().says("TMPDIR").never_says("crashed");
}
