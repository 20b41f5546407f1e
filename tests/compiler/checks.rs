//! Builds and runs a test file, and holds the outcome against its directives.

use std::collections::BTreeMap;
use std::fs;

use gpukernel::Launch;
use gpukernel_model::Chip;
use regex::Regex;

use crate::compilation::{Compilation, chips};
use crate::directives::{File, Group};
use crate::launch::launch;

pub(crate) fn file(file: &File) {
    if file.types.is_empty() {
        return variant(file, &file.text, "f32");
    }
    // On the first line, so that no other moves.
    file.types.iter().for_each(|ty| variant(file, &format!("!T = {ty} {}", file.text), ty));
}

fn variant(file: &File, text: &str, ty: &str) {
    let mut has_run = file.runs.is_empty();
    for build in &file.builds {
        let context = format!("`{}` with {ty}", build.words);
        let emit = if build.texts("ir").chain(build.texts("no ir")).next().is_some() {
            "--emit=llvm-ir"
        } else {
            ""
        };
        let name = file.path.file_name().unwrap().to_str().unwrap();
        let compilation =
            Compilation::with(name, text, &format!("{} {emit}", build.words), |project, _| {
                for library in
                    fs::read_dir(file.path.parent().unwrap()).unwrap().map(Result::unwrap)
                {
                    if build.words.contains(&*library.file_name().to_string_lossy()) {
                        project.write(library.file_name(), fs::read(library.path()).unwrap());
                    }
                }
            });
        if build.must_fail() {
            compilation.fails();
            chips(&build.words)
                .into_iter()
                .for_each(|chip| check_build(file, build, &compilation, chip, &context));
            continue;
        }

        let compilation = compilation.succeeds();
        if build.texts("warns").next().is_none() {
            assert_eq!(compilation.rendered(None), "", "{context}");
        }
        chips(&build.words)
            .into_iter()
            .for_each(|chip| check_build(file, build, &compilation, chip, &context));
        if chips(&build.words).contains(&Chip::Cpu) {
            check_runs(&file.runs, &compilation, ty, &context);
            has_run = true;
        }
    }
    assert!(has_run, "no build is for the cpu");
}

fn check_build(file: &File, build: &Group, compilation: &Compilation, chip: Chip, context: &str) {
    let mut texts = BTreeMap::new();
    for check in &build.checks {
        let subject = check.name.trim_start_matches("no ");
        let text = texts.entry(subject).or_insert_with(|| match subject {
            "code" => compilation.each_image(chip, |image| compilation.code(image)),
            "ir" => compilation.each_image(chip, |image| compilation.llvm_ir(image)),
            "kernels" => compilation.each_image(chip, |image| {
                serde_json::to_string(&image.kernels).unwrap().replace('"', "")
            }),
            _ => compilation.rendered(Some(chip)),
        });
        if subject == "refuses" {
            let ops = file.refused(build);
            assert!(
                text.contains(&format!("`{}` cannot be compiled for {chip}", ops[0])),
                "{context}:\n{text}"
            );
            assert!(
                text.lines().any(|line| line.contains(" | ") && line.contains(ops[0])),
                "{context} shows no line:\n{text}"
            );
            ops.iter().for_each(|op| {
                assert!(
                    text.contains(&format!("`{op}`")),
                    "{context} does not refuse {op}:\n{text}"
                )
            });
        } else {
            let is_found = Regex::new(&check.text).unwrap().is_match(text);
            assert!(
                is_found == (subject == check.name),
                "{text}\n{context}, on {chip}: expected {}: {}",
                check.name,
                check.text
            );
        }
    }
}

fn check_runs(runs: &[Group], compilation: &Compilation, ty: &str, context: &str) {
    let modules = compilation.on_cpu();
    let subgroup_size = modules[0].1.cpu.as_ref().unwrap().subgroup_size;
    for run in runs {
        let context = format!("{context}, `{}`", run.words);
        let words: Vec<_> = run.words.split_whitespace().collect();
        let [grid, block] = [words[1], words[2]].map(|sizes| {
            let sizes = numbers(sizes);
            [0, 1, 2].map(|axis| sizes.get(axis).map_or(1, |&size| size as u32))
        });
        let given: BTreeMap<_, _> = words[3..]
            .iter()
            .map(|word| word.split_once('=').unwrap())
            .map(|(name, list)| (name, numbers(list)))
            .collect();
        let shared_bytes = given.get("shared-bytes").map_or(0, |bytes| bytes[0] as u32);
        let launched =
            launch(&modules, words[0], Launch::new(grid, block).shared_bytes(shared_bytes), &given);

        let checks = run
            .checks
            .iter()
            .filter(|check| check.subgroup_size.is_none_or(|size| size == subgroup_size));
        let texts =
            |name| checks.clone().filter(move |check| check.name == name).map(|check| &*check.text);
        assert!(
            texts("prints").chain(texts("gives")).chain(texts("stops")).next().is_some(),
            "{context} expects nothing"
        );
        match (launched.printed, texts("stops").next()) {
            (Ok(printed), None) => {
                let wrong = printed
                    .lines()
                    .zip(texts("prints"))
                    .filter(|(line, expected)| !reads_as(line, expected, ty));
                let wrong: Vec<_> = wrong
                    .map(|(line, expected)| format!("printed {line}\nand not {expected}\n"))
                    .collect();
                assert!(wrong.is_empty(), "{context}:\n{}", wrong.concat());
                assert_eq!(
                    printed.lines().count(),
                    texts("prints").count(),
                    "{context}:\n{printed}"
                );
            }
            (Err(error), Some(expected)) => assert!(
                Regex::new(expected).unwrap().is_match(&error.to_string()),
                "{context}: {error}"
            ),
            (outcome, expected) => panic!("{context}: {outcome:?}, and not {expected:?}"),
        }
        for (name, expected) in texts("gives").map(|text| text.split_once(' ').unwrap()) {
            let expected = numbers(expected);
            let found = &launched.buffers[name][..expected.len()];
            assert!(
                found.iter().zip(&expected).all(|(&a, &b)| is_close(a, b, ty)),
                "{context}: {name} is {found:?}"
            );
        }
    }
}

/// A list of numbers, in which `3*7` is three sevens.
fn numbers(list: &str) -> Vec<f64> {
    let runs = list.split([' ', ',']).map(|word| word.split_once('*').unwrap_or(("1", word)));
    runs.flat_map(|(count, number)| vec![number.parse().unwrap(); count.parse().unwrap()]).collect()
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
