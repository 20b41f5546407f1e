//! Files as people really save them, in the places where they really keep them.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::LazyLock;

use support::{Project, Run};

use crate::rig::script::{EMBEDDED, script_with_compiler};
use crate::rig::{SET, images, module, package};

const SETTINGS: &str = "targets = ['sm_80', { chip = 'gfx942', daz = true }]\n\
                        modules = [{ match = 'a', nvvm = { formats = ['ptx', 'cubin'] } }]";

type Files = BTreeMap<PathBuf, Vec<u8>>;

fn without_manifest(mut files: Files) -> Files {
    files.retain(|name, _| !name.ends_with("gpukernel.json"));
    files
}

/// Asserts that the package in `folder` gives the clean one's images and bindings, through the
/// command and through the build script.
#[track_caller]
fn assert_like_clean(project: &Project, folder: &str) {
    static CLEAN: LazyLock<Files> = LazyLock::new(|| {
        let project = package(SETTINGS, &["a"]);
        project.gpukernel("build").succeeds();
        without_manifest(project.files(SET))
    });
    let mut build = project.gpukernel("build --out-dir");
    build.arg(project.path("out dir é")).current_dir(project.path(folder));
    build.succeeds().never_says("warning");
    assert!(without_manifest(project.files("out dir é/p")) == *CLEAN);
    script_with_compiler(project, folder).succeeds().never_says("warning");
    assert!(without_manifest(project.files(EMBEDDED)) == *CLEAN);
}

#[test]
fn ways_to_save_a_file() {
    let ways: [fn(String, &str) -> String; 4] = [
        |text, _| format!("\u{feff}{text}"),
        |text, _| text.replace('\n', "\r\n"),
        |text, _| text.trim_end().to_owned(),
        |text, comment| text.replacen('\n', &format!(" {comment} größer → 核 \"{{\n"), 1),
    ];
    for save in ways {
        let project = package(SETTINGS, &[]);
        project.write("kernels/a.mlir", save(module("a"), "//"));
        project.write("Cargo.toml", save(project.read("Cargo.toml"), "#"));
        assert_like_clean(&project, "");
    }
}

#[test]
fn a_file_in_another_encoding_works_or_says_so() {
    let project = package(SETTINGS, &[]);
    project.write("kernels/a.mlir", [module("a").as_bytes(), b"// gr\xf6\xdfer\n"].concat());
    assert_like_clean(&project, "");
    let utf16 = format!("\u{feff}{}", module("a"));
    let utf16: Vec<_> = utf16.encode_utf16().flat_map(u16::to_le_bytes).collect();
    project.write("kernels/a.mlir", utf16).gpukernel("build").fails().says("UTF-16");
}

#[test]
fn ways_to_spell_the_tables() {
    let head = "[package]\nname = 'p'\nversion = '0.1.0'\nedition = '2024'\n";
    for settings in [
        r#"metadata.gpukernel.targets = ["sm_80", { "daz" = true, 'chip' = """gfx942""" }]
           metadata."gpukernel".modules = [{ match = "\u0061", nvvm.formats = ["cubin", "ptx",] }]"#,
        "[[package.metadata.gpukernel.modules]]\nmatch = 'a'
         [package.metadata.gpukernel.modules.nvvm]\nformats = ['ptx', 'cubin']
         [[package.metadata.gpukernel.targets]]\nchip = 'sm_80'\nopt-level = 0x2
         [[package.metadata.gpukernel.targets]]\nchip = 'gfx942'\ndaz = true",
        "[package.metadata]\ngpukernel = {
             targets = ['sm_80', 'gfx942'], # TOML 1.1 allows this.
             daz = true, formats = ['cubin', 'ptx'],
         }",
    ] {
        let project = package("", &["a"]);
        assert_like_clean(project.write("Cargo.toml", format!("{head}{settings}")), "");
    }
}

#[test]
fn a_misspelt_chip_gets_the_right_spelling() {
    for chip in ["SM_90", "sm90", "sm-90"] {
        let project = package(&format!("targets = ['{chip}']"), &["a"]);
        project.gpukernel("build").fails().says("did you mean `sm_90`?");
        project.gpukernel("build --chips").arg(chip).fails().says("did you mean `sm_90`?");
        let output = script_with_compiler(&project, "").env("GPUKERNEL_CHIPS", chip).fails();
        output.says("GPUKERNEL_CHIPS").says("`sm_90`");
    }
}

#[test]
fn folders_with_spaces_letters_and_brackets() {
    let project = Project::empty();
    let folder = "my projects/größe [2] 核 $HOME";
    project.write_package(folder, "p", SETTINGS);
    assert_like_clean(project.write(format!("{folder}/kernels/a.mlir"), module("a")), folder);
}

#[test]
fn what_else_lies_among_the_sources() {
    let project = package(SETTINGS, &["a"]);
    for backup in ["a.mlir~", "#a.mlir#", ".a.mlir.swp", "a.mlir.orig", "._a.mlir", ".old/a.mlir"] {
        project.write(format!("kernels/{backup}"), "not MLIR");
    }
    project.write_package("kernels/nested", "nested", "").write("kernels/nested/b.mlir", "no");
    for (link, target) in [
        (".#a.mlir", "someone@somewhere.1234"),
        ("loop", "."),
        ("up", "../kernels"),
        ("itself", "itself"),
        ("dangling", "nowhere"),
        ("twice.mlir", "a.mlir"),
    ] {
        symlink(target, project.path("kernels").join(link)).unwrap();
    }
    assert_like_clean(&project, "");
}

#[test]
fn sources_and_packages_behind_links() {
    let project = Project::empty();
    project.write_package("real", "p", SETTINGS).write("shared/a.mlir", module("a"));
    symlink("../shared", project.path("real/kernels")).unwrap();
    symlink("real", project.path("link")).unwrap();
    assert_like_clean(&project, "link");

    symlink("nowhere", project.path("shared/gone.mlir")).unwrap();
    let mut build = project.gpukernel("build");
    build.current_dir(project.path("real")).fails().says("gone.mlir");
}

#[test]
fn a_home_that_cannot_be_written_or_is_not_set() {
    let project = package("targets = ['sm_80']", &["a"]);
    let mut build = project.gpukernel("build");
    // No user can make a folder in a file, not even root.
    build.env("HOME", project.path("Cargo.toml/home")).env_remove("XDG_CACHE_HOME");
    build.env_remove("GPUKERNEL_CACHE_DIR").succeeds().says("set `GPUKERNEL_CACHE_DIR`");
    assert_eq!(images(&project, SET), ["a/sm_80.ptx"]);
}

#[test]
fn names_stay_text_in_pipelines_command_lines_and_directives() {
    let settings = "targets = ['sm_80', 'gfx942']\nformats = ['fatbin']\ndebug = true";
    let project = package(settings, &[]);
    let name = r#""../x),canonicalize{ --help $(touch pwned) \0Acargo::error=no""#;
    project.write("kernels/-o a\ncargo::error=no\n.mlir", module(name));
    project.write("kernels/--help \"; `x`.mlir", module("plain"));
    project.write("kernels/größe 核.mlir", module("letters"));
    let output = script_with_compiler(&project, "").succeeds();
    let known = ["cargo::rerun-if-", "cargo::warning="];
    for line in output.stdout.lines() {
        assert!(known.iter().any(|start| line.starts_with(start)), "{output}");
    }
    assert_eq!(images(&project, EMBEDDED).len(), 6);
    assert!(!fs::exists(project.path("pwned")).unwrap());
}
