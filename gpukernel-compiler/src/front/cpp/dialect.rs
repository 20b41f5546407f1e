//! Builds what nvcc accepts and clang does not.
//!
//! Where clang's error has one sure remedy, a copy of the file gets that, and clang runs again. No edit
//! adds a line. A source that clang accepts is never touched.

mod remedies;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use self::remedies::{REMEDIES, Remedy, skip_kernel};
use super::run::{Run, plain};
use super::{Needs, headers};

/// One error can hide another. No real source has needed more than three rounds.
const MOST_ROUNDS: u32 = 8;

/// What has been done so far to make a source build.
pub(super) struct Repairs {
    pub(super) needs: Needs,
    /// The most that it can be given.
    offered: Needs,
    /// The new text of each file, by clang's name for it.
    pub(super) texts: BTreeMap<PathBuf, Vec<u8>>,
    /// Whether host functions may call device ones. nvcc checks that on the host side alone, so a macro
    /// may have them do so under `__CUDA_ARCH__`.
    pub(super) excuses_host: bool,
    is_for_host: bool,
    rounds: u32,
}

/// How errors start that one of nvcc's implicit headers may end.
const UNDECLARED: [&str; 7] = [
    "use of undeclared identifier",
    "unknown type name",
    "no template named",
    "no member named",
    "no type named",
    "no matching function",
    "reference to __device__ function",
];

/// The errors for what clang has only when it compiles for NVIDIA.
static NVIDIAS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = "^invalid (in|out)put constraint|(undeclared identifier|__host__ function) '__(nvvm|[bdhi]?mma)_";
    Regex::new(pattern).expect("the pattern is valid")
});

impl Repairs {
    /// The two sides of a source with host code must start alike.
    pub(super) fn new(offered: Needs, has_host_code: bool, is_for_host: bool) -> Self {
        Self {
            needs: Needs { implicit: has_host_code, ..Needs::default() },
            offered,
            texts: BTreeMap::new(),
            excuses_host: false,
            is_for_host,
            rounds: 0,
        }
    }

    /// Adds the remedies for what clang `said`, and gives whether another run is worth it.
    pub(super) fn extend<'a>(&mut self, said: &'a str, run: &Run, root: &Path) -> bool {
        let errors = errors(said);
        let (had, offered) = (self.needs, self.offered);
        let any = |is_sign: &dyn Fn(&str) -> bool| errors.iter().any(|it| is_sign(it.message));
        let libraries = offered.libraries && headers::misses_library(said);
        self.needs = Needs {
            implicit: had.implicit
                || libraries
                || any(&|it| UNDECLARED.iter().any(|start| it.starts_with(start))),
            libraries: had.libraries || libraries,
            nvptx: had.nvptx || (offered.nvptx && (libraries || any(&|it| NVIDIAS.is_match(it)))),
        };
        let includes = self.needs != had;

        let (mut read, mut edits) = (BTreeMap::new(), BTreeMap::<_, BTreeSet<_>>::new());
        let mut attempt = |remedy: Remedy, &(path, line, column): &Place<'a>| {
            let text = read
                .entry(path)
                .or_insert_with(|| self.texts.get(path).cloned().or_else(|| run.text(path, root)));
            Some((path, remedy(text.as_ref()?, offset(text.as_ref()?, line, column)?)?))
        };
        for Error { message, places, causes } in &errors {
            let found = match REMEDIES.iter().find(|it| message.contains(it.0)) {
                // The innermost macro has the text.
                Some(&(_, remedy)) => places.iter().rev().find_map(|it| attempt(remedy, it)),
                None if self.is_for_host => {
                    places.iter().chain(causes).find_map(|it| attempt(skip_kernel, it))
                }
                None => None,
            };
            if let Some((path, its)) = found {
                edits
                    .entry(path)
                    .or_default()
                    .extend(its.into_iter().map(|(range, new)| (range.start, range.end, new)));
            }
        }
        let has_edits = !edits.is_empty();
        for (path, edits) in edits {
            let mut text = read.remove(path).flatten().unwrap_or_default();
            let mut untouched = text.len();
            for (start, end, new) in edits.into_iter().rev() {
                if end <= untouched {
                    text.splice(start..end, new.into_bytes());
                    untouched = start;
                }
            }
            self.texts.insert(path.to_owned(), text);
        }
        self.rounds += 1;
        // It comes last, since a launch in a statement that it excuses instantiates no kernel.
        let excuses = !(includes || has_edits || self.is_for_host || self.excuses_host)
            && said.contains("__device__ function from __host__ function");
        self.excuses_host |= excuses;
        (includes || has_edits || excuses) && self.rounds <= MOST_ROUNDS
    }
}

/// A file, a line and a column.
type Place<'a> = (&'a Path, usize, usize);

struct Error<'a> {
    message: &'a str,
    /// Its own, and then that in each macro that it comes from.
    places: Vec<Place<'a>>,
    /// Those of its other notes, among them the uses that instantiate its template.
    causes: Vec<Place<'a>>,
}

fn errors(said: &str) -> Vec<Error<'_>> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m)^(.+?):([0-9]+):([0-9]+): (error|warning|note): (.*)$")
            .expect("the pattern is valid")
    });
    let (mut errors, mut is_open) = (Vec::<Error<'_>>::new(), false);
    for (_, [file, line, column, kind, message]) in LINE.captures_iter(said).map(|it| it.extract())
    {
        let place = (plain(file), line.parse().unwrap_or(0), column.parse().unwrap_or(0));
        is_open = kind == "error" || is_open && message.starts_with("expanded from macro");
        match errors.last_mut() {
            // What keeps a template from being called is said in a note.
            _ if kind == "error" || message.starts_with("candidate template ignored") => {
                errors.push(Error { message, places: vec![place], causes: Vec::new() });
            }
            Some(error) if is_open => error.places.push(place),
            Some(error) if kind == "note" => error.causes.push(place),
            _ => {}
        }
    }
    errors
}

fn offset(text: &[u8], line: usize, column: usize) -> Option<usize> {
    let before = text.split_inclusive(|&it| it == b'\n').take(line.checked_sub(1)?);
    Some(before.map(<[u8]>::len).sum::<usize>() + column.checked_sub(1)?)
        .filter(|&it| it < text.len())
}
