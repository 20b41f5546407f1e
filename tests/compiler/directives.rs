//! Reads what a test file expects, from comments of the form `// NAME: TEXT`.
//!
//! | Directive | Means |
//! |---|---|
//! | `types: f16 f32` | test the file once for each, as the alias `!T` |
//! | `build: sm_80 cpu ftz=true` | compile for these chips, with these settings; without any, for [`DEFAULT_BUILDS`] |
//! | `also build: …` | the same, besides the default builds |
//!
//! These are about the build above them, on each of its chips. A build succeeds unless they say so.
//!
//! | Directive | Means |
//! |---|---|
//! | `code: PATTERN`, `no code: PATTERN` | FileCheck's pattern, in the PTX or a hsaco's disassembly and metadata |
//! | `ir: PATTERN`, `no ir: PATTERN` | the same in the optimised LLVM IR |
//! | `CHECK: …`, `CHECK-NEXT: …`, `CHECK-NOT: …` | any directive of FileCheck's, going on from the `code` or `ir` above |
//! | `kernels: REGEX` | in the manifest's list of kernels, as JSON without quotes |
//! | `warns: REGEX`, `fails: REGEX` | in a rendered diagnostic, which shows its line of source |
//! | `refuses: PREFIX…` | errors name the chip, and each of the file's ops that starts so |
//!
//! These are about each build for `cpu`, and the `run` above them. With `on 32` or `on 64` after
//! the name, they are about that subgroup size alone, and with `checked` or `unchecked` about builds
//! with or without `race-checks`.
//!
//! | Directive | Means |
//! |---|---|
//! | `run: KERNEL GRID BLOCK n=3 x=1,2,3` | launch; a buffer that is not given holds 0, 1, 2, …, and one may be `null` or `freed` |
//! | `prints: TEXT` | the next line of output; numbers may differ by the precision of `!T` |
//! | `gives: x 1 2 30*0` | how a buffer starts afterwards; each buffer that the run changes needs one |
//! | `stops: REGEX` | the launch fails so; `@name` is `:` and the line that ends in `// @name` |

use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

/// The second has the other subgroup size on AMD, the other index width, nothing folded away,
/// and races checked.
pub(crate) const DEFAULT_BUILDS: [&str; 2] =
    ["sm_80 gfx942 cpu", "sm_75 gfx1100 cpu index-bits=32 opt-level=0 race-checks=true"];

pub(crate) struct File {
    pub(crate) path: PathBuf,
    pub(crate) text: String,
    pub(crate) types: Vec<String>,
    pub(crate) builds: Vec<Group>,
    pub(crate) runs: Vec<Group>,
}

/// A `build` or a `run`, with what is expected of it.
pub(crate) struct Group {
    pub(crate) words: String,
    pub(crate) checks: Vec<Check>,
}

pub(crate) struct Check {
    pub(crate) name: String,
    pub(crate) text: String,
    pub(crate) subgroup_size: Option<u32>,
    pub(crate) if_races: Option<bool>,
}

impl Group {
    fn new(words: &str) -> Self {
        Self { words: words.to_owned(), checks: Vec::new() }
    }

    pub(crate) fn texts<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a str> {
        self.checks.iter().filter(move |check| check.name == name).map(|check| &*check.text)
    }

    pub(crate) fn must_fail(&self) -> bool {
        self.texts("fails").chain(self.texts("refuses")).next().is_some()
    }
}

impl File {
    pub(crate) fn read(path: &Path) -> Self {
        Self::new(path, fs::read_to_string(path).unwrap())
    }

    pub(crate) fn new(path: &Path, text: String) -> Self {
        let directive = Regex::new(
            r"(?m)(?://|;) +(CHECK[-A-Z0-9]*|[a-z]+(?: [a-z]+)??)(?: on (32|64)| (checked|unchecked))?: (.*)$",
        )
        .unwrap();
        let (mut types, mut builds, mut runs) =
            (Vec::new(), Vec::<Group>::new(), Vec::<Group>::new());
        let mut has_defaults = true;
        for found in directive.captures_iter(&text) {
            let (name, rest) = (&found[1], found[4].trim());
            let subgroup_size = found.get(2).map(|size| size.as_str().parse().unwrap());
            let if_races = found.get(3).map(|it| it.as_str() == "checked");
            let check =
                Check { name: name.to_owned(), text: rest.to_owned(), subgroup_size, if_races };
            match name {
                "types" => types = rest.split_whitespace().map(str::to_owned).collect(),
                "build" | "also build" => {
                    has_defaults &= name != "build";
                    builds.push(Group::new(rest));
                }
                "run" => runs.push(Group::new(rest)),
                "prints" | "gives" | "stops" => {
                    runs.last_mut().expect("a `run` comes first").checks.push(check)
                }
                "code" | "no code" | "ir" | "no ir" | "kernels" | "warns" | "fails" | "refuses" => {
                    builds.last_mut().expect("a `build` comes first").checks.push(check);
                }
                _ if name.starts_with("CHECK") => {
                    let above = builds.last_mut().and_then(|build| build.checks.last_mut());
                    above.expect("a `code` or `ir` comes first").text +=
                        &format!("\n{name}: {rest}");
                }
                _ => panic!("{}: `{name}` is no directive", path.display()),
            }
        }
        if has_defaults {
            builds.splice(..0, DEFAULT_BUILDS.map(Group::new));
        }
        Self { path: path.to_owned(), text, types, builds, runs }
    }

    /// The text for each type, with that type.
    pub(crate) fn variants(&self) -> Vec<(String, &str)> {
        if self.types.is_empty() {
            return vec![(self.text.clone(), "f32")];
        }
        // On the first line, so that no other moves.
        self.types.iter().map(|ty| (format!("!T = {ty} {}", self.text), &**ty)).collect()
    }

    /// What looks like the name of an op, outside comments.
    pub(crate) fn ops(&self) -> Vec<&str> {
        let name = Regex::new(r#"//.*|\s([a-z]+\.[a-z_0-9.]+)"#).unwrap();
        name.captures_iter(&self.text).filter_map(|found| Some(found.get(1)?.as_str())).collect()
    }

    /// The ops that a build is to refuse.
    pub(crate) fn refused(&self, build: &Group) -> Vec<&str> {
        let prefixes: Vec<_> = build.texts("refuses").flat_map(str::split_whitespace).collect();
        let mut ops = self.ops();
        ops.retain(|op| prefixes.iter().any(|prefix| op.starts_with(prefix)));
        ops
    }
}
