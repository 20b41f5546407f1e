//! One instruction while it is translated.
//!
//! Its translation takes the modifiers and the operands that it knows. Whatever is left is an
//! error, so nothing that changes an instruction's meaning can go unheeded.

use std::cell::{Cell, RefCell};

use super::code::{Code, Ty, Val};
use super::routine::Routine;
use super::syntax::{Instruction, Operand};
use super::types::{Kind, Type};
use super::{Attempt, positions};
use crate::interface::Float;

pub(super) struct Step<'a, 'c> {
    pub(super) code: &'c Code,
    pub(super) routine: &'a Routine<'c>,
    pub(super) name: &'a str,
    modifiers: RefCell<Vec<&'a str>>,
    operands: &'a [Operand<'a>],
    /// How many operands have been asked for.
    taken: Cell<usize>,
}

impl<'a, 'c> Step<'a, 'c> {
    pub(super) fn new(routine: &'a Routine<'c>, instruction: &'a Instruction<'a>) -> Self {
        Self {
            code: routine.code,
            routine,
            name: instruction.name,
            modifiers: instruction.modifiers.clone().into(),
            operands: &instruction.operands,
            taken: Cell::new(0),
        }
    }

    pub(super) fn finish(self) -> Attempt<()> {
        match self.modifiers.borrow().first() {
            Some(modifier) => Err(format!("it is not translated with `.{modifier}`")),
            None if self.taken.get() < self.operands.len() => {
                Err("it has too many operands".into())
            }
            None => Ok(()),
        }
    }

    /// Takes the first modifier that `read` makes something of.
    pub(super) fn find<T>(&self, read: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let mut modifiers = self.modifiers.borrow_mut();
        let (at, found) =
            modifiers.iter().enumerate().find_map(|(at, it)| Some((at, read(it)?)))?;
        modifiers.remove(at);
        Some(found)
    }

    /// Takes the first modifier that is among `choices`.
    pub(super) fn any_of(&self, choices: &[&str]) -> Option<&'a str> {
        self.find(|it| choices.contains(&it).then_some(it))
    }

    pub(super) fn one_of(&self, choices: &[&str]) -> Attempt<&'a str> {
        self.any_of(choices)
            .ok_or_else(|| format!("it is translated only with `.{}`", choices.join("`, `.")))
    }

    pub(super) fn has(&self, modifier: &str) -> bool {
        self.any_of(&[modifier]).is_some()
    }

    /// Whether its first type is one of floats.
    pub(super) fn is_of_floats(&self) -> bool {
        let first = self.modifiers.borrow().iter().find_map(|it| Type::named(it));
        first.and_then(Type::float).is_some()
    }

    /// Takes its next type, which must be `is_right`.
    pub(super) fn ty_that(&self, is_right: impl Fn(Type) -> bool) -> Attempt<Type> {
        match self.find(|it| Some((it, Type::named(it)?))) {
            Some((_, ty)) if is_right(ty) => Ok(ty),
            Some((name, _)) => Err(format!("it is not translated for `.{name}`")),
            None => Err("it lacks a type that is translated".into()),
        }
    }

    /// Takes its next type, which is one that registers have.
    pub(super) fn ty(&self) -> Attempt<Type> {
        self.ty_that(|it| it.width() >= 8 || it == Type::PREDICATE)
    }

    pub(super) fn integer(&self) -> Attempt<Type> {
        self.ty_that(|it| it.is_integer() && (16..=64).contains(&it.bits))
    }

    /// Takes its next type, which is an integer of 32 bits.
    pub(super) fn word(&self) -> Attempt<Type> {
        self.ty_that(|it| it.is_integer() && it.bits == 32)
    }

    pub(super) fn float(&self) -> Attempt<(Type, Float)> {
        let ty = self.ty_that(|it| it.float().is_some())?;
        Ok((ty, ty.float().expect("it is one")))
    }

    pub(super) fn count(&self) -> usize {
        self.operands.len()
    }

    pub(super) fn operand(&self, at: usize) -> Attempt<&'a Operand<'a>> {
        self.taken.set(self.taken.get().max(at + 1));
        self.operands.get(at).ok_or_else(|| "it has too few operands".into())
    }

    /// The items of a list, or else the operand itself.
    pub(super) fn items(&self, at: usize) -> Attempt<&'a [Operand<'a>]> {
        Ok(match self.operand(at)? {
            Operand::List(items) => items,
            single => std::slice::from_ref(single),
        })
    }

    /// The operand before a `|`, and the one behind it.
    pub(super) fn pair(&self, at: usize) -> Attempt<(&'a Operand<'a>, Option<&'a Operand<'a>>)> {
        Ok(match self.operand(at)? {
            Operand::Pair(both) => (&both[0], Some(&both[1])),
            single => (single, None),
        })
    }

    pub(super) fn constant(&self, at: usize) -> Attempt<i64> {
        match *self.operand(at)? {
            Operand::Integer(number) => Ok(number),
            _ => Err(format!("its operand {} must be a constant", at + 1)),
        }
    }

    /// The bits of an operand.
    pub(super) fn read(&self, at: usize, ty: Type) -> Attempt<Val<'c>> {
        self.value(self.operand(at)?, ty)
    }

    /// Those of the operands after the first.
    pub(super) fn sources<const N: usize>(&self, ty: Type) -> Attempt<[Val<'c>; N]> {
        let values = (1..=N).map(|at| self.read(at, ty)).collect::<Attempt<Vec<_>>>()?;
        Ok(std::array::from_fn(|at| values[at]))
    }

    pub(super) fn read_all(&self, at: usize, ty: Type) -> Attempt<Vec<Val<'c>>> {
        self.items(at)?.iter().map(|it| self.value(it, ty)).collect()
    }

    pub(super) fn value(&self, operand: &Operand<'_>, ty: Type) -> Attempt<Val<'c>> {
        let (code, bits) = (self.code, ty.width());
        Ok(match (operand, ty.kind) {
            (&Operand::Integer(number), Kind::Predicate) => code.int(1, number != 0),
            (&Operand::Integer(number), _) if ty.is_integer() => code.int(bits, number),
            (&Operand::Single(number), _) if bits == 32 && ty.count == 1 => code.int(32, number),
            (&Operand::Single(number), Kind::Float(Float::F64)) => {
                code.int(64, f64::from(f32::from_bits(number)).to_bits())
            }
            (&Operand::Double(number), Kind::Float(Float::F32)) => {
                code.int(32, (number as f32).to_bits())
            }
            (&Operand::Double(number), _) if bits == 64 => code.int(64, number.to_bits()),
            (&Operand::Name { name, selector: None, sign: Some('!') }, Kind::Predicate) => {
                !self.register(name, None, bits)?
            }
            (&Operand::Name { name, selector, sign: None }, _) => {
                self.register(name, selector, bits)?
            }
            _ => return Err("an operand does not suit its type".into()),
        })
    }

    /// The lowest `bits` of a register.
    pub(super) fn register(&self, name: &str, axis: Option<&str>, bits: u32) -> Attempt<Val<'c>> {
        let whole = self.whole(name, axis)?;
        self.check_width(name, whole.bits(), bits).map(|()| whole.to(bits))
    }

    pub(super) fn whole(&self, name: &str, axis: Option<&str>) -> Attempt<Val<'c>> {
        match (self.routine.register(name), axis) {
            (Ok(register), None) => Ok(register.get()),
            (Ok(_), Some(selector)) => Err(format!("it is not translated with `.{selector}`")),
            (Err(problem), _) => positions::special(self.routine, name, axis).ok_or(problem),
        }
    }

    /// Only an access or a conversion takes part of a register.
    fn check_width(&self, name: &str, has: u32, wanted: u32) -> Attempt<()> {
        let takes_part = ["ld", "ldu", "st", "cvt"].contains(&self.name) || name.starts_with('%');
        match has == wanted || (has > wanted && wanted > 1 && takes_part) {
            true => Ok(()),
            false => Err(format!("`{}` has {has} bits, and not {wanted}", name.replace('$', "%"))),
        }
    }

    /// Sets the first operand.
    pub(super) fn give(&self, value: Val<'c>) -> Attempt<()> {
        self.write(self.operand(0)?, value, false)
    }

    /// Sets each item of the first operand.
    pub(super) fn give_all(&self, values: &[Val<'c>], is_signed: bool) -> Attempt<()> {
        let items = self.items(0)?;
        if items.len() != values.len() {
            return Err(format!("it has {} results, and not {}", values.len(), items.len()));
        }
        items.iter().zip(values).try_for_each(|(to, &value)| self.write(to, value, is_signed))
    }

    pub(super) fn write(&self, to: &Operand<'_>, value: Val<'c>, is_signed: bool) -> Attempt<()> {
        match *to {
            Operand::Name { name: "_", .. } => Ok(()),
            Operand::Name { name, selector: None, sign: None } => self.set(name, value, is_signed),
            _ => Err("its result needs a register".into()),
        }
    }

    pub(super) fn set(&self, name: &str, value: Val<'c>, is_signed: bool) -> Attempt<()> {
        let register = self.routine.register(name)?;
        let Ty::Int(bits) = register.ty else { unreachable!("registers hold bits") };
        self.check_width(name, bits, value.bits())?;
        register.set(value.as_int().resize(bits, is_signed));
        Ok(())
    }
}
