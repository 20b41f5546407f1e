//! Addresses, loads, stores and copies.
//!
//! An address in shared memory is the lowest 32 bits of a pointer there. Every other address is a
//! generic one, whatever its state space.

use super::code::{Ty, Val};
use super::step::Step;
use super::syntax::Operand;
use super::types::Type;
use super::{Attempt, atomics, barriers};
use crate::interface::{Function, SHARED};

const GLOBAL: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Generic,
    Global,
    Shared,
}

impl Space {
    /// Takes the next state space that an instruction names.
    pub(super) fn of(step: &Step<'_, '_>) -> Self {
        match step.any_of(&["global", "shared", "shared::cta", "const", "local"]) {
            Some("global") => Self::Global,
            Some("shared" | "shared::cta") => Self::Shared,
            _ => Self::Generic,
        }
    }

    /// The number for a pointer of LLVM's into this space, of 64 bits.
    pub(super) fn address(self, pointer: Val<'_>) -> Val<'_> {
        let number =
            |space| pointer.cast("addrspacecast", Ty::Pointer(space)).cast("ptrtoint", Ty::Int(64));
        if self == Self::Shared { number(SHARED).to(32).to(64) } else { number(0) }
    }

    /// The reverse.
    pub(super) fn pointer(self, address: Val<'_>) -> Val<'_> {
        let (generic, space) = match self {
            Self::Shared => {
                (address.code.ask(Function::SharedToGeneric, &[address.to(32)]), SHARED)
            }
            Self::Global => (address.to(64), GLOBAL),
            Self::Generic => (address.to(64), 0),
        };
        generic.cast("inttoptr", Ty::Pointer(0)).cast("addrspacecast", Ty::Pointer(space))
    }
}

/// What an operand in brackets points at.
pub(super) fn pointer<'c>(step: &Step<'_, 'c>, at: usize, space: Space) -> Attempt<Val<'c>> {
    let Operand::Address(parts) = step.operand(at)? else {
        return Err(format!("its operand {} must be an address", at + 1));
    };
    let [base, offset] = parts.each_ref().map(|part| match *part {
        Operand::Name { name, selector, sign: None } => step.whole(name, selector),
        _ => step.value(part, Type::of_bits(64)),
    });
    let (base, offset) = (base?, offset?.resize(64, true));
    if base.bits() < 64 && space != Space::Shared {
        return Err("only an address in shared memory can have fewer than 64 bits".into());
    }
    Ok(space.pointer(base).offset(offset))
}

/// Takes the modifiers that only advise a cache, with the operand at `policy` that one of them has.
pub(super) fn take_hints(step: &Step<'_, '_>, policy: usize) -> Attempt<()> {
    if step.has("L2::cache_hint") {
        step.read(policy, Type::of_bits(64))?;
    }
    let is_hint = |it: &str| it.starts_with("L1::") || it.starts_with("L2::");
    while step.find(|it| is_hint(it).then_some(())).is_some() {}
    Ok(())
}

/// `ld`, `ldu` and `st`.
pub(super) fn access(step: &Step<'_, '_>) -> Attempt<()> {
    let (is_load, ty) = (step.name != "st", step.ty_that(|it| it.bits >= 8)?);
    let count = step.any_of(&["v2", "v4"]).map_or(1, |it| if it == "v2" { 2 } else { 4 });
    let (pointer, code) = (pointer(step, is_load.into(), Space::of(step))?, step.code);
    take_hints(step, 2)?;
    step.has("nc");
    // Kernels count on these to get past the cache of one multiprocessor, and so past a register.
    let is_coherent = step.any_of(&["ca", "cg", "cs", "lu", "cv", "wb", "wt"]);
    let is_coherent = matches!(is_coherent, Some("cg" | "cv" | "wt"));
    let is_volatile = step.any_of(&["volatile", "mmio", "weak"]).is_some_and(|it| it != "weak");
    let volatile = if is_volatile || is_coherent { "volatile " } else { "" };
    let order = atomics::order(step, &["relaxed", if is_load { "acquire" } else { "release" }]);

    // An ordered access of a vector is one of each element.
    let (bits, atomic, order) = match order {
        Some(_) if ty.width() > 64 => return Err("it is not translated for 128 bits".into()),
        Some(order) => (ty.width(), "atomic ", format!("{} {order}", atomics::scope(step))),
        None => (ty.width() * count, "", String::new()),
    };
    let places =
        (0..ty.width() * count / bits).map(|at| pointer.offset(code.int(64, at * bits / 8)));
    let (piece, end) = (Ty::Int(bits), format!("{order}, align {}", bits / 8));
    if is_load {
        let load =
            |at| code.value(piece, format_args!("load {atomic}{volatile}{piece}, {at} {end}"));
        return step.give_all(&Val::join(places.map(load)).parts(ty.width()), ty.is_signed());
    }
    let values = step.read_all(1, ty)?;
    if values.len() != count as usize {
        return Err(format!("it stores {count} values, and not {}", values.len()));
    }
    for (at, value) in places.zip(Val::join(values).parts(bits)) {
        code.line(format_args!("store {atomic}{volatile}{value}, {at} {end}"));
    }
    Ok(())
}

/// `cp.async`. The copy is done at once, so there is never anything to wait for.
pub(super) fn copy(step: &Step<'_, '_>) -> Attempt<()> {
    step.one_of(&["async"])?;
    match step.one_of(&["ca", "cg", "commit_group", "wait_group", "wait_all", "mbarrier"])? {
        "ca" | "cg" => {}
        "wait_group" => return step.operand(0).map(drop),
        "mbarrier" => return barriers::arrive_after_copies(step),
        _ => return Ok(()),
    }
    let (to, from) = (pointer(step, 0, Space::of(step))?, pointer(step, 1, Space::of(step))?);
    let size @ (4 | 8 | 16) = step.constant(2)? as u32 else {
        return Err("it copies 4, 8 or 16 bytes".into());
    };
    let (code, ty, has_policy) = (step.code, Ty::Int(8 * size), step.has("L2::cache_hint"));
    take_hints(step, 0)?;
    if has_policy {
        step.read(step.count() - 1, Type::of_bits(64))?;
    }
    if step.count() - usize::from(has_policy) == 3 {
        to.store(from.load(ty));
        return Ok(());
    }
    // The fourth operand says how much is read, or that nothing is. The rest is zeros.
    let read = match *step.operand(3)? {
        Operand::Name { .. } => step.read(3, Type::PREDICATE).ok(),
        _ => None,
    };
    let read = match read {
        Some(is_ignored) => code.int(32, size).unless(is_ignored, 0),
        None => step.read(3, Type::WORD)?,
    };
    let in_part = || {
        let bytes = code.local(code.int(8 * size, 0));
        code.when(read.is("ne", 0), || {
            code.repeat(size - 1, |at| {
                code.when(at.is("ult", read), || {
                    let byte = from.offset(at).load(Ty::Int(8)).to(8 * size);
                    bytes.set(bytes.get() | (byte << (at * 8).to(8 * size)));
                });
            });
        });
        vec![bytes.get()]
    };
    to.store(code.either(read.is("uge", size), || vec![from.load(ty)], in_part)[0]);
    Ok(())
}

/// `cvta`.
pub(super) fn convert_address(step: &Step<'_, '_>) -> Attempt<()> {
    let (is_from_generic, space) = (step.has("to"), Space::of(step));
    let address = step.read(1, step.ty_that(|it| it.bits == 64)?)?;
    step.give(match space {
        Space::Shared if is_from_generic => space.address(Space::Generic.pointer(address)),
        Space::Shared => step.code.ask(Function::SharedToGeneric, &[address.to(32)]),
        Space::Global | Space::Generic => address,
    })
}

/// `isspacep`.
pub(super) fn is_in_space(step: &Step<'_, '_>) -> Attempt<()> {
    let question = match Space::of(step) {
        Space::Shared => Function::IsShared,
        Space::Global => Function::IsGlobal,
        Space::Generic => return Err("it is translated only for shared and global memory".into()),
    };
    step.give(step.code.ask(question, &[step.read(1, Type::of_bits(64))?]))
}

/// The instructions that only advise a cache.
pub(super) fn hint(step: &Step<'_, '_>) -> Attempt<()> {
    while step.find(Some).is_some() {}
    step.operand(step.count().saturating_sub(1))?;
    if step.name == "createpolicy" { step.give(step.code.int(64, 0)) } else { Ok(()) }
}
