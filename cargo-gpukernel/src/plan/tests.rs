//! Each test gives settings and modules, and states the targets that come out.

use gpukernel_model::manifest::{Image, Manifest, Module};
use gpukernel_model::{Backend, Options};
use proptest::prelude::*;
use proptest::test_runner::Config;
use serde_json::json;

use super::*;
use crate::settings::tests::{module, read, seeded};

/// A module written as `NAME[@FILE] [CHIP…]`, where the chips are those in its source.
fn found(text: &str) -> Found {
    let mut words = text.split(' ');
    let head = words.next().unwrap();
    let (name, source) = head.split_once('@').unwrap_or((head, "k.mlir"));
    let targets = words.map(|chip| WrittenTarget {
        backend: if chip.starts_with("gfx") { Backend::Rocdl } else { Backend::Nvvm },
        chip: chip.to_owned(),
        options: Options::default(),
    });
    let location = Location { file: Some(source.to_owned()), line: 1, column: 1 };
    Found {
        aliases: Vec::new(),
        joined: None,
        language: gpukernel_compiler::Language::Mlir,
        source: source.to_owned(),
        info: ModuleInfo { targets: targets.collect(), ..module(name) },
        location,
    }
}

fn plan(settings: &str, modules: &[&str], wanted: &Wanted) -> (Plan, Vec<Diagnostic>) {
    let manifest = settings.replace("[[rule]]", "[[package.metadata.gpukernel.modules]]");
    let planner = Planner {
        root: Path::new("/ws/crates/p"),
        settings: &read(&format!("[package.metadata.gpukernel]\n{manifest}")).unwrap(),
        wanted,
        is_dev: false,
        how_to_name_targets: "name them",
        diagnostics: Vec::new(),
    };
    planner.plan(modules.iter().copied().map(found).collect())
}

/// `sm_80`, or `sm_80{"ftz":true}` with the options that are not the defaults.
fn describe(target: &Target) -> String {
    let defaults = json!(Target::new(target.chip(), Options::default()).unwrap().options());
    let mut options = json!(target.options()).as_object().unwrap().clone();
    options.retain(|key, value| defaults[key] != *value);
    options.sort_keys();
    format!("{}{}", target.chip(), json!(options)).replace("{}", "").replace('"', "")
}

/// Compares the messages or, if there are none, each module's targets.
#[track_caller]
fn check_for(wanted: serde_json::Value, settings: &str, modules: &[&str], expected: &[&str]) {
    let (plan, diagnostics) = plan(settings, modules, &serde_json::from_value(wanted).unwrap());
    let mut lines: Vec<_> = diagnostics.into_iter().map(|it| it.message).collect();
    if lines.is_empty() {
        lines.extend(plan.modules.iter().map(|module| {
            let targets: Vec<_> = module.targets.iter().map(|it| describe(&it.target)).collect();
            format!("{}: {}", module.found.info.name, targets.join(" "))
        }));
    }
    assert_eq!(lines, expected);
}

#[track_caller]
fn check(settings: &str, modules: &[&str], expected: &[&str]) {
    check_for(json!({}), settings, modules, expected);
}

#[test]
fn rules_append_to_the_sources_targets_and_the_rest_inherit() {
    check(
        "targets = ['sm_80', 'cpu']
         [[rule]]\nmatch = 'gemm_.*'\ntargets = ['sm_90a', 'gfx942']
         [[rule]]\nmatch = '.*_f16'\ntargets = ['gfx942', 'gfx1100']",
        &["gemm_f16 sm_75 sm_90a", "gemm_f32", "my_gemm_f32", "own gfx90a"],
        &[
            "gemm_f16: sm_75 sm_90a gfx942 gfx1100",
            "gemm_f32: sm_90a gfx942",
            "my_gemm_f32: sm_80 cpu",
            "own: gfx90a",
        ],
    );
}

#[test]
fn extras_and_exclusions_come_last() {
    check(
        "targets = ['sm_80', 'gfx942:xnack+', 'gfx1100', 'cpu']
         [[rule]]\nmatch = 'a'\nexclude-targets = ['cpu', 'gfx942']
         [[rule]]\nmatch = 'a|b'\nextra-targets = ['sm_90a', 'cpu']
         [[rule]]\nmatch = 'b'\nexclude-targets = ['nvvm']",
        &["a", "b"],
        &["a: sm_80 gfx1100 sm_90a", "b: gfx942:xnack+ gfx1100 cpu"],
    );
}

#[test]
fn the_nearest_layer_wins_and_lists_add_up() {
    check(
        "targets = [{ chip = 'sm_80', opt-level = 0, link = ['own.bc'] }, 'sm_90', 'gfx942']
         ftz = true\ndebug = false\nrocdl.opt-level = 1
         [[rule]]\nmatch = 'b'\nopt-level = 1\nftz = false
         [[rule]]\nmatch = 'b'\nopt-level = 2\nnvvm.link = ['rule.bc']
         [workspace.metadata.gpukernel]\nopt-level = 3\ndebug = true\nnvvm.link = ['ws.bc']",
        &["a", "b"],
        &[
            "a: sm_80{ftz:true,link:[../../ws.bc,own.bc],opt-level:0} \
             sm_90{ftz:true,link:[../../ws.bc],opt-level:3} gfx942{opt-level:1}",
            "b: sm_80{link:[../../ws.bc,rule.bc,own.bc],opt-level:0} sm_90{link:[../../ws.bc,rule.bc]} gfx942",
        ],
    );
}

#[test]
fn chips_replace_only_the_packages_targets() {
    let settings = "targets = [{ chip = 'sm_80', ftz = true }, 'cpu']
                    [[rule]]\nmatch = 'a'\nextra-targets = [{ chip = 'sm_90', opt-level = 3 }]";
    let expected = ["a: sm_90{opt-level:3} sm_80{ftz:true}", "b: gfx90a"];
    check_for(json!({ "chips": ["sm_90", "sm_80"] }), settings, &["a", "b gfx90a"], &expected);
    check_for(
        json!({ "only": ["cpu", "rocdl"] }),
        settings,
        &["a", "b gfx90a"],
        &["a: cpu", "b: gfx90a"],
    );
    check_for(
        json!({ "only": ["cpu"] }),
        settings,
        &["a", "b gfx90a"],
        &["no target is left for `b`"],
    );
}

#[test]
fn a_module_needs_all_its_features() {
    let settings = "targets = ['cpu']\n[[rule]]\nmatch = 'a'\nrequired-features = ['x', 'y']";
    check_for(json!({ "features": ["x"] }), settings, &["a", "b"], &["b: cpu"]);
    check_for(json!({ "features": ["x", "y"] }), settings, &["a", "b"], &["a: cpu", "b: cpu"]);
}

#[test]
fn namesakes_must_share_no_chip() {
    let modules = ["a@nv/a.ll", "a@amd/a.ll"];
    let rules = "[[rule]]\npath = 'nv/*.ll'\ntargets = ['sm_80']\n[[rule]]\npath = 'amd'\ntargets = ['gfx942']";
    check(rules, &modules, &["a: gfx942", "a: sm_80"]);
    check(
        "targets = ['sm_80', 'cpu']",
        &modules,
        &["two modules are named `a`, and both are for sm_80"],
    );
}

#[test]
fn variants_take_the_place_of_their_module() {
    let rule = "targets = ['cpu']\n[[rule]]\nmatch = 'a'\nvariants = { x.opt-level = 1, y = {} }";
    let other = "[[rule]]\nmatch = 'y'\ntargets = ['sm_80']";
    check(&format!("{rule}\n{other}"), &["a", "b"], &["b: cpu", "x: cpu{opt-level:1}", "y: sm_80"]);
    check(rule, &["a", "x"], &["two modules are named `x`, and both are for cpu"]);
}

#[test]
fn mistakes_are_named() {
    check("", &["a", "b", "c sm_80"], &["no target is named for `a`, `b`"]);
    check("", &["a sm90"], &["unknown chip `sm90`"]);
    check("", &["a cpu"], &["`cpu` is no nvvm chip"]);
    check(
        "targets = ['gfx942']\nwave64 = false",
        &["a", "b"],
        &["`gfx942` has no subgroups of 32"],
    );
    check("[[rule]]\nmatch = 'gemm'", &["gemm_f16 sm_80"], &["this rule matches no module"]);
    check(
        "[[rule]]\nmatch = 'a'\ntargets = [{ chip = 'sm_80', ftz = true }]",
        &["a sm_80"],
        &["`a` gets sm_80 twice, with different options"],
    );
}

/// The manifest that building `plan` would give, with no code in it.
fn manifest(plan: &Plan) -> Manifest {
    let image = |planned: &PlannedTarget| Image {
        globals: Vec::new(),
        chip: planned.target.chip(),
        format: planned.target.formats()[0],
        path: "image".into(),
        sha256: String::new(),
        options: planned.target.options().clone(),
        ptx_version: None,
        cpu: None,
        kernels: Vec::new(),
    };
    let modules = plan.modules.iter().map(|module| Module {
        host_objects: Vec::new(),
        name: module.found.info.name.clone(),
        source: module.found.source.clone(),
        images: module.targets.iter().map(image).collect(),
        stages: Vec::new(),
    });
    Manifest { modules: modules.collect(), coverage: plan.coverage.clone(), ..Manifest::default() }
}

fn some(of: &'static [&'static str]) -> impl Strategy<Value = Vec<&'static str>> {
    prop::sample::subsequence(of, 0..=of.len().min(3)).prop_shuffle()
}

const CHIPS: &[&str] = &["sm_80", "sm_90", "gfx942", "gfx942:xnack+"];
const FILTERS: &[&str] = &["nvvm", "rocdl", "sm_90", "gfx942"];

proptest! {
    #![proptest_config(Config { cases: 1000, ..seeded() })]

    /// What lets a build script use a prebuilt set with no rule matching of its own.
    #[test]
    fn narrowing_a_whole_set_equals_building_for_less(
        targets in some(CHIPS),
        rules in prop::collection::vec(("a|b|a\\|b", some(CHIPS), some(CHIPS), some(FILTERS), some(&["x"]), 0..4), 0..3),
        (chips, only, features) in (some(CHIPS), some(FILTERS), some(&["x"])),
    ) {
        let mut settings = format!("targets = {:?}\n", [&*targets, &["sm_75"]].concat());
        for (names, own, extra, excluded, required, level) in rules {
            settings += &format!(
                "[[rule]]\nmatch = '{names}'\ntargets = {own:?}\nextra-targets = {extra:?}\n\
                 exclude-targets = {excluded:?}\nrequired-features = {required:?}\nopt-level = {level}\n"
            );
        }
        let wanted = serde_json::from_value(json!({ "chips": chips, "only": only, "features": features })).unwrap();
        let modules = ["a", "b", "c sm_90"];
        let whole = manifest(&plan(&settings, &modules, &Wanted::default()).0);
        let direct = manifest(&plan(&settings, &modules, &wanted).0);

        let mut narrowed = Manifest::from_json(whole.to_json().as_bytes()).unwrap();
        let absent = narrowed.narrow(&wanted);
        let count = |of: &Manifest| of.modules.iter().map(|module| module.images.len()).sum::<usize>();
        prop_assert_eq!(count(&narrowed) + absent.len(), count(&direct));
        if absent.is_empty() {
            prop_assert_eq!(narrowed.modules, direct.modules);
        }
    }
}
