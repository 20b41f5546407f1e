//! What reading a manifest accepts and refuses.

use std::path::{Component, Path};

use super::*;

fn with_path(path: &str) -> String {
    let bindings = Bindings { module: "m".into(), path: path.into(), sha256: String::new() };
    Manifest { format: FORMAT, bindings: vec![bindings], ..Manifest::default() }.to_json()
}

#[track_caller]
fn check(json: &str, expected: &str) {
    let error = Manifest::from_json(json.as_bytes()).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

#[test]
fn paths_stay_in_the_set() {
    assert!(Manifest::from_json(with_path("blas/sm_80.ptx").as_bytes()).is_ok());
    for path in ["../x", "a/../../x", "/etc/x", "C:/x", r"..\x", "a//b", "", "a/.. /b"] {
        check(&with_path(path), "leaves its folder");
    }
}

#[test]
fn a_newer_format_is_named_whatever_else_it_holds() {
    check(r#"{"format": 99, "compiler": "9.0.0", "modules": 7}"#, "9.0.0 wrote it in the newer");
}

#[test]
fn damage_is_told_from_a_later_release() {
    check(r#"{"format": 1"#, "it is damaged");
    check(r#"{"format": 1, "compiler": "9.0.0"}"#, "cannot read what 9.0.0 wrote");
}

/// As the first release wrote it. Published crates hold such files, so this one never changes.
const FIRST_RELEASE: &str = include_str!("first_release.json");

#[test]
fn the_first_releases_manifest_is_still_read() {
    let mut manifest = Manifest::from_json(FIRST_RELEASE.as_bytes()).unwrap();
    assert_eq!(Manifest::from_json(manifest.to_json().as_bytes()).unwrap(), manifest);
    let wanted = Wanted { hosts: vec!["x86_64-unknown-linux-gnu".into()], ..Wanted::default() };
    assert_eq!(manifest.narrow(&wanted), []);
    let chips: Vec<_> = manifest.modules[0].images.iter().map(|it| it.chip.to_string()).collect();
    assert_eq!(chips, ["sm_80", "gfx942", "cpu"]);
}

#[test]
fn any_edit_is_refused_or_gives_a_manifest_that_keeps_to_its_folder() {
    const PARTS: [&str; 10] = ["", "../", "/", "\\\\", ":", ".", "9", "-", "\"", "é"];
    let mut random = fastrand::Rng::with_seed(22);
    let values: Vec<_> = FIRST_RELEASE.match_indices("\": ").map(|(at, _)| at + 3).collect();
    let mut accepted = 0;
    for _ in 0..1000 {
        let mut json = FIRST_RELEASE.to_owned();
        let at = random.choice(&values).unwrap() + random.usize(..3);
        json.replace_range(at..at + random.usize(..2), random.choice(PARTS).unwrap());
        let Ok(mut manifest) = Manifest::from_json(json.as_bytes()) else { continue };
        assert_eq!(Manifest::from_json(manifest.to_json().as_bytes()).unwrap(), manifest);
        manifest.narrow(&Wanted::default());
        for (path, _) in manifest.files() {
            let is_plain = |part| matches!(part, Component::Normal(_));
            assert!(Path::new(path).components().all(is_plain), "{path}");
        }
        accepted += 1;
    }
    assert!((50..950).contains(&accepted), "only one side was tried: {accepted}");
}
