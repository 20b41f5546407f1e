//! Reads what clang prints, and says what a target lacks.

use std::sync::LazyLock;

use gpukernel_model::{Chip, Diagnostic, Location, Obstacle};
use regex::Regex;

use super::Platform;
use super::run::{Run, plain};
use crate::Tool;

/// The most notes that a diagnostic keeps. A call can have dozens of candidates.
const MOST_NOTES: usize = 4;

/// How errors start that can mean an overload, a member or an instruction beyond the common core.
#[rustfmt::skip]
const SIGNS_OF_A_LACK: [&str; 7] = [
    "no matching", "no viable", "no member named", "no type named", "invalid operands",
    "invalid input constraint", "invalid output constraint",
];

/// How the names of the vendors' functions, types and headers mostly start.
const VENDORS_NAMES: [&str; 9] =
    ["__", "cuda", "hip", "roc", "nv", "cub/", "thrust", "cooperative_groups", "mma.h"];

/// What nvcc accepts and [`dialect`](super::dialect) may not mend: a part of the error, and the edit
/// that both compilers take.
const EDITS: [(&str, &str); 11] = [
    ("missing `typename`", "write `typename` before the name"),
    ("missing `template` keyword", "write `template` before the member's name"),
    ("invalid % escape", "write `%%` before a register's name"),
    ("operator `=` is ambiguous", "name the type on the right, as in `x = half2{}`"),
    (
        "not supported for __shared__",
        "declare `__shared__ alignas(T) char bytes[sizeof(T)]`, and cast that to `T *`",
    ),
    (
        "kernel launch from __device__",
        "launch it from the host: a kernel cannot launch another here",
    ),
    (
        "that is neither visible in the template definition",
        "declare the function above the template that calls it",
    ),
    (
        "explicit qualification required to use member",
        "write `this->` before the member of the base",
    ),
    (
        "reference to __host__ variable",
        "make it `__device__` or `constexpr`; in place of `__managed__`, use `cudaMallocManaged`",
    ),
    ("loop to follow `#pragma unroll`", "remove the pragma"),
    ("cannot overload", "declare the function with the same `__host__` and `__device__` each time"),
];

/// One line of clang's.
struct Line {
    location: Option<Location>,
    message: String,
}

/// The diagnostics in what clang `said`. No place in our own headers is among them.
pub(super) fn read(said: &str, run: &Run) -> Vec<Diagnostic> {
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
        let file =
            file.filter(|file| !run.is_temporary(file) && !file.to_string_lossy().starts_with('<'));
        let location = file.map(|file| Location {
            file: (file != run.source()).then(|| file.to_string_lossy().into_owned()),
            line: found[2].parse().unwrap_or(0),
            column: found[3].parse().unwrap_or(0),
        });
        let message = QUOTED.replace_all(&found[5], "`$1`").into_owned();
        match (&found[4], groups.last_mut()) {
            ("note", Some((_, notes))) => notes.push(Line { location, message }),
            ("note", None) => {}
            ("warning", _) => groups.push((Diagnostic::warning(message).at(location), Vec::new())),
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
        return diagnostic
            .note("clang needs cuRAND's headers")
            .because(Obstacle::UnfitTool(Tool::CudaHeaders));
    }
    if let Some(&(_, edit)) = EDITS.iter().find(|it| diagnostic.message.contains(it.0)) {
        diagnostic = diagnostic.help(edit);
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

/// Tells the source's own mistakes among `errors` from what the common core lacks. `verdict` is the
/// errors that it has with the headers of its `native` platform, if those are installed. Without
/// them, only a name that looks like a vendor's is taken for one.
pub(super) fn beyond_core(
    errors: Vec<Diagnostic>,
    verdict: Option<Vec<Diagnostic>>,
    native: Platform,
    chip: Chip,
) -> Vec<Diagnostic> {
    static LACKING: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"^(?:(?:use of undeclared identifier|unknown type name|no template named|macro) `(\w+)`|`([^`]+)` file not found)";
        Regex::new(pattern).expect("the pattern is valid")
    });
    static ASKS_FOR_A_CHIP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)\bsm_?[5-8][0-9]\b|compute capability").expect("the pattern is valid")
    });
    static MEMBER: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^no (?:member|type) named `\w+` in `(\w+::)").expect("the pattern is valid")
    });
    let language = if native == Platform::Hip { "HIP" } else { "CUDA" };
    // On these, the headers that are missing are all that is.
    let obstacle = match (native, chip) {
        (Platform::Hip, Chip::Amd(_)) => Obstacle::MissingTool(Tool::HipHeaders),
        (_, Chip::Nvidia(_) | Chip::Amd(_) | Chip::Cpu) => Obstacle::Chip,
    };
    let explain = |error: Diagnostic| {
        let lacking = LACKING.captures(&error.message).and_then(|it| it.get(1).or(it.get(2)));
        let name = lacking.map(|name| name.as_str().to_owned());
        // A label is for a candidate of the source's own.
        let is_like_a_lack = error.labels.is_empty()
            && SIGNS_OF_A_LACK.iter().any(|sign| error.message.starts_with(sign));
        let looks_vendors =
            |name: &String| VENDORS_NAMES.iter().any(|it| name.to_lowercase().starts_with(it));
        // The common core adds no member to a type of the source's own.
        let is_hidden = verdict.is_some()
            && MEMBER.captures(&error.message).is_some_and(|it| !looks_vendors(&it[1].to_owned()));
        let mistake = verdict.iter().flatten().find(|it| it.location == error.location);
        match (mistake, &name) {
            // In the vendor's words it is the same for every chip, and so is shown once.
            (Some(mistake), _) => mistake.clone(),
            (None, None) if native == Platform::Cuda && (is_hidden || ASKS_FOR_A_CHIP.is_match(&error.message)) => {
                error.note(format!("for {chip}, only `cuda-arch` takes the branches of a recent `__CUDA_ARCH__`")).unless("cuda-arch", "sm_80")
            }
            (None, None) if !is_like_a_lack => error,
            _ if verdict.is_none() && !name.as_ref().is_some_and(looks_vendors) => error.note(format!(
                "if this is right in {language}, it needs {language}'s headers and a chip that they are for"
            )),
            (None, Some(name)) => error
                .note(format!("`{name}` is not in the common core, which is all of {language} that {chip} has"))
                .help("check its spelling")
                .because(obstacle.clone()),
            (None, None) => error
                .note(format!("{chip} has only the common core of {language}"))
                .because(obstacle.clone()),
        }
    };
    errors.into_iter().map(explain).collect()
}
