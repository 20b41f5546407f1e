//! Logic, shifts, and whatever else moves or counts bits.

use super::Attempt;
use super::code::Val;
use super::step::Step;
use super::types::Type;

/// `mov`, which also packs and unpacks.
pub(super) fn copy(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.ty()?;
    let part = |count: usize| match count {
        2 | 4 if ty.width() >= 8 * count as u32 => Ok(Type::of_bits(ty.width() / count as u32)),
        _ => Err(format!("it cannot have {count} parts")),
    };
    match (step.items(0)?.len(), step.items(1)?.len()) {
        (1, 1) => step.give_all(&step.read_all(1, ty)?, false),
        (1, count) => step.give(Val::join(step.read_all(1, part(count)?)?)),
        (count, _) => step.give_all(&step.read(1, ty)?.parts(part(count)?.bits), false),
    }
}

/// `and`, `or`, `xor`, `not` and `cnot`.
pub(super) fn logic(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.ty()?;
    let a = step.read(1, ty)?;
    step.give(match step.name {
        "not" => !a,
        "cnot" => a.is("eq", 0).to(a.bits()),
        name => a.binary(name, step.read(2, ty)?),
    })
}

/// `lop3`: each bit of the result is that of a table, at the index that the three operands give.
pub(super) fn by_table(step: &Step<'_, '_>) -> Attempt<()> {
    let [a, b, c, table] = step.sources(step.word()?)?;
    let mut entries = Vec::from_iter((0..8).map(|index| -((table >> index) & 1)));
    for chooser in [c, b, a] {
        entries = entries.chunks(2).map(|it| it[0] ^ ((it[0] ^ it[1]) & chooser)).collect();
    }
    step.give(entries[0])
}

/// The lowest `count` bits, for any count of 32 bits.
fn lowest<'c>(count: Val<'c>, bits: u32) -> Val<'c> {
    !shifted("shl", count.code.int(bits, -1), count)
}

/// LLVM's `shl`, `lshr` or `ashr`, for any amount of 32 bits.
fn shifted<'c>(opcode: &str, value: Val<'c>, amount: Val<'c>) -> Val<'c> {
    let furthest = value.binary(opcode, amount.with("umin", value.bits() - 1).to(value.bits()));
    if opcode == "ashr" { furthest } else { furthest.unless(amount.is("uge", value.bits()), 0) }
}

fn right_shift(ty: Type) -> &'static str {
    if ty.is_signed() { "ashr" } else { "lshr" }
}

/// `shl` and `shr`.
pub(super) fn shift(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.integer()?;
    let opcode = if step.name == "shl" { "shl" } else { right_shift(ty) };
    step.give(shifted(opcode, step.read(1, ty)?, step.read(2, Type::WORD)?))
}

/// An amount as `.clamp` or `.wrap` has it: from 0 to 32.
pub(super) fn limiter<'c>(step: &Step<'_, 'c>) -> Attempt<fn(Val<'c>) -> Val<'c>> {
    Ok(match step.one_of(&["clamp", "wrap"])? {
        "clamp" => |amount| amount.with("umin", 32),
        _ => |amount| amount & 31,
    })
}

/// `shf`.
pub(super) fn funnel(step: &Step<'_, '_>) -> Attempt<()> {
    let [low, high, amount] = step.sources(step.word()?)?;
    let (both, amount) = (Val::join([low, high]), limiter(step)?(amount).to(64));
    step.give(match step.one_of(&["l", "r"])? {
        "l" => ((both << amount) >> 32).to(32),
        _ => (both >> amount).to(32),
    })
}

/// `popc`, `clz`, `brev` and `bfind`.
pub(super) fn count(step: &Step<'_, '_>) -> Attempt<()> {
    let ty = step.integer()?;
    let a = step.read(1, ty)?;
    step.give(match step.name {
        "popc" => a.apply("ctpop").to(32),
        "clz" => a.total("ctlz").to(32),
        "brev" => a.apply("bitreverse"),
        _ => {
            let size = if ty.is_signed() { a ^ a.binary("ashr", ty.bits - 1) } else { a };
            let zeros = size.total("ctlz").to(32);
            let found = if step.has("shiftamt") { zeros } else { -zeros + (ty.bits - 1) };
            found.unless(size.is("eq", 0), -1)
        }
    })
}

/// `fns`: the place of the nth set bit, upwards or downwards from a base.
pub(super) fn nth_set(step: &Step<'_, '_>) -> Attempt<()> {
    let [mask, base, offset] = step.sources(step.word()?)?;
    let (code, is_down) = (step.code, offset.is("slt", 0));
    let start = (base & 31).unless(is_down, !base & 31);
    let left = code.local(mask.unless(is_down, mask.apply("bitreverse")) & !lowest(start, 32));
    let wanted = offset.total("abs");
    code.repeat(32, |passed| {
        let bits = left.get();
        left.set(bits.unless((passed + 1).is("ult", wanted), bits & (bits - 1)));
    });
    let place = left.get().total("cttz");
    let is_missing = place.is("eq", 32) | (offset.is("eq", 0) & place.is("ne", start));
    step.give(place.unless(is_down, !place & 31).unless(is_missing, -1))
}

/// `bfe` and `bfi`.
pub(super) fn field(step: &Step<'_, '_>) -> Attempt<()> {
    let (ty, first) = (step.integer()?, if step.name == "bfe" { 2 } else { 3 });
    let value = step.read(1, ty)?;
    let (start, length) = (step.read(first, Type::WORD)?, step.read(first + 1, Type::WORD)?);
    let (start, length) = (start & 0xff, length & 0xff);
    if step.name == "bfe" {
        return step.give(extended(shifted(right_shift(ty), value, start), length, ty));
    }
    let mask = shifted("shl", lowest(length, ty.bits), start);
    step.give((step.read(2, ty)? & !mask) | (shifted("shl", value, start) & mask))
}

/// The lowest `length` bits of `value`, as a number of `ty`.
fn extended<'c>(value: Val<'c>, length: Val<'c>, ty: Type) -> Val<'c> {
    if !ty.is_signed() {
        return value & lowest(length, ty.bits);
    }
    let unused = -length.with("umin", ty.bits) + ty.bits;
    shifted("ashr", shifted("shl", value, unused), unused)
}

/// `szext` and `bmsk`.
pub(super) fn mask(step: &Step<'_, '_>) -> Attempt<()> {
    let (ty, limit) = (step.word()?, limiter(step)?);
    let [a, length] = step.sources(ty)?;
    step.give(match step.name {
        "szext" => extended(a, limit(length), ty),
        _ => shifted("shl", lowest(limit(length), 32), limit(a)),
    })
}

/// The selectors that each mode of `prmt` has for the four values of its last operand.
const PERMUTATIONS: [(&str, i64); 6] = [
    ("f4e", 0x6543_5432_4321_3210),
    ("b4e", 0x0123_7012_6701_5670),
    ("rc8", 0x3333_2222_1111_0000),
    ("ecl", 0x3333_3222_3211_3210),
    ("ecr", 0x3210_2210_1110_0000),
    ("rc16", 0x3232_1010_3232_1010),
];

/// `prmt`.
pub(super) fn permute(step: &Step<'_, '_>) -> Attempt<()> {
    let [low, high, mut selectors] = step.sources(step.word()?)?;
    if let Some(&(_, table)) = step.find(|mode| PERMUTATIONS.iter().find(|it| it.0 == mode)) {
        selectors = (step.code.int(64, table) >> ((selectors & 3) << 4).to(64)).to(32);
    }
    let bytes = Val::join([low, high]);
    step.give(Val::join(selectors.to(16).parts(4).into_iter().map(|selector| {
        let byte = (bytes >> ((selector & 7).to(64) << 3)).to(8);
        byte.unless(selector.is("slt", 0), byte.binary("ashr", 7))
    })))
}
