//! Inline assembly, and how its operands get into registers and out of them.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::code::{Code, Local, Ty, Val, list};
use super::memory::Space;
use super::routine::Routine;
use super::syntax::{self, Statement};
use super::{Attempt, Lack, Setting, Written};
use crate::interface::{Float, SHARED};
use crate::llvm::{Type, TypeKind, Value};

pub(super) struct Assembly {
    /// PTX, in which the operands are the registers `$0`, `$1` and so on.
    pub(super) text: String,
    /// As LLVM has them: the results, the arguments, and what is clobbered.
    pub(super) constraints: String,
}

impl Assembly {
    /// That of a call, with its constants written in.
    pub(super) fn of(call: Value<'_>) -> Self {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\$(?:([0-9]+)|\{([0-9]+)\}|[$(|)]|\{:uid\})")
                .expect("the pattern is valid")
        });
        let (template, constraints) =
            call.callee().and_then(Value::assembly_parts).unwrap_or_default();
        let (kinds, arguments) = (Vec::from_iter(constraints.split(',')), call.arguments());
        let results = kinds.iter().take_while(|it| it.starts_with('=')).count();
        let constant = |at: usize| {
            let argument = arguments.get(at.checked_sub(results)?)?;
            argument.as_signed().filter(|_| matches!(kinds[at], "n" | "i"))
        };
        let text = ESCAPE.replace_all(&template, |found: &Captures<'_>| {
            match (found.get(1).or(found.get(2)).map(|it| it.as_str()), &found[0]) {
                (Some(number), _) => match number.parse().ok().and_then(constant) {
                    Some(constant) => constant.to_string(),
                    None => format!("${number}"),
                },
                (_, "$(") => "{".into(),
                (_, "$)") => "}".into(),
                (_, "$$" | "$|") => found[0][1..].into(),
                // Each piece has labels of its own here.
                _ => "0".into(),
            }
        });
        Self { text: text.into_owned(), constraints }
    }

    /// The constraint of each operand, without its signs.
    fn kinds(&self) -> impl Iterator<Item = &str> {
        let operands =
            self.constraints.split(',').filter(|it| !it.is_empty() && !it.starts_with('~'));
        operands.map(|it| it.trim_start_matches(['=', '&', '%']))
    }

    /// Whether it is for a chip whose own assembly has operands of `classes`, and is no PTX.
    pub(super) fn is_for(&self, classes: &str) -> bool {
        fn is_ptx(statement: &Statement<'_>) -> bool {
            match statement {
                Statement::Instruction(instruction) => !instruction.name.contains('_'),
                Statement::Scope(_) | Statement::Register { .. } => true,
                Statement::Label(_) => false,
            }
        }
        let is_allowed =
            |kind: &str| kind.starts_with(|it: char| it.is_ascii_digit() || classes.contains(it));
        let has_ptx = || syntax::parse(&self.text).is_ok_and(|it| it.iter().any(is_ptx));
        !classes.is_empty() && self.kinds().all(is_allowed) && !has_ptx()
    }

    /// Writes the body of a function of the type `ty` that does what this does.
    pub(super) fn write(
        &self,
        code: &Code,
        setting: &Setting,
        ty: Type<'_>,
    ) -> Result<Written, Lack> {
        let statements = syntax::parse(&self.text)?;
        let signature = Signature::of(ty)?;
        let (Signature { results, params, .. }, kinds) = (&signature, Vec::from_iter(self.kinds()));
        if kinds.len() != results.len() + params.len() {
            return Err(String::from("an operand in memory is not translated").into());
        }
        let mut registers = Vec::<Local<'_>>::new();
        for (&kind, &ty) in kinds.iter().zip(results) {
            registers.push(code.local(code.int(register_bits(kind, ty)?, 0)));
        }
        for (at, (&kind, &ty)) in kinds[results.len()..].iter().zip(params).enumerate() {
            let bits = bits_of(code, ty, &format!("%a{at}"))?;
            let register = match kind.parse().ok().and_then(|tied: usize| registers.get(tied)) {
                Some(&tied) => tied,
                None => code.local(code.int(register_bits(kind, ty)?, 0)),
            };
            register.set(bits.to(register.ty.bits()));
            registers.push(register);
        }

        let mut routine = Routine::new(code, setting, &registers);
        let keep_order = || {
            if self.constraints.contains("~{memory}") {
                code.line("fence syncscope(\"singlethread\") seq_cst");
            }
        };
        keep_order();
        routine.run(&statements)?;
        keep_order();

        let values =
            registers.iter().zip(results).map(|(register, &ty)| value_of(register.get(), ty));
        let written = signature.give_back(code, &values.collect::<Attempt<Vec<_>>>()?);
        Ok(Written {
            emulated: routine.emulated.take(),
            barriers: routine.barriers.take(),
            ..written
        })
    }
}

/// The type of a function, with the fields of its result apart.
pub(super) struct Signature<'u> {
    result: Type<'u>,
    pub(super) results: Vec<Type<'u>>,
    pub(super) params: Vec<Type<'u>>,
}

impl<'u> Signature<'u> {
    pub(super) fn of(function: Type<'u>) -> Attempt<Self> {
        let TypeKind::Function { result, params, .. } = function.kind() else {
            unreachable!("a call is of a function")
        };
        let results = match result.kind() {
            TypeKind::Void => Vec::new(),
            TypeKind::Struct { name: None, fields, .. } => fields,
            _ => vec![result],
        };
        results.iter().chain(&params).try_for_each(|&it| width(it).map(drop))?;
        Ok(Self { result, results, params })
    }

    /// Ends a function of this type with its results, which LLVM spells as `values`.
    pub(super) fn give_back(&self, code: &Code, values: &[String]) -> Written {
        let result = self.result;
        let fields = self.results.iter().zip(values).enumerate();
        let whole = match result.kind() {
            TypeKind::Struct { .. } => {
                fields.fold("poison".to_owned(), |whole, (at, (ty, value))| {
                    code.untyped(format_args!("insertvalue {result} {whole}, {ty} {value}, {at}"))
                })
            }
            _ => values.concat(),
        };
        code.line(format_args!("ret {result} {whole}"));
        let params = list(self.params.iter().enumerate().map(|(at, ty)| format!("{ty} %a{at}")));
        Written { result: result.to_string(), params, ..Written::default() }
    }
}

/// The bits of a number, a vector of numbers or a pointer.
pub(super) fn width(ty: Type<'_>) -> Attempt<u32> {
    Ok(match (ty.kind(), Float::of(ty)) {
        (TypeKind::Integer { bits: bits @ ..=128 }, _) => bits,
        (TypeKind::Pointer { .. }, _) => 64,
        (TypeKind::Vector { element, lanes }, _) if element.address_space().is_none() => {
            width(element)?.saturating_mul(lanes).min(256)
        }
        (_, Some(float)) => Ty::Float(float).bits(),
        _ => return Err(format!("an operand of the type `{ty}` is not translated")),
    })
}

fn register_bits(constraint: &str, ty: Type<'_>) -> Attempt<u32> {
    let least = match constraint {
        "b" | "n" | "i" => 1,
        "c" => 8,
        "h" => 16,
        "r" | "f" => 32,
        "l" | "d" | "N" => 64,
        "q" => 128,
        _ => return Err(format!("the constraint `{constraint}` is not one of PTX's")),
    };
    Ok(if ty.address_space() == Some(SHARED) { least.max(32) } else { least.max(width(ty)?) })
}

fn space_of(address_space: u32) -> Space {
    if address_space == SHARED { Space::Shared } else { Space::Generic }
}

fn bits_of<'c>(code: &'c Code, ty: Type<'_>, name: &str) -> Attempt<Val<'c>> {
    let bits = Ty::Int(width(ty)?);
    Ok(match ty.address_space() {
        Some(space) => space_of(space).address(code.named(Ty::Pointer(space), name)),
        None => code.value(bits, format_args!("bitcast {ty} {name} to {bits}")),
    })
}

fn value_of(bits: Val<'_>, ty: Type<'_>) -> Attempt<String> {
    Ok(match ty.address_space() {
        Some(space) => {
            space_of(space).pointer(bits).cast("addrspacecast", Ty::Pointer(space)).name()
        }
        None => bits.code.untyped(format_args!("bitcast {} to {ty}", bits.to(width(ty)?))),
    })
}
