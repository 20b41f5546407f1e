//! Bad input gets a diagnostic as rustc's, and costs nothing that was built before.

use support::{Output, Project, Run};

use crate::rig::script::script_with_compiler;
use crate::rig::{SET, module, package, ptxas, tally};

/// Builds a good package, spoils it, and asserts that the command and the build script fail alike,
/// with each of `expected`, and that the good set is left as it was.
#[track_caller]
fn check(spoil: impl Fn(&Project) -> &Project, expected: &[&str]) -> Output {
    let project = package("targets = ['sm_80', 'gfx942']", &["a"]);
    project.gpukernel("build").succeeds();
    let before = project.files(SET);
    spoil(&project);
    let output = project.gpukernel("build").fails();
    let of_script = script_with_compiler(&project, "").fails();
    for text in expected {
        output.says(text);
        of_script.says(text);
    }
    assert!(output.stderr.lines().count() < 40, "{output}");
    assert_eq!(project.files(SET), before);
    output
}

/// Replaces the settings, which start at line 6.
fn settings(new: &str) -> impl Fn(&Project) -> &Project {
    move |project| project.write_package("", "p", new)
}

#[test]
fn a_diagnostic_has_place_excerpt_and_advice() {
    let expected = "\
error: unknown chip `sm90`
 --> Cargo.toml:6:21
  |
6 | targets = ['sm_80', 'sm90']
  |                     ^^^^^^
  |
  = help: did you mean `sm_90`?

";
    assert_eq!(check(settings("targets = ['sm_80', 'sm90']"), &[expected.trim()]).stderr, expected);
}

#[test]
fn an_mlir_error() {
    check(
        |project| project.edit("kernels/a.mlir", "%old, %factor", "%old, %nothing"),
        &["--> kernels/a.mlir:6:", "6 |     %new = arith.mulf %old, %nothing : f32"],
    );
}

#[test]
fn mistakes_in_the_settings() {
    check(settings("opt_level = 3"), &["Cargo.toml:6:1", "did you mean `opt-level`?"]);
    check(settings("modules = [{ match = 'a(' }]"), &["bad regex: unclosed group", "^^^^"]);
    check(
        settings("targets = ['gfx942']\nwave64 = false"),
        &["`gfx942` has no subgroups of 32", "7 | wave64 = false", "leave `wave64` out"],
    );
    check(settings("targets = ['sm_80']\nsources = ['kernel']"), &["`kernel` does not exist"]);
    check(settings("modules = [{ match = 'a', required-features = ['x'] }]"), &["no feature `x`"]);
}

#[test]
fn no_target_shows_the_lines_to_add() {
    check(
        settings(""),
        &["no target is named for `a`", "[package.metadata.gpukernel]", "targets = ["],
    );
}

#[test]
fn one_chip_with_two_sets_of_options_names_both_places() {
    check(
        settings("targets = [\n'sm_80',\n{ chip = 'sm_80', ftz = true },\n]"),
        &["sm_80 twice", "7 | 'sm_80',", "8 | { chip", "they differ in `ftz`"],
    );
}

#[test]
fn two_modules_with_one_name_and_target() {
    check(
        |project| project.write("kernels/copy.mlir", module("a")),
        &["two modules are named `a`", "kernels/a.mlir:1", "kernels/copy.mlir:1"],
    );
}

#[test]
fn a_missing_library() {
    check(
        settings("targets = ['sm_80']\nlink = ['lib/fast.bc']"),
        &["cannot read the library `lib/fast.bc`", "Cargo.toml:7:", "looked for `/"],
    );
}

#[test]
fn an_undefined_symbol() {
    let source = module("a")
        .replace("arith.mulf %old, %factor : f32", "func.call @nowhere(%old) : (f32) -> f32")
        .replace("  gpu.func", "  func.func private @nowhere(f32) -> f32\n  gpu.func");
    check(|project| project.write("kernels/a.mlir", &source), &["`nowhere`", "kernels/a.mlir:"]);
}

#[test]
fn a_rule_that_matches_nothing_is_a_warning() {
    let project = package("targets = ['sm_80']\nmodules = [{ match = 'gemm' }]", &["gemm_f16"]);
    let output = project.gpukernel("build").succeeds();
    output.says("warning: this rule matches no module").says("the modules are `gemm_f16`");
    let output = script_with_compiler(&project, "").succeeds();
    output.says("cargo::warning=warning: this rule matches no module");
}

#[test]
fn a_crash_costs_one_job() {
    let project = package(ptxas::CUBINS, &["a", "b", "c"]);
    project.edit("kernels/a.mlir", "@double", "@doomed");
    let cuda = ptxas::toolkit(&project, "grep -q doomed input.ptx && kill -ABRT $PPID");
    let build = |args| {
        let mut build = project.gpukernel(args);
        build.env("CUDA_HOME", &cuda);
        build
    };
    let output = build("build -j1").fails();
    output.says("the compiler crashed while compiling `a` for sm_80").says("kernels/a.mlir:1");

    let messages = build("build -j1 --keep-going --message-format json").fails().messages();
    assert_eq!(messages.iter().filter(|message| message["reason"] == "job").count(), 2);
    assert!(!project.path(SET).exists());
    project.edit("kernels/a.mlir", "@doomed", "@double");
    assert_eq!(tally(&mut build("build")), (1, 2));
}

#[test]
fn keep_going_shows_every_error_and_builds_the_rest() {
    let project = package("targets = ['sm_80']", &["good"]);
    project.write("kernels/one.mlir", "first mistake").write("kernels/two.mlir", "second mistake");
    project.gpukernel("build --keep-going").fails().says("first mistake").says("second mistake");
    project.write("kernels/one.mlir", module("one")).write("kernels/two.mlir", module("two"));
    assert_eq!(tally(&mut project.gpukernel("build")), (2, 1));
}
