//! Checks each `printf` against its format, and hands it to a back end with the types that the
//! format asks for.
//!
//! NVIDIA packs the arguments by their sizes, so an `index` printed with `%d` would shift every
//! argument after it.

use std::sync::LazyLock;

use gpukernel_model::{Diagnostic, Obstacle};
use inkwell::llvm_sys::LLVMOpcode::{self, *};
use regex::Regex;

use super::Build;
use crate::Outcome;
use crate::interface::Function;
use crate::llvm::{Editor, Type, TypeKind, Unit, Value};

/// What a conversion reads.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reads {
    /// An `int`, of which only the low byte is printed.
    Byte,
    Int,
    Long,
    Double,
    Address,
    Text,
}

impl Reads {
    /// The type of the value that the back end gets.
    fn ty<'u>(self, editor: &Editor<'u>) -> Type<'u> {
        match self {
            Self::Byte | Self::Int => editor.integer(32),
            Self::Long | Self::Address => editor.integer(64),
            Self::Double => editor.double(),
            Self::Text => editor.pointer(0),
        }
    }
}

/// What a back end's `printf` lacks of C's.
pub(super) struct Lacks {
    pub(super) max_values: usize,
    /// The parts of a conversion that it does not know.
    pub(super) parts: &'static [&'static str],
}

impl Lacks {
    pub(super) const NOTHING: Self = Self { max_values: usize::MAX, parts: &[] };
}

/// Replaces each `printf` with a function whose `body` the back end writes, given the types of the
/// values. The body has the format in `%format`, and the values in `%v0`, `%v1` and so on.
pub(super) fn lower(
    build: &Build<'_>,
    unit: &mut Unit<'_>,
    declarations: &str,
    body: impl Fn(&[Type<'_>]) -> String,
) -> Outcome<()> {
    let mut text = String::new();
    replace_each(build, unit, |call| {
        let types: Vec<_> = call.arguments()[1..].iter().map(|value| value.ty()).collect();
        let params = types.iter().enumerate().map(|(at, ty)| format!(", {ty} %v{at}"));
        let (params, body) = (params.collect::<String>(), body(&types));
        let name = call.callee().map(Value::name).unwrap_or_default();
        text += &format!(
            "define void @{name}(ptr %format{params}) alwaysinline {{\n{body}\nret void\n}}\n"
        );
    })?;
    if text.is_empty() { Ok(()) } else { unit.define_needed(&format!("{declarations}\n{text}")) }
}

/// Replaces each `printf` with the call of a new function, which is passed the format and just the
/// values that it reads, each in the type that it is read as. `implement` gives that call a meaning.
pub(super) fn replace_each<'u>(
    build: &Build<'_>,
    unit: &'u Unit<'_>,
    mut implement: impl FnMut(Value<'u>),
) -> Outcome<()> {
    let editor = unit.editor();
    for (number, call) in Function::Printf.calls(unit).into_iter().enumerate() {
        let refuse = |problem: String| {
            Diagnostic::error(format!("this `printf` {problem}")).at(build.locate(call))
        };
        let arguments = call.arguments();
        let format = arguments.first().and_then(|format| format.as_c_string());
        let format = format.ok_or_else(|| refuse("needs a constant format".into()))?;
        let (plain, conversions) = conversions(&format).map_err(refuse)?;
        if let Some((problem, help)) = lack(build, &conversions) {
            return Err(refuse(problem).help(help).because(Obstacle::Chip).into());
        }
        let values = arguments.get(1..=conversions.len()).ok_or_else(|| {
            refuse(format!(
                "has {} values for a format that reads {}",
                arguments.len() - 1,
                conversions.len()
            ))
        })?;

        let mut passed = vec![if plain == format { arguments[0] } else { editor.c_string(&plain) }];
        for (&value, (written, reads)) in values.iter().zip(&conversions) {
            let ty = value.ty();
            let cast = cast(ty, *reads, written)
                .ok_or_else(|| refuse(format!("prints a value of type {ty} with `{written}`")))?;
            let at = editor.at(call);
            let mut value = at.cast(cast, value, reads.ty(&editor));
            if *reads == Reads::Byte {
                let extension = if written.ends_with(['d', 'i']) { LLVMSExt } else { LLVMZExt };
                value =
                    at.cast(extension, at.cast(LLVMTrunc, value, editor.integer(8)), value.ty());
            }
            passed.push(value);
        }
        let name = format!("__gpukernel_printf_{number}");
        let checked = editor.call_before(call, &name, &passed, editor.void());
        editor.replace(call, editor.i32(values.len() as u32));
        implement(checked);
    }
    Ok(())
}

/// Makes a `printf` of a call of NVIDIA's `vprintf`, which has its values packed as a struct.
pub(super) fn unpack<'u>(build: &Build<'_>, unit: &'u Unit<'_>, call: Value<'u>) -> Outcome<()> {
    let [format, packed] = *call.arguments() else { return Err(build.unsupported(call).into()) };
    // What is wrong with the format is for `replace_each` to say.
    let read = format.as_c_string().and_then(|it| conversions(&it).ok()).unwrap_or_default().1;
    let (editor, mut end) = (unit.editor(), 0u64);
    let values = read.into_iter().map(|(_, reads)| {
        let (at, ty) = (editor.at(call), reads.ty(&editor));
        let bytes = unit.layout().size(ty);
        let offset = end.next_multiple_of(bytes);
        end = offset + bytes;
        at.load(ty, at.offset(packed, editor.i64(offset)), 1)
    });
    let arguments = Vec::from_iter([format].into_iter().chain(values));
    editor.replace_with_call(call, &Function::Printf.symbol(), &arguments);
    Ok(())
}

/// Does what can still be done for the calls of `function` whose values a front end has packed: it
/// respells the sizes in a constant format, and warns of what the chip lacks.
pub(super) fn mend_packed(build: &mut Build<'_>, unit: &Unit<'_>, function: &str) {
    for call in unit.function(function).into_iter().flat_map(Value::calls) {
        let Some(&written) = call.arguments().first() else { continue };
        let Some(format) = written.as_c_string() else { continue };
        let Ok((plain, conversions)) = conversions(&format) else { continue };
        if let Some((problem, help)) = lack(build, &conversions) {
            let warning = Diagnostic::warning(format!("this `printf` {problem}"));
            build.result.warnings.push(warning.at(build.locate(call)).help(help));
        }
        if plain != format {
            unit.editor().replace_operand(call, written, unit.editor().c_string(&plain));
        }
    }
}

/// What the chip cannot print of `conversions`, and what to do about it.
fn lack(build: &Build<'_>, conversions: &[(String, Reads)]) -> Option<(String, &'static str)> {
    let (Lacks { max_values, parts }, chip) = (&build.traits.printf, build.target().chip());
    let is_lacking = |it: &&(String, _)| parts.iter().any(|part| it.0.contains(part));
    if let Some((written, _)) = conversions.iter().find(is_lacking) {
        return Some((
            format!("has `{written}`, which {chip} cannot print"),
            "use another conversion",
        ));
    }
    let count = conversions.len();
    (count > *max_values)
        .then(|| (format!("has {count} values, and {chip} prints only {max_values}"), "split it"))
}

/// The instruction that makes a `ty` what a conversion reads.
fn cast(ty: Type<'_>, reads: Reads, written: &str) -> Option<LLVMOpcode> {
    let reads = if reads == Reads::Byte { Reads::Int } else { reads };
    let wanted = if reads == Reads::Int { 32 } else { 64 };
    Some(match (ty.kind(), reads) {
        (TypeKind::Integer { bits }, Reads::Int | Reads::Long | Reads::Address) => match bits {
            _ if bits >= wanted => LLVMTrunc,
            2.. if written.ends_with(['d', 'i']) => LLVMSExt,
            _ => LLVMZExt,
        },
        (TypeKind::Half | TypeKind::BFloat | TypeKind::Float | TypeKind::Double, Reads::Double) => {
            LLVMFPExt
        }
        (TypeKind::Pointer { .. }, Reads::Int | Reads::Long | Reads::Address) => LLVMPtrToInt,
        (TypeKind::Pointer { address_space: 0 }, Reads::Text) => LLVMBitCast,
        _ => return None,
    })
}

/// `format` with no size but `h` and `ll`, which mean the same to every driver on every host; and
/// each value that it reads, with the conversion that reads it.
fn conversions(format: &str) -> Result<(String, Vec<(String, Reads)>), String> {
    static CONVERSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"%[-+ #0]*(?:\*|[0-9]*)(?:\.(?:\*|[0-9]*))?(hh?|ll?|[jzt])?(?s:(.))?")
            .expect("the pattern is valid")
    });
    let (mut plain, mut found, mut end) = (String::new(), Vec::new(), 0);
    for conversion in CONVERSION.captures_iter(format) {
        let (written, size) = (conversion[0].to_owned(), conversion.get(1));
        let letter = conversion.get(2).and_then(|letter| letter.as_str().chars().next());
        let (reads, plain_size) = match (letter, size.map_or("", |size| size.as_str())) {
            (Some('%'), _) => continue,
            (Some('d' | 'i' | 'u' | 'o' | 'x' | 'X'), size) => match size {
                "hh" => (Reads::Byte, ""),
                "" | "h" => (Reads::Int, size),
                _ => (Reads::Long, "ll"),
            },
            (Some('f' | 'F' | 'e' | 'E' | 'g' | 'G' | 'a' | 'A'), _) => (Reads::Double, ""),
            (Some('c'), "") => (Reads::Int, ""),
            (Some('p'), "") => (Reads::Address, ""),
            (Some('s'), "") => (Reads::Text, ""),
            _ => return Err(format!("has the unknown conversion `{}`", written.escape_debug())),
        };
        if let Some(size) = size {
            plain.extend([&format[end..size.start()], plain_size]);
            end = size.end();
        }
        found.extend(written.matches('*').map(|_| ("*d".to_owned(), Reads::Int)));
        found.push((written, reads));
    }
    Ok((plain + &format[end..], found))
}
