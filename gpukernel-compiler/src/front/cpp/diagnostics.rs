//! Reads what clang prints, and says what a target lacks.

use std::sync::LazyLock;

use gpukernel_model::{Diagnostic, Location};
use regex::Regex;

use super::files::{Files, plain};
use crate::front::Request;
use crate::unsupported::unsupported;
use crate::{Language, Missing};

/// The most notes that a diagnostic keeps. A call can have dozens of candidates.
const MOST_NOTES: usize = 4;

/// How errors start that can mean an overload, a member or an instruction beyond the common core.
#[rustfmt::skip]
const SIGNS_OF_A_LACK: [&str; 7] = [
    "no matching", "no viable", "no member named", "no type named", "invalid operands",
    "invalid input constraint", "invalid output constraint",
];

/// One line of clang's.
struct Line {
    location: Option<Location>,
    message: String,
}

/// The diagnostics in what clang `said`. No place in our own headers is among them.
pub(super) fn read(said: &str, files: &Files) -> Vec<Diagnostic> {
    static LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"(?m)^(?:(.+?):([0-9]+):([0-9]+): |[^\s:]+: )?(?:fatal )?(error|warning|note): (.*)$",
        )
        .expect("the pattern is valid")
    });
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\B'([^']+)'\B").expect("the pattern is valid"));

    let mut groups: Vec<(Diagnostic, Vec<Line>)> = Vec::new();
    for found in LINE.captures_iter(said) {
        let file = found.get(1).map(|file| plain(file.as_str()));
        let file = file
            .filter(|file| !files.is_temporary(file) && !file.to_string_lossy().starts_with('<'));
        let location = file.map(|file| Location {
            file: (file != files.source()).then(|| file.to_string_lossy().into_owned()),
            line: found[2].parse().unwrap_or(0),
            column: found[3].parse().unwrap_or(0),
        });
        let message = QUOTED.replace_all(&found[5], "`$1`").into_owned();
        match (&found[4], groups.last_mut()) {
            ("note", Some((_, notes))) => notes.push(Line { location, message }),
            ("note", None) => {}
            ("warning", _) => groups.push((Diagnostic::warning(message).at(location), Vec::new())),
            _ if message.starts_with("too many errors") => {}
            _ => groups.push((Diagnostic::error(message).at(location), Vec::new())),
        }
    }
    groups.into_iter().map(|(diagnostic, notes)| annotated(diagnostic, notes)).collect()
}

fn annotated(mut diagnostic: Diagnostic, notes: Vec<Line>) -> Diagnostic {
    if diagnostic.message.starts_with("unknown argument")
        || diagnostic.message.starts_with("unsupported option")
    {
        return diagnostic.help("`clang-args` go to clang, which does not have nvcc's options");
    }
    if diagnostic.message.starts_with("`curand_mtgp32_kernel.h` file not found") {
        return diagnostic.help("clang needs cuRAND's headers: add them to this toolkit, or run `cargo gpukernel sdk install cuda`");
    }
    let is_useful =
        |note: &Line| note.location.is_some() || !note.message.starts_with("expanded from");
    for Line { location, message } in notes.into_iter().filter(is_useful).take(MOST_NOTES) {
        diagnostic = match location {
            // What fails inside our headers is the fault of the line that led there.
            Some(location) if diagnostic.location.is_none() => diagnostic.at(location),
            Some(location) => diagnostic.label(location, message),
            None => diagnostic.note(message),
        };
    }
    diagnostic
}

/// Adds to the `errors` for what the common core may lack. `hip` tells of HIP's headers, where
/// those would help.
pub(super) fn beyond_core(
    errors: Vec<Diagnostic>,
    request: &Request<'_>,
    hip: Option<&Missing>,
) -> Vec<Diagnostic> {
    static LACKING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^(?:(?:use of undeclared identifier|unknown type name|no template named|macro) `(\w+)`|`([^`]+)` file not found)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    let (source, chip) = (request.source, request.job.target.chip());
    let language = if source.language == Language::Hip { "HIP" } else { "CUDA" };
    let explain = |mut error: Diagnostic| {
        let lacking = LACKING.captures(&error.message).and_then(|it| it.get(1).or(it.get(2)));
        let name = lacking.map(|name| name.as_str().to_owned());
        let is_like_a_lack = SIGNS_OF_A_LACK.iter().any(|sign| error.message.starts_with(sign));
        error.notes.push(match &name {
            Some(name) => format!(
                "`{name}` is not in the common core, which is all of {language} that {chip} has"
            ),
            // A label is for a candidate of the source's own.
            None if is_like_a_lack && error.labels.is_empty() => {
                format!("{chip} has only the common core of {language}")
            }
            None => return error,
        });
        let remedy = match hip {
            Some(missing) => Some(missing.help.clone()),
            None => unsupported(name.as_deref().unwrap_or_default(), &source.stem(), chip).help,
        };
        // It may as well be a slip of the pen.
        error.help = remedy.map(|remedy| format!("if it is {language}'s, then {remedy}"));
        error
    };
    errors.into_iter().map(explain).collect()
}
