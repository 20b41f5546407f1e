//! The headers that a source really includes count as the source does.

use std::fs;

use support::{Project, Run};

use crate::{SET, names, package, run};

const SOURCE: &str = "#include \"outer.cuh\"\n__global__ void NAME() {}\n";

/// A kernel whose name comes from a header that another header includes.
fn nested(project: &Project) {
    project.write("kernels/k.cu", SOURCE).write("kernels/outer.cuh", "#include \"my name.h\"\n");
    project.write("include/my name.h", "#define NAME first\n").write("include/unused.h", "");
}

const SETTINGS: &str = "targets = ['cpu']\ninclude-dirs = ['include']";

#[test]
fn the_cache_follows_them() {
    let project = Project::package("ported", SETTINGS);
    nested(&project);
    let check = |why: &str, name: &str| {
        project.gpukernel("build -v").succeeds().says(why);
        assert_eq!(names(&project, "cpu"), [name]);
    };
    check("it is new", "first");
    project.write("include/unused.h", "#error");
    check("in the cache", "first");
    project.edit("include/my name.h", "first", "second");
    check("`include/my name.h` changed", "second");
    project.write("kernels/my name.h", "#define NAME nearer\n");
    check("`kernels/my name.h` changed", "nearer");
    fs::remove_file(project.path("kernels/my name.h")).unwrap();
    project.write("include/my name.h", "\u{feff}#define NAME first\r\n");
    check("in the cache", "first");

    let elsewhere = Project::package("ported", SETTINGS);
    nested(&elsewhere);
    let mut build = elsewhere.gpukernel("build");
    build.env("GPUKERNEL_CACHE_DIR", project.cache_dir()).succeeds().says("1 cached");
}

#[test]
fn a_new_file_that_changes_what_is_included_is_noticed() {
    let source = "#include \"stddef.h\"\n#include <late.h>
        #if __has_include(\"tuning.h\")\n#define NAME tuned\n#endif\n__global__ void NAME() {}";
    let arguments = "targets = ['cpu']\ncpu-hosts = ['x86_64-unknown-linux-gnu']
        clang-args = ['-Ifirst', '-I', 'second', '@arguments']";
    let project = package(arguments, source);
    project.write("second/late.h", "").write("arguments", "").gpukernel("prebuild").succeeds();
    for (file, text, name) in [
        ("kernels/tuning.h", "", "tuned"),
        ("kernels/stddef.h", "#define NAME own", "own"),
        ("first/late.h", "#define NAME early", "early"),
        ("arguments", "-DNAME=argued", "argued"),
    ] {
        let old = fs::read(project.path(file));
        project.write(file, text).gpukernel("build").succeeds();
        assert_eq!(names(&project, "cpu"), [name]);
        project.gpukernel("prebuild --check").fails().says(file);
        if old.is_err() {
            fs::remove_file(project.path(file)).unwrap();
        }
    }
}

#[test]
fn one_above_a_linked_folder_leaves_a_set_fresh() {
    let project = Project::package("ported", "targets = ['gfx942']");
    project.write("shared/gpu/k.cu", "#include \"../common.h\"\n__global__ void k() {}");
    project.write("shared/common.h", "");
    std::os::unix::fs::symlink("shared/gpu", project.path("kernels")).unwrap();
    project.gpukernel("prebuild").succeeds();
    project.gpukernel("prebuild --check").succeeds();
    project
        .write("shared/common.h", "// Edited.")
        .gpukernel("prebuild --check")
        .fails()
        .says("common.h");
}

#[test]
fn equal_sources_in_two_folders_have_their_own() {
    let project = package("targets = ['cpu']", SOURCE);
    project.write("kernels/outer.cuh", "#define NAME above\n").gpukernel("build").succeeds();
    project
        .write("kernels/below/k.cu", SOURCE)
        .write("kernels/below/outer.cuh", "#define NAME below\n");
    fs::remove_file(project.path("kernels/k.cu")).unwrap();
    project.gpukernel("build").succeeds();
    assert_eq!(names(&project, "cpu"), ["below"]);
}

#[test]
fn a_system_header_counts_for_the_cache_but_not_for_a_prebuilt_set() {
    let system = Project::empty();
    system.write("name.h", "#define NAME first\n");
    let settings = format!("targets = ['cpu']\nclang-args = ['-isystem', {:?}]", system.root());
    let project = package(&settings, SOURCE);
    project.write("kernels/outer.cuh", "#include <name.h>\n").gpukernel("prebuild").succeeds();
    let inputs = project.manifest("gpukernel-prebuilt").origin.inputs;
    assert_eq!(
        inputs.iter().map(|input| &*input.path).collect::<Vec<_>>(),
        ["kernels/k.cu", "kernels/outer.cuh"]
    );

    system.edit("name.h", "first", "second");
    project.gpukernel("build").succeeds();
    assert_eq!(names(&project, "cpu"), ["second"]);
    project.write("kernels/outer.cuh", "#define NAME third\n");
    project.gpukernel("prebuild --check").fails().says("`kernels/outer.cuh` changed");
}

#[test]
fn cargo_watches_them() {
    let project = Project::host_crate("watches-headers", SETTINGS);
    nested(&project);
    // Since a crate is being built anyway: the layout checks in these bindings must hold.
    project.write("kernels/signatures.cu", include_str!("signatures.cu"));
    let calls = |name: &str| {
        format!(
            "mod kernels {{ gpukernel::include_kernels!(); }}\npub fn used() {{ _ = kernels::k::Kernels::{name}; }}"
        )
    };
    project.write("src/lib.rs", calls("first")).cargo("build").succeeds();
    project.write("elsewhere/unused.h", "#error");
    project.cargo("build -v").succeeds().says("Fresh watches-headers");
    project.edit("include/my name.h", "first", "second");
    project.write("src/lib.rs", calls("second")).cargo("build").succeeds();
}

#[test]
fn images_hold_no_path_of_the_machine() {
    let source = "#include <assert.h>\n#include <cuda_fp16.h>\n#include \"twice.cuh\"
        __global__ void k(half *x) { assert(x); twice(x); }";
    let [one, other] = [(); 2].map(|()| {
        let project = package("targets = ['sm_80', 'gfx942', 'cpu']\ndebug = true", source);
        project.write("kernels/twice.cuh", "__device__ void twice(half *x) { *x = *x + *x; }\n");
        project.gpukernel("build").succeeds();
        project
    });
    assert!(one.files(SET) == other.files(SET));
    let ptx = one.read(format!("{SET}/k/sm_80.ptx"));
    assert!(ptx.contains("/kernels/twice.cuh\"") && !ptx.contains("\"/"), "{ptx}");
    // With `debug` after its target, ptxas would not optimise it.
    assert!(ptx.contains(".target sm_80\n"), "{ptx}");
}

/// Each is a source, and the new file that gives its kernel the name `found`.
const NEWCOMERS: [(&str, &str); 4] = [
    (
        "#define TUNING \"tuning.h\"\n#if __has_include(TUNING)\n#include TUNING\n#endif",
        "kernels/tuning.h",
    ),
    ("#if __has_include(<root.h>)\n#include <root.h>\n#endif", "root.h"),
    ("#include <deep/er/name.h>", "first/deep/er/name.h"),
    ("#if __has_include(\"../beside/it.h\")\n#include \"../beside/it.h\"\n#endif", "beside/it.h"),
];

const SEARCHING: &str = "targets = ['cpu']\ncpu-hosts = ['x86_64-unknown-linux-gnu']
    include-dirs = ['.', 'first', 'second']";

#[test]
fn every_place_where_clang_looked_counts() {
    for (head, file) in NEWCOMERS {
        let project = package(SEARCHING, &format!("{head}\n__global__ void NAME() {{}}"));
        project.write("first/other.h", "").write("second/deep/er/name.h", "");
        project.gpukernel("prebuild").succeeds();
        project.write(file, "#define NAME found\n").gpukernel("build").succeeds();
        assert_eq!(names(&project, "cpu"), ["found"], "{file}");
        project.gpukernel("prebuild --check").fails().says(file);
    }
}

#[test]
fn so_does_a_folder_in_the_way_and_a_place_that_is_named_in_full() {
    let project = package(SEARCHING, "#include <c>\n__global__ void NAME() {}");
    project.write("first/c/other.h", "").write("second/c", "").gpukernel("build").succeeds();
    fs::remove_dir_all(project.path("first/c")).unwrap();
    project.write("first/c", "#define NAME found\n").gpukernel("build").succeeds();
    assert_eq!(names(&project, "cpu"), ["found"]);

    let [early, late] = ["early", "late"].map(|it| format!("-I{}", project.path(it).display()));
    project.edit(
        "Cargo.toml",
        "include-dirs = ['.', 'first', 'second']",
        &format!("clang-args = [{early:?}, {late:?}]"),
    );
    project.write("early/other.h", "").write("late/c", "").gpukernel("build").succeeds();
    project.write("early/c", "#define NAME found\n").gpukernel("build").succeeds();
    assert_eq!(names(&project, "cpu"), ["found"]);
}

#[test]
fn cargo_watches_where_clang_looked() {
    let project = Project::host_crate("watches-places", SEARCHING);
    let (head, file) = NEWCOMERS[1];
    project.write(
        "kernels/k.cu",
        format!("{head}\n#ifdef NAME\n#error found\n#endif\n__global__ void k() {{}}"),
    );
    project.write("first/other.h", "").write("second/other.h", "");
    for is_prebuilt in [false, true] {
        if is_prebuilt {
            project.gpukernel("prebuild").succeeds();
        }
        project.cargo("check").succeeds();
        project.write("unrelated.h", "").cargo("check -v").succeeds().says("Fresh watches-places");
        project.write(file, "#define NAME").cargo("check").fails().says("error: found");
        fs::remove_file(project.path(file)).unwrap();
    }
}

#[test]
fn every_byte_of_embedded_data_counts() {
    let source = "__device__ const char text[] = {\n#embed \"text.txt\"\n};
        extern \"C\" __global__ void size() { printf(\"%d\", (int)sizeof text); }";
    let project = package(SEARCHING, source);
    project.write("first/other.h", "").write("second/other.h", "");
    project.write("kernels/text.txt", "a\n").gpukernel("prebuild").succeeds();
    project.write("kernels/text.txt", "a\r\n").gpukernel("build").succeeds();
    assert_eq!(run(&project, "size", 1, &[]).unwrap(), "3");
    project.gpukernel("prebuild --check").fails().says("`kernels/text.txt` changed");
}

#[test]
fn a_folder_that_is_swapped_during_the_compile_leaves_nothing_stale() {
    for swap in ["ln -sfn new include", "mv include was && mv new include"] {
        let project = package(SETTINGS, "#include <name.h>\n__global__ void NAME() {}");
        project
            .write("old/name.h", "#define NAME before\n")
            .write("new/name.h", "#define NAME after\n");
        let first = if swap.starts_with("ln") { "ln -s old include" } else { "mv old include" };
        let clang = format!(
            "#!/bin/sh\n{:?} \"$@\" || exit\ncase \"$*\" in *k.cu*) [ -e swapped ] || {{ {swap}; touch swapped; }};; esac\n",
            support::llvm_tool("clang").get_program()
        );
        project.write("clang.sh", clang);
        let mut prepare = std::process::Command::new("sh");
        prepare.arg("-c").arg(format!("{first} && install clang.sh clang"));
        prepare.current_dir(project.root()).succeeds();
        let command = |args| {
            let mut command = project.gpukernel(args);
            command.env("GPUKERNEL_CLANG", project.path("clang"));
            command
        };
        project.edit("Cargo.toml", "targets", "cpu-hosts = ['x86_64-unknown-linux-gnu']\ntargets");
        command("prebuild").succeeds();
        assert!(project.path("swapped").exists());
        command("prebuild --check").fails().says("`include/name.h` changed");
        command("build").succeeds();
        assert_eq!(names(&project, "cpu"), ["after"], "{swap}");
    }
}
