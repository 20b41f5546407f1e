//! Launches what a `run` directive says, and holds the outcome against the directives below it.
//!
//! The device test suite includes this file, with `directives.rs` and `launch.rs`.

use std::collections::BTreeMap;

use gpukernel::{DeviceKind, Launch, LoadedModule};
use regex::{Captures, Regex};

use crate::directives::{File, Group};
use crate::launch::{launch, numbers};

/// How a file's modules were built.
pub(crate) struct Build<'a> {
    pub(crate) ty: &'a str,
    pub(crate) subgroup_size: u32,
    pub(crate) checks_races: bool,
}

pub(crate) fn check(
    file: &File,
    run: &Group,
    modules: &[LoadedModule],
    build: &Build,
    context: &str,
) {
    let (&Build { ty, subgroup_size, checks_races }, text) = (build, &file.text);
    let context = format!("{context}, `{}`", run.words);
    let words: Vec<_> = run.words.split_whitespace().collect();
    let [grid, block] = [words[1], words[2]].map(|sizes| {
        let sizes = numbers(sizes);
        [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32))
    });
    let given: BTreeMap<_, _> =
        words[3..].iter().map(|word| word.split_once('=').unwrap()).collect();
    let shared_bytes = given.get("shared-bytes").map_or(0, |bytes| bytes.parse().unwrap());
    let launched =
        launch(modules, words[0], Launch::new(grid, block).shared_bytes(shared_bytes), &given);

    let checks = run
        .checks
        .iter()
        .filter(|check| check.subgroup_size.is_none_or(|size| size == subgroup_size));
    let checks = checks.filter(|check| check.if_races.is_none_or(|it| it == checks_races));
    let texts =
        |name| checks.clone().filter(move |check| check.name == name).map(|check| &*check.text);
    assert!(
        texts("prints").chain(texts("gives")).chain(texts("stops")).next().is_some(),
        "{context} expects nothing"
    );
    match (launched.printed, texts("stops").next()) {
        (Ok(printed), None) => {
            let mut lines: Vec<_> = printed.lines().collect();
            if modules[0].device().kind() != DeviceKind::Cpu {
                // A GPU's threads print in any order.
                for (at, expected) in texts("prints").enumerate().take(lines.len()) {
                    let found = lines[at..].iter().position(|it| reads_as(it, expected, ty));
                    lines.swap(at, at + found.unwrap_or(0));
                }
            }
            let wrong = lines
                .into_iter()
                .zip(texts("prints"))
                .filter(|(line, expected)| !reads_as(line, expected, ty));
            let wrong: Vec<_> = wrong
                .map(|(line, expected)| format!("printed {line}\nand not {expected}\n"))
                .collect();
            assert!(wrong.is_empty(), "{context}:\n{}", wrong.concat());
            assert_eq!(printed.lines().count(), texts("prints").count(), "{context}:\n{printed}");
        }
        (Err(error), Some(expected)) => assert!(
            Regex::new(&with_lines(expected, text)).unwrap().is_match(&error.to_string()),
            "{context}: {error}"
        ),
        (outcome, expected) => panic!("{context}: {outcome:?}, and not {expected:?}"),
    }
    let checked: Vec<_> = texts("gives").filter_map(|text| text.split(' ').next()).collect();
    let unchecked = launched.changed.iter().find(|name| !checked.contains(&name.as_str()));
    assert!(
        unchecked.is_none() || texts("stops").count() > 0,
        "{context} leaves {unchecked:?} unchecked"
    );
    for (name, expected) in texts("gives").map(|text| text.split_once(' ').unwrap()) {
        let expected = numbers(expected);
        let found = &launched.buffers[name][..expected.len()];
        assert!(
            found.iter().zip(&expected).all(|(&a, &b)| is_close(a, b, ty)),
            "{context}: {name} is {found:?}"
        );
    }
}

/// Replaces each `@name` by `:` and the number of the line that ends in it.
fn with_lines(pattern: &str, text: &str) -> String {
    let line = |found: &Captures<'_>| {
        let index = text.lines().position(|line| line.ends_with(&format!("// {}", &found[0])));
        format!(":{}\\b", index.expect("a line has this mark") + 1)
    };
    Regex::new(r"@\w+").unwrap().replace_all(pattern, line).into_owned()
}

fn reads_as(line: &str, expected: &str, ty: &str) -> bool {
    let words = |text: &str| text.split([' ', ',']).map(str::to_owned).collect::<Vec<_>>();
    let (found, expected) = (words(line), words(expected));
    found.len() == expected.len()
        && found.iter().zip(&expected).all(|(a, b)| {
            a == b || a.parse().ok().zip(b.parse().ok()).is_some_and(|(a, b)| is_close(a, b, ty))
        })
}

/// Whole numbers must be equal, down to the sign of a zero. Others may be a few roundings apart.
fn is_close(found: f64, expected: f64, ty: &str) -> bool {
    let precision = match ty {
        "bf16" => 3e-2,
        "f16" => 4e-3,
        _ => 1e-5,
    };
    found.to_bits() == expected.to_bits()
        || (found.is_nan() && expected.is_nan())
        || (expected.fract() != 0.0 && (found - expected).abs() <= precision * expected.abs())
}
