//! What the docs show works, and they leave nothing out.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use support::{Project, Run, repository};

use crate::rig::conda::ACTIONLINT;
use crate::rig::{SET, images, package};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

/// The path and text of every page.
fn pages() -> Vec<(PathBuf, String)> {
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let paths = docs.chain([repository().join("README.md")]);
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

fn every_code_block(language: &str) -> Vec<String> {
    let blocks: Vec<_> = pages().iter().flat_map(|(_, page)| code_blocks(page, language)).collect();
    assert!(!blocks.is_empty());
    blocks
}

fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let blocks = page.split("```").filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'));
    blocks.map(Into::into).collect()
}

#[test]
fn the_workflows_pass_actionlint() {
    let release = fs::read_to_string(repository().join(".github/workflows/release.yml")).unwrap();
    for workflow in every_code_block("yaml").into_iter().chain([release]) {
        let project = Project::empty();
        project.write("workflow.yml", workflow);
        Command::new(ACTIONLINT.program("actionlint")).arg(project.path("workflow.yml")).succeeds();
    }
}

#[test]
fn the_example_of_settings_builds() {
    let project = package("", &["attention", "gemm_f16", "scale"]);
    let settings = &code_blocks(&page("settings.md"), "toml")[0];
    project.edit("Cargo.toml", "[package.metadata.gpukernel]", settings);
    project.gpukernel("build --all-features").succeeds().never_says("warning");
    assert!(images(&project, SET).contains(&"gemm_f16/sm_90a.cubin".to_owned()));
}

#[test]
fn all_settings_are_accepted() {
    for block in every_code_block("toml").iter().filter(|it| it.contains("metadata.gpukernel")) {
        let project = package("", &[]);
        project.edit("Cargo.toml", "[package.metadata.gpukernel]", block);
        // It gets this far only with settings that it can read.
        project.gpukernel("prebuild --check").fails().says("there is no `gpukernel-prebuilt`");
    }
}

#[test]
fn all_mlir_compiles() {
    for block in every_code_block("mlir") {
        let project = Project::empty();
        let mut compile = project.write("a.mlir", block).gpukernel("compile a.mlir --out-dir out");
        compile.arg("--chips=sm_80,gfx942,cpu").succeeds().never_says("warning");
    }
}

#[test]
fn every_link_leads_somewhere() {
    for (path, text) in pages() {
        let prose = text.split("```").step_by(2);
        let links = prose.flat_map(|it| it.split("](").skip(1)).filter_map(|it| it.split_once(')'));
        for (link, _) in links.filter(|(link, _)| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            assert!(target.exists(), "{link} in {}", path.display());
            let text = fs::read_to_string(target).unwrap_or_default().to_lowercase();
            let headings = text.lines().filter(|line| line.starts_with('#'));
            let mut anchors = headings.map(|heading| {
                let is_dropped = |c: char| !c.is_alphanumeric() && !" -_".contains(c);
                heading.replace(is_dropped, "").trim().replace(' ', "-")
            });
            assert!(anchor.is_empty() || anchors.any(|it| it == anchor), "{link} in {path:?}");
        }
    }
}

#[test]
fn every_key_is_in_the_settings_page() {
    let project = package("x = 1\nmodules = [{ match = 'a', x = 1 }]", &["a"]);
    let (errors, page) = (project.gpukernel("build").fails().stderr, page("settings.md"));
    let lists: Vec<_> =
        errors.lines().filter_map(|it| it.split_once("the keys here are ")).collect();
    assert_eq!(lists.len(), 2, "{errors}");
    for key in lists.iter().flat_map(|(_, keys)| keys.split(", ")) {
        assert!(page.contains(&format!("`{key}`")), "`{key}` is not documented");
    }
}

#[test]
fn every_flag_is_in_the_command_page() {
    let (project, page) = (Project::empty(), page("command.md"));
    for command in ["init", "build", "compile", "prebuild", "report", "compile-commands"] {
        let help = project.gpukernel(command).arg("-h").succeeds().stdout;
        let flags = help.split_whitespace().filter(|word| word.starts_with("--"));
        for flag in flags.map(|flag| flag.trim_end_matches('.')) {
            assert!(page.contains(flag), "`{command} {flag}` is not documented");
        }
    }
}
