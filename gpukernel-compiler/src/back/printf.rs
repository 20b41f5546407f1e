//! Checks each `printf` against its format, and hands it to a back end with the types that the
//! format asks for.
//!
//! NVIDIA packs the arguments by their sizes, so an `index` printed with `%d` would shift every
//! argument after it.

use std::fmt::Write;
use std::sync::LazyLock;

use gpukernel_model::Diagnostic;
use regex::Regex;

use super::Build;
use crate::Outcome;
use crate::llvm::{Type, TypeKind, Unit, Value};

/// What a conversion reads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Reads {
    Int,
    Long,
    Double,
    Address,
    Text,
}

impl Reads {
    /// The type of the value that the back end gets. Addresses are integers by then.
    pub(super) fn ty(self) -> &'static str {
        match self {
            Self::Int => "i32",
            Self::Long | Self::Address | Self::Text => "i64",
            Self::Double => "double",
        }
    }

    /// The instruction that puts the value in 64 bits, as AMD and the cpu pass them all.
    pub(super) fn widening(self) -> &'static str {
        if self == Self::Int { "zext" } else { "bitcast" }
    }
}

/// Replaces each `printf` with a function whose `body` the back end writes. The body has the format
/// in `%format`, and the values in `%v0`, `%v1` and so on.
pub(super) fn lower(
    build: &Build<'_>,
    unit: &mut Unit<'_>,
    declarations: &str,
    body: impl Fn(&[Reads]) -> String,
) -> Outcome<()> {
    let calls = unit.function("__gpukernel_printf").map(Value::calls).unwrap_or_default();
    if calls.is_empty() {
        return Ok(());
    }
    let mut text = declarations.to_owned();
    let editor = unit.editor();
    for (number, call) in calls.into_iter().enumerate() {
        let refuse = |problem: String| {
            Diagnostic::error(format!("this `printf` {problem}")).at(build.locate(call))
        };
        let arguments = call.arguments();
        let format = arguments.first().and_then(|format| format.as_c_string());
        let conversions =
            conversions(&format.ok_or_else(|| refuse("needs a constant format".into()))?)
                .map_err(refuse)?;
        let values = arguments.get(1..=conversions.len()).ok_or_else(|| {
            refuse(format!(
                "has {} values for a format that reads {}",
                arguments.len() - 1,
                conversions.len()
            ))
        })?;

        let mut params = String::from("ptr %format");
        let mut casts = String::new();
        for (at, (value, (written, reads))) in values.iter().zip(&conversions).enumerate() {
            let ty = value.ty();
            let cast = cast(ty, *reads, written)
                .ok_or_else(|| refuse(format!("prints a value of type {ty} with `{written}`")))?;
            write!(params, ", {ty} %a{at}")
                .and(writeln!(casts, "%v{at} = {cast} {ty} %a{at} to {}", reads.ty()))
                .expect("a string takes any text");
        }
        let name = format!("__gpukernel_printf_{number}");
        let body = body(&conversions.iter().map(|&(_, reads)| reads).collect::<Vec<_>>());
        text += &format!(
            "\ndefine i32 @{name}({params}) alwaysinline {{\n{casts}{body}\nret i32 {}\n}}",
            values.len()
        );
        editor.replace_with_call(call, &name, &arguments[..=values.len()]);
    }
    drop(editor);
    unit.define_needed(&text)
}

/// The instruction that makes a `ty` what a conversion reads.
fn cast(ty: Type<'_>, reads: Reads, written: &str) -> Option<&'static str> {
    let wanted = if reads == Reads::Int { 32 } else { 64 };
    Some(match (ty.kind(), reads) {
        (TypeKind::Integer { bits }, Reads::Int | Reads::Long | Reads::Address) => {
            match bits.cmp(&wanted) {
                std::cmp::Ordering::Equal => "bitcast",
                std::cmp::Ordering::Greater => "trunc",
                std::cmp::Ordering::Less if bits > 1 && written.ends_with(['d', 'i']) => "sext",
                std::cmp::Ordering::Less => "zext",
            }
        }
        (TypeKind::Half | TypeKind::BFloat | TypeKind::Float, Reads::Double) => "fpext",
        (TypeKind::Double, Reads::Double) => "bitcast",
        (TypeKind::Pointer { .. }, Reads::Int | Reads::Long | Reads::Address)
        | (TypeKind::Pointer { address_space: 0 }, Reads::Text) => "ptrtoint",
        _ => return None,
    })
}

/// Each value that `format` reads, with the conversion that reads it.
fn conversions(format: &str) -> Result<Vec<(String, Reads)>, String> {
    static CONVERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"%[-+ #0]*(?:\*|[0-9]*)(?:\.(?:\*|[0-9]*))?(hh?|ll?|[jzt])?(?s:(.))?")
            .expect("the pattern is valid")
    });
    let mut found = Vec::new();
    for conversion in CONVERSION.captures_iter(format) {
        let written = conversion[0].to_owned();
        let is_long = conversion.get(1).is_some_and(|length| !length.as_str().starts_with('h'));
        let reads = match conversion.get(2).and_then(|letter| letter.as_str().chars().next()) {
            Some('%') => continue,
            Some('d' | 'i' | 'u' | 'o' | 'x' | 'X') if is_long => Reads::Long,
            Some('d' | 'i' | 'u' | 'o' | 'x' | 'X' | 'c') => Reads::Int,
            Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A') => Reads::Double,
            Some('p') => Reads::Address,
            Some('s') => Reads::Text,
            _ => return Err(format!("has the unknown conversion `{}`", written.escape_debug())),
        };
        found.extend(written.matches('*').map(|_| ("*d".to_owned(), Reads::Int)));
        found.push((written, reads));
    }
    Ok(found)
}
