//! The places in a package where a new file could change what a source includes.
//!
//! clang lists only the headers that it found, so these come from the directives in the package's
//! own files. Naming a place too many costs at most a needless compile.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, io};

use gpukernel_model::Options;
use regex::Regex;

use super::files::{Files, plain};
use crate::Job;

static DIRECTIVE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?:#\s*|__has_)include(?:_next)?[ \t(]*(["<])([^">\n]+)[">]"#)
        .expect("the pattern is valid")
});

/// The paths from the package that have no file, and where clang may have looked for one while it
/// read `headers`.
pub(super) fn absent(
    headers: &[PathBuf],
    files: &Files,
    job: &Job,
) -> io::Result<BTreeSet<PathBuf>> {
    let named = named_folders(job.target.options());
    let own: Vec<_> = headers.iter().map(PathBuf::as_path).filter(|it| it.is_relative()).collect();
    let texts = own.iter().map(|&header| (header, job.root.join(header)));
    let is_file = |path: &Path| job.root.join(path).is_file();

    // A macro can spell a header too, which then shows only in where it was found.
    let found = own.iter().flat_map(|it| named.iter().filter_map(|at| it.strip_prefix(at).ok()));
    let found: Vec<_> = found.collect();
    let mut places = BTreeSet::new();
    let mut spellings: BTreeSet<_> = found.iter().map(|&it| it.to_owned()).collect();
    for (file, text) in texts.chain([(files.source(), files.contents())]) {
        places.extend(found.iter().map(|spelling| file.with_file_name("").join(spelling)));
        for directive in DIRECTIVE.captures_iter(&String::from_utf8_lossy(&fs::read(text)?)) {
            let beside = (&directive[1] == "\"").then(|| file.with_file_name(&directive[2]));
            if !beside.as_deref().is_some_and(is_file) {
                places.extend(beside);
                spellings.insert(directive[2].into());
            }
        }
    }
    places.extend(named.iter().flat_map(|folder| spellings.iter().map(|it| folder.join(it))));
    places.retain(|path| path.is_relative() && !is_file(path));
    Ok(places)
}

/// The folders that the settings have clang search.
fn named_folders(options: &Options) -> Vec<&Path> {
    let arguments = &options.clang_args;
    let of_arguments = arguments.iter().enumerate().filter_map(|(at, argument)| {
        let mut flags = ["-I", "-iquote", "-isystem", "-idirafter"].into_iter();
        match flags.find_map(|flag| argument.strip_prefix(flag))? {
            "" => arguments.get(at + 1).map(String::as_str),
            folder => Some(folder),
        }
    });
    options.include_dirs.iter().map(String::as_str).chain(of_arguments).map(plain).collect()
}
