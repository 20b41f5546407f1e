//! What the docs show works, and they leave nothing out.

use std::fs;
use std::process::Command;

use support::{Project, Run, repository};

use crate::rig::conda::ACTIONLINT;
use crate::rig::{SET, images, package};

fn page(name: &str) -> String {
    fs::read_to_string(repository().join("docs").join(name)).unwrap()
}

fn code_blocks(page: &str, language: &str) -> Vec<String> {
    let blocks = page.split("```").filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'));
    blocks.map(Into::into).collect()
}

#[test]
fn the_workflows_pass_actionlint() {
    let workflows = code_blocks(&page("ci.md"), "yaml");
    assert!(!workflows.is_empty());
    for workflow in workflows {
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
    for command in ["init", "build", "compile", "prebuild", "report"] {
        let help = project.gpukernel(command).arg("-h").succeeds().stdout;
        let flags = help.split_whitespace().filter(|word| word.starts_with("--"));
        for flag in flags.map(|flag| flag.trim_end_matches('.')) {
            assert!(page.contains(flag), "`{command} {flag}` is not documented");
        }
    }
}
