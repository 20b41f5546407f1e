//! The build script under real Cargo, and its dealings with the command.

use std::fs::{self, File};
use std::process::Command;

use serde_json::json;
use support::{Project, Run};

use crate::rig::script::{EMBEDDED, script, script_with_compiler};
use crate::rig::{math_module, module, package, ptxas, tally};

/// Runs `cargo check`, and says whether the package's build script ran.
#[track_caller]
fn script_runs(check: &mut Command) -> bool {
    let output = check.succeeds();
    output.stderr.lines().any(|line| line.contains("Running") && line.contains("/rerun-"))
        && output.stderr.contains("build-script-build`")
}

#[test]
fn it_runs_again_exactly_when_an_input_changes() {
    let project = Project::host_crate("rerun", ptxas::CUBINS);
    // cudarc watches `CUDA_HOME` too, and would be compiled again here and in the next test.
    project.edit("Cargo.toml", "\ngpukernel = ", "\n# gpukernel = ");
    for name in ["a", "b", "c"] {
        project.write(format!("kernels/{name}.mlir"), module(name));
    }
    let cuda = ptxas::watching_for_overlap(&project);
    let check = |args| {
        let mut cargo = project.cargo(args);
        cargo.env("CUDA_HOME", &cuda);
        cargo
    };
    // The dependencies first, at full speed.
    check("check").env("GPUKERNEL_CHIPS", "gfx942").succeeds();
    assert!(script_runs(&mut check("check -v -j1")));
    assert!(project.path("ran").exists() && !project.path("overlap").exists(), "-j1 is one job");
    assert!(!script_runs(&mut check("check -v")));
    project.write("src/lib.rs", "//! Edited.");
    assert!(!script_runs(&mut check("check -v")));

    project.edit("kernels/a.mlir", "2.0", "3.0");
    assert!(script_runs(&mut check("check -v")));
    project.write("kernels/new/d.mlir", module("d"));
    assert!(script_runs(&mut check("check -v")));
    assert_eq!(tally(project.gpukernel("build").env("CUDA_HOME", &cuda)), (0, 4));

    project.edit("kernels/b.mlir", "arith.mulf", "arith.mull");
    check("check").fails().says("--> kernels/b.mlir:6:").says("6 |     %new = arith.mull");
}

#[test]
fn it_watches_every_input() {
    let settings =
        "targets = ['sm_80']\nformats = ['cubin']\nsources = ['kernels', 'src/later/*.mlir']";
    let project = Project::empty();
    project
        .write("Cargo.toml", "[workspace]\nmembers = ['p']\nmetadata.gpukernel.link = ['lib.bc']");
    project.write_package("p", "p", settings).write("p/kernels/a.mlir", math_module("a"));
    project.write("lib.ll", "");
    support::llvm_tool("llvm-as").arg(project.path("lib.ll")).succeeds();

    let output = script_with_compiler(&project, "p").succeeds();
    let own =
        ["Cargo.toml", "lib.bc", "p/Cargo.toml", "p/kernels", "p/src"].map(|it| project.path(it));
    let tools = ["ptxas", "libdevice"].map(support::vendor_tool);
    let watched =
        output.stdout.lines().filter_map(|it| it.strip_prefix("cargo::rerun-if-changed="));
    let watched: Vec<_> = watched.map(|path| fs::canonicalize(path).unwrap()).collect();
    for path in own.iter().chain(&tools).chain([&support::compiler().to_owned()]) {
        assert!(watched.contains(&path.canonicalize().unwrap()), "{path:?}\n{output}");
    }
    for name in ["CHIPS", "ONLY", "COMPILER", "ARTIFACTS", "PREBUILT", "SDK_DIR"] {
        output.says(&format!("cargo::rerun-if-env-changed=GPUKERNEL_{name}\n"));
    }
    output.says("rerun-if-env-changed=CUDA_HOME\n").says("rerun-if-env-changed=ROCM_PATH\n");
}

#[test]
fn generated_sources_and_hostile_names_reach_the_program() {
    let project = Project::host_crate("generated", "targets = ['sm_80']");
    let name = r#""x\22]; compile_error!(\22name\22); /* \0A""#;
    project.write("kernels/\"); compile_error!(\"path\"); {*.mlir", module(name));
    let script = r#"fn main() -> Result<(), Box<dyn std::error::Error>> {
        let path = std::path::Path::new(&std::env::var("OUT_DIR")?).join("fill.mlir");
        std::fs::write(&path, "gpu.module @fill { gpu.func @zero() kernel { gpu.return } }")?;
        Ok(gpukernel_build::Build::new().source(path).try_build()?)
    }"#;
    let program = r#"mod kernels { gpukernel::include_kernels!(); }
        fn main() { print!("{}", kernels::fill::MODULE.images()[0].ptx().unwrap()); }"#;
    project.write("build.rs", script).write("src/main.rs", program);
    project.cargo("run").succeeds().says(".entry zero(");
    project.cargo("build -v").succeeds().says("Fresh generated");

    // A script that goes on after an error does not get the kernels of its last run.
    project.edit("build.rs", "gpu.return", "gpu.leave").edit(
        "build.rs",
        "build()?",
        "build().unwrap_or(())",
    );
    project.cargo("build").fails().says("the build script could not embed the kernels");
}

#[test]
fn a_script_adds_macros_and_headers_whose_comments_reach_the_bindings() {
    let project = Project::host_crate("defining", "targets = ['sm_80']");
    let script = r#"fn main() {
        gpukernel_build::Build::new().define("TILE", "16").define("ON", None).include("extra").build();
    }"#;
    let program = r#"mod kernels { gpukernel::include_kernels!(); }
        const _: () = assert!(kernels::a::AREA == 48);
        fn main() { print!("{}", include_str!(concat!(env!("OUT_DIR"), "/gpukernel-set/a/bindings.rs"))); }"#;
    project.write("build.rs", script).write("src/main.rs", program);
    project.write("extra/rows.h", "/// Of one tile.\nconstexpr int AREA = 3 * TILE * ON;");
    project.write("kernels/a.cu", "#include <rows.h>\n/// Does nothing.\n__global__ void k() {}");
    project.cargo("run").succeeds().says("/// Of one tile.").says("/// Does nothing.");
    project.cargo("check").env("GPUKERNEL_PREBUILT", "require").fails().says("adds defines");
}

#[test]
fn it_finds_the_command_on_the_path() {
    let project = package("targets = ['sm_80']", &["a"]);
    fs::create_dir(project.path("bin")).unwrap();
    std::os::unix::fs::symlink(support::compiler(), project.path("bin/cargo-gpukernel")).unwrap();
    script(&project, "").env("PATH", project.path("bin")).succeeds();
    script(&project, "").env("GPUKERNEL_COMPILER", "/no/such").fails().says("`/no/such`");
    script(&project, "").env("GPUKERNEL_COMPILER", "true").fails().says("gave no answer");
}

#[test]
fn releases_that_differ_work_or_say_which_to_update() {
    let project = package("targets = ['sm_80']", &["a"]);
    let ask = |protocol: u32, format: u32, release: &str| {
        let request = json!({
            "protocol": protocol, "format": format, "release": release, "added-later": true,
            "root": project.root(), "out_dir": project.path("out"),
        });
        project.write("request.json", request.to_string());
        let request = File::open(project.path("request.json")).unwrap();
        project.gpukernel("build-script").stdin(request).run()
    };
    assert!(ask(1, 7, "9.0.0").status.success());
    assert_eq!(crate::rig::images(&project, "out"), ["a/sm_80.ptx"]);
    ask(3, 1, "9.0.0").says("update cargo-gpukernel to 9.0.0 or later");
    ask(1, 0, "0.0.1").says("gpukernel-build 0.0.1 is too old").says("update gpukernel-build");
}

#[test]
fn a_build_script_of_the_first_release_gets_cpu_objects_that_its_run_time_knows() {
    let project = package("targets = ['cpu']", &["a"]);
    let ask = || {
        let request = json!({
            "protocol": 1, "format": 1, "release": "0.1.0",
            "root": project.root(), "out_dir": project.path("out"),
            "wanted": { "hosts": ["x86_64-unknown-linux-gnu"] },
        });
        project.write("request.json", request.to_string());
        let request = File::open(project.path("request.json")).unwrap();
        project.gpukernel("build-script").stdin(request).run()
    };
    assert!(ask().status.success());
    let object = project.path("out").join(&crate::rig::images(&project, "out")[0]);
    let mut dump = support::llvm_tool("llvm-objdump");
    // The table starts with its version, and its count of kernels.
    dump.arg("--full-contents").arg(object).succeeds().says(" 01000000 01000000 ");

    project.edit("Cargo.toml", "targets =", "race-checks = true\ntargets =");
    ask().says("`race-checks` needs a later release of the gpukernel crates");
}

#[test]
fn the_dev_profile_takes_the_dev_targets_but_not_in_a_published_crate() {
    let settings = "targets = ['sm_80', 'gfx942']\ndev-targets = ['cpu', 'sm_80']\nmodules = [
        { match = 'b', targets = ['sm_90'] },
        { match = 'c', extra-targets = ['sm_90'], exclude-targets = ['cpu'] },
        { match = 'd', dev-targets = ['gfx942'] }]";
    let project = package(settings, &["a", "b", "c", "d"]);
    let built = |profile, chips| {
        let mut script = script_with_compiler(&project, "");
        script
            .env("PROFILE", profile)
            .env("GPUKERNEL_CHIPS", chips)
            .succeeds()
            .never_says("warning");
        let modules = project.manifest(EMBEDDED).modules.into_iter();
        let chips =
            modules.map(|it| Vec::from_iter(it.images.iter().map(|it| it.chip.to_string())));
        Vec::from_iter(chips.map(|it| it.join(" ")))
    };
    let all = ["sm_80 gfx942", "sm_90", "sm_80 gfx942 sm_90", "sm_80 gfx942"];
    assert_eq!(built("debug", ""), ["sm_80 cpu", "sm_90", "sm_80", "gfx942"]);
    assert_eq!(built("debug", "sm_86"), ["sm_86", "sm_90", "sm_86 sm_90", "sm_86"]);
    assert_eq!(built("release", ""), all);
    project.edit(
        "Cargo.toml",
        "[package]",
        "# THIS FILE IS AUTOMATICALLY GENERATED BY CARGO\n[package]",
    );
    assert_eq!(built("debug", ""), all);
}
