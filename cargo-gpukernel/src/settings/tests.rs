//! Settings are read from the text of a manifest, as users write them.

use gpukernel_compiler::ModuleInfo;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

use super::*;

/// The settings in `manifest`, of the package `/ws/crates/p`.
pub(crate) fn read(manifest: &str) -> Result<Settings, Vec<Diagnostic>> {
    let values: Value = toml::from_str(manifest).unwrap();
    let document = Document::new("Cargo.toml", manifest);
    let syntax = [document.syntax("package"), document.syntax("workspace")];
    let node = |table: &str, syntax| {
        Node::root(&values[table]["metadata"]["gpukernel"], &document, syntax)
    };
    let (package, workspace) =
        (node("package", syntax[0].as_ref()), node("workspace", syntax[1].as_ref()));
    Settings::read(Path::new("/ws/crates/p"), package, workspace, "crates/p")
}

/// A module with no targets of its own.
pub(crate) fn module(name: &str) -> ModuleInfo {
    ModuleInfo {
        index: 0,
        name: name.to_owned(),
        location: None,
        targets: Vec::new(),
        fingerprint: String::new(),
        first_line: 1,
        has_assertions: false,
        docs: Default::default(),
    }
}

/// Seeded, so that every run tries the same cases.
pub(crate) fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(22), failure_persistence: None, ..Config::default() }
}

/// Asserts that `settings` gives one error, which reads `LINE:COLUMN message; help`.
#[track_caller]
fn check(settings: &str, expected: &str) {
    let errors = read(&format!("[package.metadata.gpukernel]\n{settings}")).unwrap_err();
    let [Diagnostic { message, location: Some(at), help: Some(help), .. }] = &*errors else {
        panic!("{errors:#?}");
    };
    let found = format!("{}:{} {message}; {help}", at.line - 1, at.column);
    assert!(found.starts_with(expected), "{found}");
}

#[test]
fn unknown_names_get_the_near_one() {
    check("opt_level = 3", "1:1 unknown key `opt_level`; did you mean `opt-level`?");
    check("target = []", "1:1 unknown key `target`; did you mean `targets`?");
    check("targets = ['sm_80', 'SM_90']", "1:21 unknown chip `SM_90`; did you mean `sm_90`?");
    check("targets = [{ chip = 'sm90' }]", "1:21 unknown chip `sm90`; did you mean `sm_90`?");
    check("nvvm.fzt = true", "1:6 unknown key `fzt`; did you mean `ftz`?");
    check(
        "modules = [{ match = 'a', exclude-targets = ['rocd'] }]",
        "1:46 unknown chip `rocd`; did you mean `rocdl`?",
    );
}

#[test]
fn keys_in_the_wrong_table_say_where_they_go() {
    check("extra-targets = []", "1:1 unknown key `extra-targets`; move it to a rule");
    check(
        "modules = [{ match = 'a', sources = [] }]",
        "1:27 unknown key `sources`; move it to `[package",
    );
    check(
        "targets = [{ chip = 'sm_80', daz = true }]",
        "1:30 `sm_80` has no option `daz`; remove it: it is for rocdl",
    );
    check("cpu.max-registers = 1", "1:5 `cpu` has no option `max-registers`");
}

#[test]
fn values_of_the_wrong_kind_say_what_is_expected() {
    check("targets = 'sm_80'", "1:11 bad value for `targets`; write `targets = [\"sm_80\"]`");
    check(
        "opt-level = 'fast'",
        "1:13 bad value for `opt-level`; invalid type: string \"fast\", expected a small number",
    );
    check(
        "formats = ['sass']",
        "1:11 bad value for `formats`; unknown name `sass`, expected one of `ptx`",
    );
    check("max-job-seconds = 0", "1:19 bad value for `max-job-seconds`; expected a number above 0");
    check("modules = { match = 'a' }", "1:11 bad value for `modules`; write `[[package");
    check("targets = [{ ftz = true }]", "1:12 this target names no chip");
    check("cpu-hosts = ['../x']", "1:14 bad value for `cpu-hosts`");
}

#[test]
fn rules_need_a_sound_selector() {
    check("modules = [{ match = 'a(' }]", "1:22 bad regex: unclosed group");
    check("modules = [{ match = 'a)|(b' }]", "1:22 bad regex: unopened group");
    check("modules = [{ path = 'a/***' }]", "1:21 bad glob");
    check("modules = [{ ftz = true }]", "1:12 this rule does not say which modules it is for");
}

#[test]
fn a_variant_has_only_options() {
    check(
        "modules = [{ match = 'a', variants.b.targets = [] }]",
        "1:38 a variant has no `targets`",
    );
}

#[test]
fn libraries_start_from_the_manifest_that_names_them() {
    let manifest = "workspace.metadata.gpukernel.link = ['lib/a.bc', 'crates/p/b.bc']\n\
                    package.metadata.gpukernel.nvvm.link = ['./c.bc']";
    let settings = read(manifest).unwrap();
    assert_eq!(settings.libraries().collect::<Vec<_>>(), ["../../lib/a.bc", "b.bc", "c.bc"]);
}

/// TOML that is often right and often nearly so.
fn any_table() -> impl Strategy<Value = String> {
    let own = "sources exclude targets modules cpu-hosts match path chip extra-targets exclude-targets \
               required-features nvvm rocdl cpu max-registers max-job-seconds é";
    let keys = own.split_whitespace().chain(gpukernel_model::Options::KEYS.iter().map(|key| key.0));
    let key = prop::sample::select(keys.collect::<Vec<_>>());
    let table = move |values: BoxedStrategy<String>| {
        prop::collection::btree_map(key.clone(), values, 0..4).prop_map(|fields| {
            let fields: Vec<_> =
                fields.iter().map(|(key, value)| format!("'{key}' = {value}")).collect();
            format!("{{ {} }}", fields.join(", "))
        })
    };
    let leaf = prop_oneof![
        "true|false|-1|0|3|64|600|1\\.5|99999999999|1979-05-27",
        "'(sm_80|sm_90a|gfx942:xnack\\+|cpu|nvvm|ptx|bare)'",
        "'[a-c.*/(\\[|:é+ ]{0,6}'",
    ];
    let nested = table.clone();
    let value = leaf.prop_recursive(3, 16, 4, move |inner| {
        let list = prop::collection::vec(inner.clone(), 0..3)
            .prop_map(|it| format!("[{}]", it.join(", ")));
        prop_oneof![list, nested(inner)]
    });
    table(value.boxed())
}

proptest! {
    #![proptest_config(Config { cases: 2000, ..seeded() })]

    #[test]
    fn any_table_is_read_or_refused_with_a_place_and_advice(table in any_table()) {
        let errors = read(&format!("package.metadata.gpukernel = {table}")).err().unwrap_or_default();
        for error in errors {
            prop_assert!(error.location.is_some() && error.help.is_some(), "{error:?}");
        }
    }
}
