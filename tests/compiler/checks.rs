//! Builds and runs a test file, and holds the outcome against its directives.

use std::collections::BTreeMap;
use std::fs;

use gpukernel_model::Chip;
use regex::Regex;

use crate::compilation::{Compilation, chips};
use crate::directives::{File, Group};
use crate::runs::{self, Build};

pub(crate) fn file(file: &File) {
    file.variants().iter().for_each(|(text, ty)| variant(file, text, ty));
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
            check_runs(file, &compilation, ty, &context);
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
        } else if matches!(subject, "code" | "ir") {
            let first = if subject == check.name { "CHECK" } else { "CHECK-NOT" };
            support::file_check(
                text,
                &format!("{first}: {}", check.text),
                &format!("{context}, on {chip}"),
            );
        } else {
            let is_found = Regex::new(&check.text).unwrap().is_match(text);
            assert!(
                is_found,
                "{text}\n{context}, on {chip}: expected {}: {}",
                check.name, check.text
            );
        }
    }
}

fn check_runs(file: &File, compilation: &Compilation, ty: &str, context: &str) {
    let modules = compilation.on_cpu();
    let entry = modules[0].1.cpu.as_ref().unwrap();
    let build = Build {
        ty,
        subgroup_size: entry.subgroup_size,
        checks_races: entry.race_granule.is_some(),
    };
    let modules: Vec<_> = modules.into_iter().map(|it| it.0).collect();
    file.runs.iter().for_each(|run| runs::check(file, run, &modules, &build, context));
}
