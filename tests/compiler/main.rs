//! The compiler's tests: one for each file in `files`, and those that need a model in Rust.

mod checks;
mod compilation;
mod directives;
mod launch;
mod op_table;
mod random_kernels;
mod random_lanes;
mod random_waits;
mod runs;
mod sources;
mod subgroups;
mod tools;

use std::path::PathBuf;

use libtest_mimic::{Arguments, Trial};
use walkdir::WalkDir;

use crate::directives::File;
use support::cpu::launch as launch_and_listen;

/// A test that is written in Rust, with its name.
type Test = (&'static str, fn());

/// Lists functions as tests.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub(crate) const TESTS: &[crate::Test] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
use tests;

fn folder() -> PathBuf {
    support::repository().join("tests/compiler/files")
}

/// The test files. Those with `.lib.` in their names are libraries of the others.
fn files() -> Vec<File> {
    let entries = WalkDir::new(folder()).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|entry| {
        entry.file_type().is_file() && !entry.file_name().to_string_lossy().contains(".lib.")
    });
    files.map(|entry| File::read(entry.path())).collect()
}

fn trial(name: String, test: impl FnOnce() + Send + 'static) -> Trial {
    Trial::test(name, || {
        test();
        Ok(())
    })
}

fn main() {
    let written = [
        op_table::TESTS,
        random_kernels::TESTS,
        random_lanes::TESTS,
        random_waits::TESTS,
        sources::TESTS,
        subgroups::TESTS,
        tools::TESTS,
    ]
    .concat();
    let written = written
        .into_iter()
        .map(|(name, test)| trial(name.trim_start_matches("compiler::").to_owned(), test));
    let files = files().into_iter().map(|file| {
        let name = file.path.strip_prefix(folder()).unwrap().display().to_string();
        trial(name, move || checks::file(&file))
    });
    libtest_mimic::run(&Arguments::from_args(), written.chain(files).collect()).exit();
}
