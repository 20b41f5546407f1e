//! The edits that make clang read a text as nvcc does.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

/// A range of a text, and what takes its place.
pub(super) type Edit = (Range<usize>, String);

/// Gives the edits for an error at an offset of a text, unless that is not the place.
pub(super) type Remedy = fn(text: &[u8], at: usize) -> Option<Vec<Edit>>;

/// Each with a part of its error's message.
pub(super) const REMEDIES: [(&str, Remedy); 10] = [
    ("missing 'typename'", name_a_type),
    ("did you forget 'typename'?", name_a_type),
    ("use 'template' keyword", name_a_template),
    ("missing 'template' keyword", name_a_template),
    ("overloaded function could not be resolved; did you mean to call it?", name_templates),
    ("invalid % escape in inline assembly", double_percent_signs),
    ("overloaded operator '=' is ambiguous", clear_by_type),
    ("initialization is not supported for __shared__", skip_constructor),
    ("invalid value '0'; must be positive", unroll_once),
    ("loop to follow '#pragma unroll'", drop_unrolling),
];

macro_rules! pattern {
    ($text:literal) => {{
        static PATTERN: LazyLock<Regex> =
            LazyLock::new(|| Regex::new($text).expect("the pattern is valid"));
        &*PATTERN
    }};
}

fn insert(at: usize, text: &str) -> Edit {
    (at..at, text.to_owned())
}

/// `width<T::Element>()`
fn name_a_type(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    pattern!(r"^(?:::)?\w+\s*(?:::|<|\()")
        .is_match(&text[at..])
        .then(|| vec![insert(at, "typename ")])
}

/// `tile.load<4>()`
fn name_a_template(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let is_member = pattern!(r"(?:\.|->|::)\s*$").is_match(&text[at.saturating_sub(80)..at]);
    (is_member && pattern!(r"^\w+\s*<").is_match(&text[at..]))
        .then(|| vec![insert(at, "template ")])
        .or_else(|| name_templates(text, at))
}

/// `Cast<A, B>::all<4>(x)`, which clang takes for comparisons and blames at its start.
fn name_templates(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let (mut edits, mut depth) = (Vec::new(), 0_u32);
    for token in pattern!(r"(?:\.|->|::)\s*(\w+)\s*<|->|[<>(;]").captures_iter(&text[at..]) {
        match (token.get(1), &token[0]) {
            (Some(name), _) if depth == 0 => edits.push(insert(at + name.start(), "template ")),
            (_, b"(") if depth == 0 => return Some(edits).filter(|it| !it.is_empty()),
            (_, b">") => depth = depth.checked_sub(1)?,
            (_, b";") => break,
            _ => {}
        }
        depth += u32::from(token[0].ends_with(b"<"));
    }
    None
}

/// `asm("mov.u32 %0, %smid;")`. clang stops at the first, so this takes the rest of the line too.
fn double_percent_signs(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let start = text[..at]
        .iter()
        .rposition(|it| !it.is_ascii_alphabetic())
        .filter(|&it| text[it] == b'%')?;
    let literal = pattern!(r#"^(?:[^"\\\n]|\\.)*"#).find(&text[start..])?.as_bytes();
    // One letter before a digit is a modifier of an operand.
    let signs = pattern!(r"%%|%[A-Za-z_](?:[^0-9%]|$)")
        .find_iter(literal)
        .filter(|it| it.as_bytes() != b"%%");
    Some(Vec::from_iter(signs.map(|it| insert(start + it.start(), "%"))))
        .filter(|it| !it.is_empty())
}

/// `sum = {}`, where a type has several `operator=`. nvcc takes that from the type itself.
fn clear_by_type(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let found = pattern!(r"^=[ \t]*\{[ \t]*\}").find(&text[at..])?;
    Some(vec![(at..at + found.end(), "|= ::__gpukernel::Cleared()".to_owned())])
}

/// `__shared__ Range slots[32];`, whose constructor nvcc does not run. The declaration becomes one of
/// types, and each variable a reference into a union: a constant one, which no lambda copies.
fn skip_constructor(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let start = text[..at].iter().rposition(|it| b";{}".contains(it)).map_or(0, |it| it + 1);
    let keyword =
        pattern!(r"(?:static\s+)?__shared__(?:\s+static)?").find_iter(&text[start..at]).last()?;
    // An initial value is an error under nvcc too.
    let rest = pattern!(r"^(?:\w+(?:\s*\[[^\[\];]*\])*\s*,?\s*)+;").find(&text[at..])?;
    let names = pattern!(r"(\w+)(?:\s*\[[^\]]*\])*");
    // The others of a list get the same edits from their own errors, so only the first counts.
    let is_first = !text[start..at].trim_ascii_end().ends_with(b",");
    let mut edits = vec![(start + keyword.start()..start + keyword.end(), "typedef".to_owned())];
    let alignments = pattern!(r"\balignas\b").find_iter(&text[start..at]);
    edits.extend(
        alignments.map(|it| (start + it.start()..start + it.end(), "__align__".to_owned())),
    );
    let mut after = String::new();
    for found in names.captures_iter(rest.as_bytes()).filter_map(|it| it.get(1)) {
        let name = String::from_utf8_lossy(found.as_bytes());
        edits.push(insert(at + found.start(), "__type_of_"));
        after += &format!(
            " __shared__ ::__gpukernel::Room<__type_of_{name}, alignof(__type_of_{name})> __room_of_{name}; \
             static constexpr auto &{name} = __room_of_{name}.value;"
        );
    }
    edits.push(insert(at + rest.end(), &after));
    (is_first && !keyword.as_bytes().contains(&b'\n')).then_some(edits)
}

/// `#pragma unroll N` where a template makes that 0, which nvcc ignores.
fn unroll_once(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let start = text[..at].iter().rposition(|&it| it == b'\n').map_or(0, |it| it + 1);
    let count = pattern!(r"^\s*#\s*pragma\s+unroll([^\n/]+)").captures(&text[start..])?.get(1)?;
    let old = String::from_utf8_lossy(count.as_bytes());
    Some(vec![(
        start + count.start()..start + count.end(),
        format!(" (({0}) > 0 ? ({0}) : 1)", old.trim()),
    )])
}

/// `#pragma unroll` before something that is no loop, which nvcc ignores.
fn drop_unrolling(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let found = pattern!(r"(?m)^[ \t]*(#)[ \t]*pragma[ \t]+unroll[^\n]*\n(?:\s|//[^\n]*\n)*\z")
        .captures(&text[..at])?;
    Some(vec![insert(found.get(1)?.start(), "// ")])
}

/// For the host, nvcc instantiates no kernel's body, so that may use what only `__CUDA_ARCH__` declares.
pub(super) fn skip_kernel(text: &[u8], at: usize) -> Option<Vec<Edit>> {
    let tokens = pattern!(
        r#"(?s-u)//[^\n]*|/\*.*?\*/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)'|\b__global__\b|[(){};]"#
    );
    // Of the kernel at hand: the depth of its brackets, and where its body starts.
    let mut kernel = None::<(u32, Option<usize>)>;
    for token in tokens.find_iter(text) {
        kernel = match (token.as_bytes(), kernel) {
            // Braces in both arms of an `#if` may have left the one before open.
            (b"__global__", _) => Some((0, None)),
            (b";", Some((0, None))) => None,
            (b"{", Some((0, None))) => Some((1, Some(token.end()))),
            (b"}", Some((1, Some(start)))) if (start..token.start()).contains(&at) => {
                const SKIPPED: &str = "if constexpr (false) {";
                let edits = vec![insert(start, SKIPPED), insert(token.start(), "}")];
                return (!text[start..].starts_with(SKIPPED.as_bytes())).then_some(edits);
            }
            (b"}", Some((1, Some(_)))) => None,
            (b"(" | b"{", Some((depth, start))) => Some((depth + 1, start)),
            (b")" | b"}", Some((depth, start))) => depth.checked_sub(1).map(|it| (it, start)),
            _ => kernel,
        };
    }
    None
}
