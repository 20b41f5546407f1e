//! Stored artifact sets: when the build script takes one, and when it must not.

use std::fs;

use support::{Project, Run};

use crate::rig::script::{EMBEDDED, HOST, script, script_with_compiler};
use crate::rig::{DAMAGES, copy_folder, damage, images, module, package};

const PREBUILT: &str = "gpukernel-prebuilt";
const TARGETS: &str = "targets = ['sm_80', 'gfx942']";

fn prebuilt(settings: &str, modules: &[&str]) -> Project {
    let project = package(settings, modules);
    project.gpukernel("prebuild").succeeds();
    project
}

#[test]
fn a_fresh_set_needs_no_compiler() {
    let project = package(TARGETS, &["a"]);
    script(&project, "").fails().says("is not on `PATH`").says("install cargo-gpukernel");
    project.gpukernel("prebuild --check").fails().says("there is no `gpukernel-prebuilt`");

    project.gpukernel("prebuild").env("GPUKERNEL_ONLY", "sm_80").succeeds();
    project.gpukernel("prebuild --check").succeeds();
    script(&project, "").succeeds().never_says("warning");
    assert_eq!(project.files(EMBEDDED), project.files(PREBUILT));
    assert_eq!(images(&project, EMBEDDED), ["a/sm_80.ptx", "a/gfx942.hsaco"]);
}

#[test]
fn host_code_is_prebuilt_for_the_hosts_that_are_named() {
    let project = package("targets = ['sm_80']\nhost-code = true", &[]);
    project.write(
        "kernels/a.cu",
        "#include \"a.h\"\n__global__ void k() {}\nvoid go() { k<<<N, 1>>>(); }",
    );
    project.write(
        "kernels/a.h",
        "#ifndef __CUDA_ARCH__\n#include \"host.h\"\n#else\n#define N 1\n#endif",
    );
    project.write("kernels/host.h", "#define N 1").gpukernel("prebuild").succeeds();
    project.gpukernel("prebuild --check").succeeds();
    assert_eq!(
        (project.manifest(PREBUILT).format, prebuilt(TARGETS, &["a"]).manifest(PREBUILT).format),
        (2, 1)
    );
    script(&project, "").succeeds().never_says("warning");
    assert_eq!(project.files(EMBEDDED), project.files(PREBUILT));

    let mut elsewhere = script(&project, "");
    elsewhere
        .env("TARGET", "aarch64-unknown-linux-gnu")
        .fails()
        .says("the host code of the module `a` on aarch64");
    script(project.write("kernels/host.h", "#define N 2"), "")
        .fails()
        .says("`kernels/host.h` changed");
}

#[test]
fn a_stale_set_is_never_used() {
    type Change = fn(&Project);
    let changes: [(Change, &str); 5] = [
        (|it| _ = it.edit("kernels/a.mlir", "2.0", "3.0"), "`kernels/a.mlir` changed"),
        (|it| _ = it.write("kernels/x/c.mlir", module("c")), "`kernels/x/c.mlir` is new"),
        (|it| fs::remove_file(it.path("kernels/b.mlir")).unwrap(), "`kernels/b.mlir` is gone"),
        (|it| _ = it.edit("Cargo.toml", "targets", "ftz = true\ntargets"), "`ftz` changed"),
        (|it| library(it, 2), "`lib.bc` changed"),
    ];
    fn library(project: &Project, value: u32) {
        project.write("lib.ll", format!("define i32 @unused() {{ ret i32 {value} }}"));
        support::llvm_tool("llvm-as").arg(project.path("lib.ll")).succeeds();
    }
    for (change, what) in changes {
        let project = package("targets = ['sm_80']\nlink = ['lib.bc']", &["a", "b"]);
        library(&project, 1);
        project.gpukernel("prebuild").succeeds();
        change(&project);
        let before = project.files(PREBUILT);

        let remedy = "run `cargo gpukernel prebuild -p p`";
        project.gpukernel("prebuild --check").fails().says(what).says(remedy);
        script(&project, "").fails().says("out of date").says(what).says(remedy);
        let mut required = script_with_compiler(&project, "");
        required.env("GPUKERNEL_PREBUILT", "require").fails().says(what);
        script_with_compiler(&project, "").succeeds().says("this build compiles its own");
        assert_eq!(project.files(PREBUILT), before);

        project.gpukernel("prebuild").succeeds();
        assert_eq!(project.files(EMBEDDED), project.files(PREBUILT));
    }
}

#[test]
fn what_leaves_a_set_fresh() {
    let project = prebuilt(&format!("{TARGETS}\nftz = true"), &["a"]);
    let mut original = project.files(PREBUILT);
    project.write_package("", "p", &format!("# Reordered.\n\"ftz\"=true\n{TARGETS}\n[features]"));
    project.edit("Cargo.toml", "0.1.0", "0.2.0").write("kernels/README.md", "New.");
    let (manifest, ours) = (format!("{PREBUILT}/gpukernel.json"), env!("CARGO_PKG_VERSION"));
    project.edit(&manifest, &format!(r#""compiler": "{ours}""#), r#""compiler": "0.0.1""#);

    // Git on Windows rewrites every file that holds no NUL.
    for (name, bytes) in project.files("").into_iter().filter(|(_, bytes)| !bytes.contains(&0)) {
        project.write(name, String::from_utf8(bytes).unwrap().replace('\n', "\r\n"));
    }
    project.gpukernel("prebuild --check").succeeds();
    script(&project, "").succeeds().never_says("warning");
    let mut embedded = project.files(EMBEDDED);
    for files in [&mut original, &mut embedded] {
        files.retain(|name, _| !name.ends_with("gpukernel.json"));
    }
    assert_eq!(embedded, original);
}

#[test]
fn every_digest_is_checked() {
    let project = prebuilt(TARGETS, &["a"]);
    for (name, bytes) in project.files(PREBUILT) {
        let path = project.path(PREBUILT).join(&name);
        for change in DAMAGES {
            if name.ends_with("gpukernel.json") {
                damage(&path, DAMAGES[0]);
            } else {
                damage(&path, change);
            }
            let name = name.to_str().unwrap();
            script(&project, "")
                .fails()
                .says("damaged")
                .says(name)
                .says("cargo gpukernel prebuild");
            project.gpukernel("prebuild --check").fails().says(name);
            project.gpukernel("prebuild").succeeds();
            assert_eq!(fs::read(&path).unwrap(), bytes);
        }
    }
}

#[test]
fn a_manifest_that_is_newer_or_leaves_its_folder_is_refused() {
    let project = prebuilt(TARGETS, &["a"]);
    let manifest = format!("{PREBUILT}/gpukernel.json");
    project.write("outside.ptx", project.read(format!("{PREBUILT}/a/sm_80.ptx")));
    project.edit(&manifest, "a/sm_80.ptx", "../outside.ptx");
    script_with_compiler(&project, "").fails().says(r#""../outside.ptx" leaves its folder"#);

    project.edit(&manifest, r#""format": 1,"#, r#""format": 99,"#);
    script(&project, "").fails().says("in the newer format 99").says("update the gpukernel crates");
}

#[test]
fn a_subset_needs_no_compiler() {
    let settings = "targets = ['sm_80', 'sm_90', 'gfx942']
        modules = [{ match = 'gemm', required-features = ['gemm'], targets = ['sm_90'] }]
        [features]
        gemm = []";
    let project = prebuilt(settings, &["a", "gemm"]);
    let check = |name: &str, value: &str, expected: &[&str]| {
        script(&project, "").env(name, value).succeeds();
        assert_eq!(images(&project, EMBEDDED), expected);
    };
    check("GPUKERNEL_CHIPS", "gfx942, sm_80", &["a/gfx942.hsaco", "a/sm_80.ptx"]);
    check("GPUKERNEL_ONLY", "nvvm", &["a/sm_80.ptx", "a/sm_90.ptx"]);
    let all = ["a/sm_80.ptx", "a/sm_90.ptx", "a/gfx942.hsaco", "gemm/sm_90.ptx"];
    check("CARGO_CFG_FEATURE", "default,gemm", &all);

    let output = script(&project, "").env("GPUKERNEL_CHIPS", "sm_75").fails();
    output.says("the module `a` for sm_75 is not among them");
    script_with_compiler(&project, "").env("GPUKERNEL_CHIPS", "sm_75").succeeds();
    assert_eq!(images(&project, EMBEDDED), ["a/sm_75.ptx"]);
}

#[test]
fn cpu_objects_are_for_the_hosts_in_the_settings() {
    let project = prebuilt("targets = ['sm_80', 'cpu']", &["a"]);
    let all = images(&project, PREBUILT).join(" ");
    for host in [HOST, "aarch64-unknown-linux-gnu", "aarch64-apple-darwin", "windows-msvc"] {
        assert!(all.contains(host), "{all}");
    }
    script(&project, "").succeeds();
    assert_eq!(images(&project, EMBEDDED), ["a/sm_80.ptx", &format!("a/cpu-{HOST}.o")]);

    project.edit("Cargo.toml", "targets", "cpu-hosts = ['aarch64-apple-darwin']\ntargets");
    project.gpukernel("prebuild").succeeds();
    script(&project, "").succeeds().says("is not prebuilt, so it will not load on the CPU");
    assert_eq!(images(&project, EMBEDDED), ["a/sm_80.ptx"]);
}

#[test]
fn the_variable_can_ignore_or_require_the_set() {
    let project = prebuilt(TARGETS, &["a"]);
    let in_mode = |mode| script(&project, "").env("GPUKERNEL_PREBUILT", mode).run();
    assert!(in_mode("require").status.success() && in_mode("auto").status.success());
    in_mode("ignore").says("`GPUKERNEL_PREBUILT=ignore`").says("is not on `PATH`");
    in_mode("always").says("use `auto`, `require` or `ignore`");
}

#[test]
fn an_earlier_jobs_set_gets_the_same_checks() {
    let (first, second) = (package(TARGETS, &["a"]), package(TARGETS, &["a"]));
    let from = |folder| script(&second, "").env("GPUKERNEL_ARTIFACTS", folder).run();
    first.gpukernel("build --out-dir out").succeeds();
    copy_folder(&first, "out", &second, "download");
    assert!(from("download").status.success());
    from("elsewhere").says("`GPUKERNEL_ARTIFACTS` has no artifact set");

    damage(&second.path("download/p/a/gfx942.hsaco"), DAMAGES[1]);
    from("download").says("does not match its digest");
    second.edit("kernels/a.mlir", "2.0", "3.0");
    from("download").says("`kernels/a.mlir` changed").says("cargo gpukernel build -p p --out-dir");

    second.gpukernel("build --out-dir partial --only nvvm").succeeds();
    from("partial").says("the module `a` for gfx942 is not among them");
}

#[test]
fn two_checkouts_give_the_same_bytes() {
    let settings = "targets = ['sm_80', 'gfx942', 'cpu']\ndebug = true\n\
                    formats = ['ptx', 'cubin', 'fatbin']";
    let sets = [("one", "-j1"), ("a longer/path", "-j4")].map(|(folder, jobs)| {
        let project = Project::empty();
        project.write_package(folder, "p", settings);
        project.write(format!("{folder}/kernels/a.mlir"), module("a") + &module("b"));
        project.write(format!("{folder}/kernels/math.mlir"), crate::rig::math_module("math"));
        project.gpukernel("prebuild").arg(jobs).current_dir(project.path(folder)).succeeds();
        project.files(format!("{folder}/{PREBUILT}"))
    });
    assert!(sets[0].keys().eq(sets[1].keys()));
    let different: Vec<_> = sets[0].keys().filter(|&it| sets[0][it] != sets[1][it]).collect();
    assert!(different.is_empty(), "{different:?}");
}

#[test]
fn a_merge_of_two_sets_is_not_trusted() {
    let project = prebuilt("targets = ['sm_80']\nopt-level = 2", &["a"]);
    let manifest = format!("{PREBUILT}/gpukernel.json");
    // One side's settings, with the other's images.
    project.edit("Cargo.toml", "opt-level = 2", "opt-level = 3");
    project.edit(&manifest, r#""opt-level": 2"#, r#""opt-level": 3"#);
    project.gpukernel("prebuild --check").fails().says("was merged or edited");
    script(&project, "").fails().says("was merged or edited");

    project.edit(&manifest, r#"  "seal""#, "<<<<<<< HEAD\n  \"seal\"");
    script_with_compiler(&project, "").succeeds().says("so this build compiles its own");
}

#[test]
fn the_first_releases_seal_still_holds() {
    let path = support::repository().join("gpukernel-model/src/manifest/first_release.json");
    let manifest =
        gpukernel_model::manifest::Manifest::from_json(&fs::read(path).unwrap()).unwrap();
    assert_eq!(gpukernel_build::shared::set::seal(&manifest), manifest.seal);
}

#[test]
fn a_target_with_no_archiver_can_still_be_checked() {
    let project = prebuilt("targets = ['cpu']", &["a"]);
    let output = script(&project, "").env("TARGET", "x86_64-pc-windows-msvc").succeeds();
    output.says("the cpu kernels will not link").says("never-exists");
}

#[test]
fn no_part_of_a_manifest_can_change_unnoticed() {
    let project = prebuilt(TARGETS, &["a"]);
    let manifest = format!("{PREBUILT}/gpukernel.json");
    let original = project.read(&manifest);
    for (old, new) in
        [(r#""offset": 8"#, r#""offset": 16"#), (r#""symbol": "double""#, r#""symbol": "half""#)]
    {
        project.write(&manifest, &original).edit(&manifest, old, new);
        project.gpukernel("prebuild --check").fails().says("was merged or edited");
        script(&project, "").fails().says("was merged or edited");
    }
}

#[test]
fn a_set_with_only_the_first_releases_seal_opens() {
    let project = prebuilt(TARGETS, &["a"]);
    let mut manifest = project.manifest(PREBUILT);
    manifest.digest.clear();
    project.write(format!("{PREBUILT}/gpukernel.json"), manifest.to_json());
    project.gpukernel("prebuild --check").succeeds();
    script(&project, "").succeeds().never_says("warning");
}

#[test]
fn a_package_whose_script_adds_every_source_has_nothing_to_prebuild() {
    let project = package(&format!("{TARGETS}\nsources = []"), &[]);
    project.gpukernel("prebuild").fails().says("`Build::source` cannot be prebuilt");
    assert!(!project.path(PREBUILT).exists());
}

#[test]
fn a_modules_name_may_be_longer_than_a_files() {
    let project = package("targets = ['sm_80', 'gfx942', 'cpu']", &[]);
    project.write("kernels/long.mlir", module(&"long".repeat(75)));
    script_with_compiler(&project, "").succeeds();
    assert_eq!(images(&project, EMBEDDED).len(), 3);
}
