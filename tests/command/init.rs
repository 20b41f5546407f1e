//! `cargo gpukernel init`. `cargo xtask install-check` runs what it writes.

use support::{Project, Run, repository};

use crate::rig::{SET, images};

const MANIFEST: &str = "[package]\nname = \"p\" # Mine.\nversion = \"0.1.0\"\nedition = \"2024\"\n";

fn library(manifest: &str) -> Project {
    let project = Project::empty();
    project.write("Cargo.toml", manifest).write("src/lib.rs", "");
    project
}

#[test]
fn it_gives_a_package_that_builds_and_then_has_nothing_to_add() {
    let project = library(MANIFEST);
    project.gpukernel("init").succeeds().says("cargo run --example saxpy");
    assert!(project.read("Cargo.toml").starts_with(MANIFEST));
    assert!(project.read("build.rs").contains("gpukernel_build::build();"));
    let first = project.files("");
    project.gpukernel("init").succeeds();
    assert_eq!(project.files(""), first);

    project.gpukernel("build --only nvvm,rocdl").succeeds().never_says("warning");
    assert_eq!(images(&project, SET), ["blas/sm_80.ptx", "blas/gfx942.hsaco"]);
}

#[test]
fn it_overwrites_nothing_of_the_users() {
    let own = format!(
        "{MANIFEST}[package.metadata.gpukernel]\ntargets = ['sm_90']\n\
         [dependencies]\ngpukernel = '7'\n"
    );
    let project = library(&own);
    for file in ["build.rs", "src/main.rs", "examples/saxpy.rs", "kernels/blas.mlir"] {
        project.write(file, "// Mine.");
    }
    let mut before = project.files("");
    project.gpukernel("init").succeeds().says("add `gpukernel_build::build();` to its `main`");
    let manifest = project.read("Cargo.toml");
    assert!(manifest.starts_with(&own) && manifest.contains("gpukernel-build = "), "{manifest}");
    before.insert("Cargo.toml".into(), manifest.into());
    assert_eq!(project.files(""), before);
}

#[test]
fn it_sets_a_cuda_crate_up_for_its_own_sources() {
    let project = library(MANIFEST);
    let script = r#"fn main() {
        cc::Build::new().cuda(true).flag("--use_fast_math").flag("-DTILE=8").compile("k");
        // .flag("-O1")
        println!("cargo:rustc-link-lib=dylib=cudart");
    }"#;
    project.write("build.rs", script).write("src/cuda/part.cu", "__global__ void k() {}");
    project.write(
        "src/cuda/all.cu",
        "#include \"part.cu\"\nextern \"C\" void go() { k<<<1, 1>>>(); }",
    );
    let output = project.gpukernel("init").succeeds();
    output.says("line 2, `\"--use_fast_math\"`, becomes `fast-math = true`").says("[\"TILE=8\"]");
    output.says("line 4, `link-lib=dylib=cudart`, becomes nothing").never_says("opt-level");
    assert!(project.read("build.rs") == script && !project.path("kernels").exists());

    project.gpukernel("build").succeeds().never_says("warning");
    assert_eq!(images(&project, SET), ["all/sm_80.ptx"]);
    assert_eq!(project.manifest(SET).modules[0].host_objects.len(), 1);
}

#[test]
fn it_says_where_our_crates_come_from() {
    let project = library(MANIFEST);
    project.gpukernel("init --git file:///some/where").succeeds();
    assert_eq!(project.read("Cargo.toml").matches(r#"git = "file:///some/where""#).count(), 2);

    let project = library(MANIFEST);
    project.gpukernel("init --path .").fails().says("root of a checkout");
    assert_eq!(project.read("Cargo.toml"), MANIFEST);
    project.gpukernel("init --path").arg(repository()).succeeds();
    assert!(project.read("Cargo.toml").contains(&format!("{:?}", repository().join("gpukernel"))));
}

#[test]
fn a_flag_replaces_the_source_that_it_chose_itself() {
    let project = library(MANIFEST);
    project.gpukernel("init").succeeds().says("not published").says("`--git URL`");
    project.gpukernel("init --git file:///some/where").succeeds().never_says("warning");
    assert_eq!(project.read("Cargo.toml").matches(r#"git = "file:///some/where""#).count(), 2);
}

#[test]
fn it_keeps_our_crates_from_joining_a_workspace() {
    let project = library(&format!("{MANIFEST}[workspace]\nexclude = []\n"));
    project.write("tools/ours/Cargo.toml", "[workspace]\npackage.version = '0.1.0'");
    for name in ["gpukernel", "gpukernel-build"] {
        let manifest = format!("[package]\nname = {name:?}\nversion.workspace = true");
        project.write(format!("tools/ours/{name}/Cargo.toml"), manifest);
        project.write(format!("tools/ours/{name}/src/lib.rs"), "");
    }
    let before = project.files("");
    project.gpukernel("init --path tools/ours").fails().says("add \"tools/ours\" to `exclude`");
    assert_eq!(project.files(""), before);

    project.edit("Cargo.toml", "[]", "['tools/ours']");
    project.gpukernel("init --path tools/ours").succeeds();
    project.cargo("metadata --format-version=1").succeeds();
}

#[test]
fn it_keeps_a_manifests_line_ends_and_inline_tables() {
    let own = format!("\u{feff}{MANIFEST}metadata = {{ other = 1 }}\n").replace('\n', "\r\n");
    let project = library(&own);
    project.gpukernel("init").succeeds();
    let manifest = project.read("Cargo.toml");
    assert!(manifest.starts_with('\u{feff}') && manifest.contains("other = 1"));
    assert_eq!(manifest.matches('\n').count(), manifest.matches("\r\n").count());
    project.gpukernel("build --only sm_80").succeeds();
}

#[test]
fn it_says_what_would_keep_the_sample_from_running() {
    let own =
        "build = false\n[package.metadata.gpukernel]\nftz = true\n[dependencies]\ngpukernel = '7'";
    let project = library(&format!("{MANIFEST}{own}"));
    project.gpukernel("init --git git@example:a/b").fails().says("invalid value");
    let output = project.gpukernel("init --git file:///some/where").succeeds();
    output.says("`build = false`").says("`gpukernel` is a dependency already");
    assert!(project.read("Cargo.toml").contains("targets = "));
}
