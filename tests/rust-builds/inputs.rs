//! What images depend on, and what they do not.

use std::fs::{self, File};
use std::time::SystemTime;

use gpukernel::{Argument, Launch};
use support::{Project, Run, cpu};

use crate::{FILL, SET, add_library, cargo, gpukernel, host_crate, package};

const OF_LIBRARY: &str = "use gpukernel_device::*;
    #[kernel] pub fn fill(x: Split<u32>) {
        *x.own().unwrap() = base::NUMBER + if cfg!(feature = \"more\") { 100 } else { 0 };
    }";

/// A crate whose kernel is in the library `fast`, and takes a number from the library `base`.
fn with_libraries(name: &str) -> Project {
    let project = host_crate(name, "rust-crates = ['fast']\n[features]\nmore = ['fast/more']", "");
    add_library(&project, "base", "", "pub const NUMBER: u32 = 1;");
    add_library(
        &project,
        "fast",
        "base = { path = '../base', version = '0.1' }\n[features]\nmore = []",
        OF_LIBRARY,
    );
    project
}

fn result(project: &Project, set: &str, module: &str) -> u32 {
    let kernels = cpu::load(&project.path(set), module);
    let mut x = kernels.device().zeros::<u32>(1).unwrap();
    cpu::launch(&kernels, "fill", Launch::linear(1, 1), &[Argument::memory(&mut x)]).unwrap();
    x.download().unwrap()[0]
}

#[test]
fn an_edit_costs_one_module_and_is_noticed_whatever_its_time() {
    let project = package("'sm_80', 'cpu'", &FILL.replace('7', &std::process::id().to_string()));
    project.edit("Cargo.toml", "'src/k.rs'", "'src/k.rs', 'src/other.rs', 'src/helpers.rs'");
    project.write("src/helpers.rs", "pub fn number() -> u32 { 1 }");
    project.write(
        "src/other.rs",
        format!("use gpukernel_device::*;\n{}", FILL.replace('7', "crate::helpers::number()")),
    );
    gpukernel(&project, "build").succeeds();
    gpukernel(&project, "build").succeeds().says("0 compiled, 4 cached");
    assert_eq!(result(&project, SET, "other"), 1);

    let number = std::process::id() + 1;
    project.edit("src/helpers.rs", "{ 1 }", &format!("{{ {number} }}"));
    File::open(project.path("src/helpers.rs"))
        .unwrap()
        .set_modified(SystemTime::UNIX_EPOCH)
        .unwrap();
    gpukernel(&project, "build").succeeds().says("2 compiled, 2 cached");
    assert_eq!(result(&project, SET, "other"), number);
}

#[test]
fn neither_the_folder_nor_the_outer_build_changes_the_images() {
    let [plain, odd] = [(); 2].map(|()| with_libraries("outer-build"));
    let config = "[build]\nrustflags = ['--cfg=feature=\"more\"']\nrustc-wrapper = 'false'\ntarget-dir = 'elsewhere'
        [profile.release]\nopt-level = 0\nlto = true\noverflow-checks = true\npanic = 'unwind'";
    odd.write("fast/.cargo/config.toml", config)
        .write("fast/rust-toolchain.toml", "[toolchain]\nchannel = 'none'");
    odd.write(".cargo/config.toml", config.replace("rustc-wrapper = 'false'", ""));
    let build = "build --chips sm_80,gfx942,cpu --out-dir out";
    gpukernel(&plain, build).succeeds();
    let variables = [
        ("RUSTFLAGS", "-Cinstrument-coverage"),
        ("RUSTC_WORKSPACE_WRAPPER", "false"),
        ("CARGO_PROFILE_RELEASE_DEBUG", "0"),
    ];
    gpukernel(&odd, build)
        .envs(variables)
        .env("CARGO_BUILD_TARGET", "x86_64-unknown-linux-gnu")
        .succeeds()
        .says("0 compiled");
    assert!(plain.files("out") == odd.files("out"));

    odd.write(
        "fast/src/lib.rs",
        format!("\u{feff}{}", odd.read("fast/src/lib.rs").replace('\n', "\r\n")),
    );
    gpukernel(&odd, build).succeeds();
    assert!(plain.files("out") == odd.files("out"));
}

#[test]
fn it_builds_under_clippy_and_with_one_job() {
    let project = host_crate("under-clippy", "rust-sources = ['src/k.rs']", FILL);
    cargo(&project, "clippy --jobs 1 -- --deny warnings").succeeds();
    cargo(&project, "clippy --verbose -- --deny warnings").succeeds().says("Fresh under-clippy");
    project.edit("src/k.rs", "= 7", "= { #[cfg(target_os = \"cuda\")] let _: () = 7; 7 }");
    cargo(&project, "clippy").fails().says("mismatched types");
}

#[test]
fn a_first_file_of_another_language_is_noticed() {
    let project = host_crate("first-file", "rust-sources = ['src/k.rs']", FILL);
    cargo(&project, "check").succeeds();
    cargo(&project, "check --verbose").succeeds().says("Fresh first-file");
    project.write("kernels/new.cu", "__global__ void new_one() { undeclared(); }");
    cargo(&project, "check").fails().says("kernels/new.cu:1");
}

#[test]
fn features_reach_the_kernels_crates() {
    let project = with_libraries("p");
    for (flags, expected) in [("", 1), ("--features more", 101), ("", 1)] {
        gpukernel(&project, &format!("build {flags}")).succeeds();
        assert_eq!(result(&project, SET, "fast"), expected);
    }
}

#[test]
fn a_prebuilt_set_needs_no_tools_and_is_stale_when_a_dependency_changes() {
    let project = with_libraries("prebuilt-rust");
    let without_tools = |args| {
        let mut command = cargo(&project, args);
        command.env("GPUKERNEL_COMPILER", "/none").env("GPUKERNEL_SDK_DIR", "/none");
        command
    };
    cargo(&project, "metadata --format-version=1").succeeds();
    gpukernel(&project, "prebuild").succeeds();
    without_tools("check").succeeds();
    without_tools("check --features more").fails().says("the feature `more` off");

    for (file, old, new, said) in [
        ("base/src/lib.rs", "= 1", "= 2", "`base/src/lib.rs` changed"),
        (
            "fast/Cargo.toml",
            "more = []",
            "more = []\ndefault = ['more']",
            "`fast/Cargo.toml` changed",
        ),
        (
            "Cargo.toml",
            "path = \"fast\"",
            "path = \"fast\", features = ['more']",
            "the dependency `fast` changed",
        ),
        ("Cargo.toml", "['fast/more']", "[]", "`[features]` changed"),
        (
            "Cargo.lock",
            "\"base\"\nversion = \"0.1.0",
            "\"base\"\nversion = \"0.1.1",
            "no longer has the same `base` 0.1.0",
        ),
    ] {
        let before = project.read(file);
        gpukernel(project.edit(file, old, new), "prebuild --check").fails().says(said);
        gpukernel(project.write(file, before), "prebuild --check").succeeds();
    }
    project.edit("base/src/lib.rs", "= 1", "= 2");
    without_tools("check").fails().says("out of date");
}

#[test]
fn a_published_set_goes_without_the_sources_of_its_dependencies() {
    let project = with_libraries("published-rust");
    gpukernel(&project, "prebuild").succeeds();
    let manifest = project.read("Cargo.toml");
    project.write(
        "Cargo.toml",
        format!("# THIS FILE IS AUTOMATICALLY GENERATED BY CARGO\n{manifest}"),
    );
    fs::create_dir(project.path("registry")).unwrap();
    for name in ["base", "fast"] {
        fs::rename(project.path(name), project.path("registry").join(name)).unwrap();
        project.edit(
            "Cargo.toml",
            &format!("path = {name:?}"),
            &format!("path = 'registry/{name}'"),
        );
    }
    cargo(&project, "check").env("GPUKERNEL_COMPILER", "/none").succeeds();
    project.edit("registry/fast/Cargo.toml", "0.1.0", "0.1.1");
    cargo(&project, "check").env("GPUKERNEL_COMPILER", "/none").fails().says("`fast` 0.1.0");
}

#[test]
fn a_crate_can_come_from_git_or_from_the_workspace() {
    let (library, project) = (package("'cpu'", ""), package("'cpu'", FILL));
    add_library(
        &library,
        "far-away",
        "",
        &format!("use gpukernel_device::*;\n{}", FILL.replace('7', "9")),
    );
    library.write(
        "far-away/Cargo.toml",
        library.read("far-away/Cargo.toml").replace(&crate::device(), "gpukernel-device = '0.1'"),
    );
    for args in [
        "init --quiet",
        "add .",
        "-c user.name=test -c user.email= commit --quiet --no-gpg-sign -m First",
    ] {
        std::process::Command::new("git")
            .args(args.split(' '))
            .current_dir(library.path("far-away"))
            .succeeds();
    }
    let tables = format!(
        "near.workspace = true\n[workspace.dependencies]\nnear = {{ package = 'far-away', git = 'file://{}' }}\n[patch.crates-io]\n{}",
        library.path("far-away").display(),
        crate::device()
    );
    project.write(
        "Cargo.toml",
        project.read("Cargo.toml").replace("rust-sources", "rust-crates = ['near']\nrust-sources")
            + &tables,
    );
    cargo(&project, "fetch").succeeds();
    gpukernel(&project, "build").succeeds();
    assert_eq!([result(&project, SET, "k"), result(&project, SET, "near")], [7, 9]);
}

#[test]
fn the_readmes_program_runs() {
    let readme = fs::read_to_string(support::repository().join("README.md")).unwrap();
    let blocks: Vec<_> = readme
        .split("```")
        .filter_map(|it| it.strip_prefix("rust\n").or(it.strip_prefix("toml\n")))
        .collect();
    let project = Project::host_crate("readme", "");
    project.edit("Cargo.toml", "[package.metadata.gpukernel]", blocks[2]);
    project.edit("Cargo.toml", "[dependencies]", &format!("[dependencies]\n{}", crate::device()));
    project.write("src/blas.rs", blocks[0]).write("src/main.rs", blocks[1]);
    cargo(&project, "run").env("GPUKERNEL_DEVICE", "cpu").succeeds();
}

#[test]
fn init_starts_a_program_or_an_example() {
    for (main, kernel) in [("src/main.rs", "src/blas.rs"), ("src/lib.rs", "examples/saxpy/blas.rs")]
    {
        let project = Project::empty();
        project.write("Cargo.toml", "[package]\nname = 'p'\nedition = '2024'\n");
        project.write(main, "fn main() {\n    println!(\"Hello, world!\");\n}\n");
        project.write("Cargo.lock", fs::read(support::repository().join("Cargo.lock")).unwrap());
        project.gpukernel("init --rust --path").arg(support::repository()).succeeds();
        let run = if main == "src/main.rs" { "run" } else { "run --example saxpy" };
        cargo(&project, run).succeeds().says("3 * 1 + 2 = 5");
        assert!(project.read(kernel).contains("#[kernel]"));
    }
}

#[test]
fn a_space_in_a_path_leaves_a_build_fresh() {
    let project = host_crate("spaced", "rust-sources = ['src/k.rs']", FILL);
    project.edit("src/k.rs", "= 7", "= include!(\"a number.rs\")").write("src/a number.rs", "7");
    cargo(&project, "check").succeeds();
    cargo(&project, "check --verbose").succeeds().says("Fresh spaced");
    project.write("src/a number.rs", "8");
    gpukernel(&project, "build").succeeds();
    assert_eq!(result(&project, "target/gpukernel/spaced", "k"), 8);
}
