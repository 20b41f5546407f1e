//! Which packages, sources and targets a build takes, and where it puts them.

use serde_json::json;
use support::{Project, Run, llvm_tool};

use crate::rig::{SET, images, module, package, tally};

const LLVM_IR: &str = "define ptx_kernel void @clear(ptr %x) {
  store i32 0, ptr %x
  ret void
}
";

#[test]
fn every_kind_of_source_is_found() {
    let project = Project::package("p", "targets = ['sm_80']\nexclude = ['kernels/old/**']");
    project.write("kernels/two.mlir", module("a") + &module("b"));
    project.write("kernels/deep/er/text.ll", LLVM_IR).write("code.mlir", module("bytecode"));
    project.write("kernels/old/broken.mlir", "broken").write("kernels/notes.txt", "no source");
    let convert = |tool, args: &[&str]| {
        llvm_tool(tool).args(args).current_dir(project.root()).succeeds();
    };
    convert("llvm-as", &["kernels/deep/er/text.ll", "-o", "kernels/bitcode.bc"]);
    convert("mlir-opt", &["code.mlir", "--emit-bytecode", "-o", "kernels/code.mlirbc"]);

    project.gpukernel("build").succeeds().never_says("warning");
    let expected = ["a", "b", "bitcode", "bytecode", "text"].map(|it| format!("{it}/sm_80.ptx"));
    assert_eq!(images(&project, SET), expected);
}

#[test]
fn sources_can_be_folders_files_and_globs() {
    let settings =
        "targets = ['sm_80']\nsources = ['gpu', 'one.mlir', 'src/**/*_k.mlir', 'gpu/a.mlir']";
    let project = package(settings, &["not_named"]);
    for (path, name) in [("gpu/a", "a"), ("one", "b"), ("src/x/c_k", "c"), ("src/x/d", "d")] {
        project.write(format!("{path}.mlir"), module(name));
    }
    project.gpukernel("build").succeeds();
    assert_eq!(images(&project, SET), ["a/sm_80.ptx", "b/sm_80.ptx", "c/sm_80.ptx"]);
}

#[test]
fn rules_and_the_sources_own_targets_decide_the_images() {
    let settings = "targets = ['sm_80', 'gfx942:xnack+']
        [[package.metadata.gpukernel.modules]]
        match = 'gemm_.*'
        targets = ['sm_90', 'sm_75']
        formats = ['cubin', 'ptx']
        [[package.metadata.gpukernel.modules]]
        match = 'attention'
        extra-targets = ['sm_90a']
        exclude-targets = ['rocdl']";
    let project = package(settings, &["attention", "plain"]);
    project.write("kernels/gemm.mlir", module(r#"gemm_f16 [#nvvm.target<chip = "sm_75">]"#));
    assert_eq!(tally(&mut project.gpukernel("build")), (6, 0));
    let expected = "attention/sm_80.ptx attention/sm_90a.ptx gemm_f16/sm_75.ptx \
                    gemm_f16/sm_75.cubin gemm_f16/sm_90.ptx gemm_f16/sm_90.cubin plain/sm_80.ptx \
                    plain/gfx942_xnack+.hsaco";
    assert_eq!(images(&project, SET).join(" "), expected);
}

#[test]
fn flags_choose_chips_and_win_over_variables() {
    let project = package("targets = ['sm_80', 'gfx942']", &["a"]);
    let check = |args: &str, variables: &[(&str, &str)], expected: &str| {
        project.gpukernel(args).envs(variables.iter().copied()).succeeds();
        assert_eq!(images(&project, SET).join(" "), expected);
        assert_eq!(project.files(SET).len(), expected.split(' ').count() + 2, "old images stay");
    };
    check("build --chips sm_90,gfx1100", &[], "a/sm_90.ptx a/gfx1100.hsaco");
    check("build --only rocdl", &[], "a/gfx942.hsaco");
    check("build", &[("GPUKERNEL_CHIPS", "sm_86")], "a/sm_86.ptx");
    check("build --chips sm_89", &[("GPUKERNEL_CHIPS", "sm_86")], "a/sm_89.ptx");
    check("build", &[("GPUKERNEL_ONLY", "sm_80"), ("GPUKERNEL_CHIPS", "")], "a/sm_80.ptx");
    check("build --chips cpu --target aarch64-apple-darwin", &[], "a/cpu-aarch64-apple-darwin.o");
}

#[test]
fn a_module_that_is_left_no_image_keeps_its_methods() {
    let settings =
        "targets = ['sm_80', 'cpu']\nmodules = [{ match = 'gpu', exclude-targets = ['cpu'] }]";
    let project = package(settings, &["any", "gpu"]);
    let bindings = || project.read(format!("{SET}/gpu/bindings.rs"));
    project.gpukernel("build").succeeds();
    let whole = bindings();
    for narrowed in ["build --only cpu", "build --chips cpu"] {
        assert_eq!(tally(&mut project.gpukernel(narrowed)), (0, 1));
        assert_eq!(images(&project, SET).len(), 1);
        assert_eq!(bindings(), whole);
    }

    // Whoever leaves out a vendor need not have its headers.
    project
        .write("kernels/gpu.mlir", module("other"))
        .write("kernels/gpu.cu", "__global__ void k() {}");
    let mut build = project.gpukernel("build --only cpu");
    build.env("CUDA_HOME", project.root()).succeeds().says("`gpu` has no launch methods");
}

#[test]
fn features_turn_modules_on() {
    let settings = "targets = ['sm_80']
        modules = [{ match = 'gemm', required-features = ['gemm'] },
                   { match = 'usual', required-features = ['usual'] }]
        [features]
        default = ['usual']
        usual = []
        gemm = []
        all = ['gemm']";
    let project = package(settings, &["gemm", "usual"]);
    for (flags, expected) in [
        ("", "usual/sm_80.ptx"),
        ("--all-features", "gemm/sm_80.ptx usual/sm_80.ptx"),
        ("--no-default-features --features all", "gemm/sm_80.ptx"),
        ("--no-default-features", ""),
    ] {
        project.gpukernel(&format!("build {flags}")).succeeds();
        assert_eq!(images(&project, SET).join(" "), expected, "{flags}");
    }
    project.gpukernel("build -F gem").fails().says("did you mean `gemm`?");
}

#[test]
fn packages_are_selected_as_cargo_selects_them() {
    let project = Project::empty();
    let workspace = "[workspace]\nmembers = ['crates/*']\nresolver = '3'\n\
                     [workspace.metadata.gpukernel]\ntargets = ['sm_80']\nopt-level = 3";
    project.write("Cargo.toml", workspace);
    for (name, settings) in [("one", ""), ("two", "opt-level = 1"), ("plain", "")] {
        project.write_package(&format!("crates/{name}"), name, settings);
        project.write(format!("crates/{name}/kernels/a.mlir"), module("a"));
    }
    project.edit("crates/plain/Cargo.toml", "[package.metadata.gpukernel]", "");

    let built = |folder: &str, args: &str| {
        let mut build = project.gpukernel(args);
        let sets = crate::rig::messages(build.current_dir(project.path(folder)), "artifact-set");
        sets.iter().map(|set| set["package"].as_str().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(built("", "build"), ["one", "two"]);
    assert_eq!(built("", "build -p two"), ["two"]);
    assert_eq!(built("", "build --workspace --exclude t*"), ["one"]);
    assert_eq!(built("", "build --manifest-path crates/two/Cargo.toml"), ["two"]);
    assert_eq!(built("crates/one/kernels", "build"), ["one"]);
    assert_eq!(built("crates/one/kernels", "build --workspace"), ["one", "two"]);
    project.gpukernel("build -p plain").fails().says("`plain` does not use gpukernel");
    project.gpukernel("build -p tow").fails().says("did you mean `two`?");

    let level = |name| {
        let manifest = project.manifest(format!("target/gpukernel/{name}"));
        manifest.modules[0].images[0].options.opt_level
    };
    assert_eq!([level("one"), level("two")], [Some(3), Some(1)]);
}

#[test]
fn loose_files_compile_straight_into_a_folder() {
    let project = Project::empty();
    project.write("a.mlir", module("a")).write("lib/b.ll", LLVM_IR);
    let mut compile = project.gpukernel("compile a.mlir lib/b.ll --out-dir out --set opt-level=1");
    compile.args(["--set", "targets=['sm_80']", "--set", "nvvm.formats=['fatbin']"]).succeeds();
    assert_eq!(images(&project, "out"), ["a/sm_80.fatbin", "b/sm_80.fatbin"]);
    assert_eq!(project.manifest("out").modules[0].images[0].options.opt_level, Some(1));

    project.gpukernel("compile a.mlir --out-dir out").fails().says("--chips sm_80");
    project.gpukernel("compile c.mlir --out-dir out --chips sm_80").fails().says("`c.mlir`");
}

#[test]
fn emit_keeps_stages_until_they_are_not_asked_for() {
    let project = package("targets = ['gfx942']", &["a"]);
    project.gpukernel("build --emit mlir,llvm-ir,asm").succeeds();
    let stages = project.manifest(SET).modules.remove(0).stages;
    let text: String = stages.iter().map(|it| project.read(format!("{SET}/{}", it.path))).collect();
    for sign in ["llvm.func @double", "amdgpu_kernel void @double", "s_endpgm"] {
        assert!(text.contains(sign), "no stage holds `{sign}`");
    }
    project.gpukernel("build").succeeds();
    assert_eq!(project.files(SET).len(), 3);
}

#[test]
fn json_is_one_object_a_line_and_ends_with_the_tally() {
    let project = package("targets = ['sm_80']", &["a"]);
    let path = project.path(SET);
    let expected = [
        json!({"reason": "job", "package": "p", "module": "a", "chip": "sm_80", "host": null,
               "cached": false, "why": "it is new", "kernels": 1, "kernels_compiled": 1}),
        json!({"reason": "artifact-set", "package": "p", "path": path}),
        json!({"reason": "finished", "success": true, "compiled": 1, "cached": 0}),
    ];
    assert_eq!(project.gpukernel("build --message-format json").succeeds().messages(), expected);

    project.edit("kernels/a.mlir", "arith.mulf", "arith.mull");
    let messages = project.gpukernel("build --message-format json").fails().messages();
    let [error, finished] = &*messages else { panic!("{messages:#?}") };
    assert_eq!([&error["reason"], &error["severity"]], ["diagnostic", "error"]);
    assert_eq!(error["location"]["file"], "kernels/a.mlir");
    assert_eq!(error["location"]["line"], 6);
    assert_eq!(finished["success"], false);
}

#[test]
fn the_exit_status_tells_failure_from_wrong_usage() {
    let project = package("", &["a"]);
    let status = |args| project.gpukernel(args).run().status.code();
    assert_eq!(status("build --chips sm_80"), Some(0));
    assert_eq!(status("build"), Some(1));
    for args in ["", "bild", "build -j0", "build --chips sm90", "compile a --out-dir b --set c"] {
        assert_eq!(status(args), Some(2), "{args}");
    }
}

#[test]
fn output_follows_quiet_and_color() {
    let project = package("targets = ['sm_80']", &["a"]);
    let quiet = project.gpukernel("gpukernel build -q").succeeds();
    assert_eq!((&*quiet.stdout, &*quiet.stderr), ("", ""));
    project.gpukernel("build").succeeds().says("Finished").never_says("\x1b[");
    project.gpukernel("build --color always").succeeds().says("\x1b[");
}

#[test]
fn a_build_leaves_the_package_as_it_was() {
    let project = package("targets = ['sm_80']", &["a"]);
    let (before, elsewhere) = (project.files(""), Project::empty());
    project.gpukernel("build").env("CARGO_TARGET_DIR", elsewhere.root()).succeeds();
    assert_eq!(images(&elsewhere, "gpukernel/p"), ["a/sm_80.ptx"]);
    assert_eq!(project.files(""), before);
}

#[test]
fn completions_offer_the_public_commands() {
    let project = Project::empty();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = project.gpukernel("completions").arg(shell).succeeds();
        script.says("prebuild").says("keep-going").never_says("build-script").never_says("worker");
    }
    project.write("completions.bash", project.gpukernel("completions bash").succeeds().stdout);
    let complete = "source ./completions.bash; COMP_WORDS=(cargo-gpukernel build --kee); \
                    COMP_CWORD=2; _cargo__gpukernel cargo-gpukernel --kee build; echo $COMPREPLY";
    let mut bash = project.isolate(std::process::Command::new("bash"));
    assert_eq!(bash.args(["-c", complete]).succeeds().stdout, "--keep-going\n");
}

#[test]
fn an_out_dir_among_the_sources_hides_none_and_adds_none() {
    let project = package("targets = ['sm_80']", &["p/a"]);
    project.write("kernels/p/a.mlir", module("a"));
    project.gpukernel("build --out-dir kernels --emit mlir").succeeds();
    project.gpukernel("build --target host-tuple").succeeds();
    assert_eq!(images(&project, SET), ["a/sm_80.ptx"]);
    assert!(project.read("target/CACHEDIR.TAG").starts_with("Signature: 8a477f59"));
}

#[test]
fn modules_that_would_share_a_name_in_rust_are_refused() {
    let project = package("targets = ['sm_80']", &["layerNorm", "layer_norm"]);
    project.gpukernel("build").fails().says("would both be `layer_norm` in Rust");
}
