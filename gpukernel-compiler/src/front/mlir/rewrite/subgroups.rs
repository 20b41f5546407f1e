//! Moving values between the lanes of a subgroup, of any size and for any type.

use super::lanes::{Lanes, Mask};
use super::{Function, Lowering, Op, Outcome, Snippet, Value, op, reductions};
use crate::front::mlir::ir::Type;
use crate::front::mlir::types;
use crate::interface::Shuffle;

/// The operations that need to know which lanes run them.
pub(in crate::front::mlir) const NEED_LANES: &[&str] = &[
    "gpu.shuffle",
    "gpu.rotate",
    "gpu.subgroup_reduce",
    "gpu.subgroup_broadcast",
    "gpu.all_reduce",
];

pub(in crate::front::mlir) fn subgroups(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let mut lanes = Lanes::new(lowering.settings.subgroup_size);
    for op in root.walk().into_iter().filter(|op| NEED_LANES.contains(&op.name())) {
        let ty = op.operands()[0].ty();
        let words = Words::of(ty, lowering.settings.index_bits).ok_or_else(|| {
            lowering.unsupported(op).note(format!("a `{ty}` cannot move between lanes"))
        })?;
        match op.name() {
            "gpu.shuffle" => shuffle(op, &words, &mut lanes)?,
            "gpu.rotate" => rotate(op, &words, &mut lanes)?,
            "gpu.subgroup_broadcast" => broadcast(op, &words, &mut lanes)?,
            "gpu.subgroup_reduce" => reductions::subgroup_reduce(op, &words, &mut lanes, lowering)?,
            _ => reductions::all_reduce(op, &words, &lanes)?,
        }
    }
    Ok(())
}

/// How a type is cut into the 32-bit words that a shuffle moves.
pub(super) struct Words {
    pub(super) ty: String,
    /// The steps from the type to a vector of words: the cast there, the cast back, the new type.
    steps: Vec<(&'static str, &'static str, String)>,
    count: u32,
}

impl Words {
    fn of(ty: Type<'_>, index_bits: u32) -> Option<Self> {
        let (scalar, shape) = types::lanes(ty);
        let lane_bits = types::bits(scalar, index_bits)?;
        let lanes = u32::try_from(shape.iter().flatten().product::<u64>()).ok()?;
        let bits = lane_bits.checked_mul(lanes).filter(|&bits| bits > 0)?;
        let count = bits.div_ceil(32);

        let flat = shape.as_ref().map(|_| [u64::from(lanes)]);
        let flat = |scalar: &dyn std::fmt::Display| {
            types::shaped(scalar, flat.as_ref().map(|flat| &flat[..]))
        };
        let steps = [
            ("vector.shape_cast", "vector.shape_cast", flat(&scalar)),
            (
                "arith.index_castui",
                "arith.index_castui",
                if scalar.is_index() { flat(&format!("i{index_bits}")) } else { flat(&scalar) },
            ),
            ("llvm.bitcast", "llvm.bitcast", format!("i{bits}")),
            ("arith.extui", "arith.trunci", format!("i{}", count * 32)),
            ("llvm.bitcast", "llvm.bitcast", format!("vector<{count}xi32>")),
        ];
        Some(Self { ty: ty.to_string(), steps: steps.into(), count })
    }

    pub(super) fn shuffle(
        &self,
        code: &mut Snippet<'_>,
        mode: Shuffle,
        lanes: &str,
        value: &str,
        by: &str,
    ) -> String {
        let cast = |code: &mut Snippet<'_>, how: &str, value: String, from: &str, to: &str| {
            if from == to { value } else { op!(code, "{how} {value} : {from} to {to}") }
        };
        let types: Vec<&str> = [&self.ty]
            .into_iter()
            .chain(self.steps.iter().map(|step| &step.2))
            .map(String::as_str)
            .collect();
        let steps = || self.steps.iter().zip(types.windows(2));
        let vector = types[types.len() - 1];

        let mut words = steps().fold(value.to_owned(), |value, ((there, ..), types)| {
            cast(code, there, value, types[0], types[1])
        });
        for at in 0..self.count {
            let at = code.constant(at, "i32");
            let word = op!(code, "llvm.extractelement {words}[{at} : i32] : {vector}");
            let word = code.call(Function::Shuffle(mode), &[lanes, &word, by]);
            words = op!(code, "llvm.insertelement {word}, {words}[{at} : i32] : {vector}");
        }
        steps()
            .rev()
            .fold(words, |value, ((_, back, _), types)| cast(code, back, value, types[1], types[0]))
    }
}

/// The lanes at a shuffle of this width. One as wide as the subgroup says that they are all there.
fn shuffling<'m>(op: Op<'m>, width: Option<i64>, lanes: &mut Lanes<'m>) -> Outcome<Mask<'m>> {
    if width >= Some(lanes.size.into()) { Ok(Mask::Full) } else { lanes.at(op) }
}

/// The lanes past `width` get an unspecified value. Here each run of `width` lanes shuffles within
/// itself, as in CUDA, so that code written for 32 lanes still reduces each half of 64.
fn shuffle<'m>(op: Op<'m>, words: &Words, lanes: &mut Lanes<'m>) -> Outcome<()> {
    let (operands, name) = (op.operands(), op.keyword("mode").unwrap_or_default());
    let mode =
        Shuffle::ALL.into_iter().find(|it| it.name() == name).expect("MLIR has the same four");
    let is_size = |value: Value<'_>| {
        value.definer().is_some_and(|cast| {
            cast.operands()
                .first()
                .and_then(|it| it.definer())
                .is_some_and(|it| it.name() == "gpu.subgroup_size")
                && matches!(
                    cast.name(),
                    "arith.index_cast" | "arith.index_castui" | "index.casts" | "index.castu"
                )
        })
    };
    let stated =
        if is_size(operands[2]) { Some(lanes.size.into()) } else { operands[2].constant() };
    let mask = shuffling(op, stated, lanes)?;

    let mut code = Snippet::before(op);
    let [value, offset, width] = [0, 1, 2].map(|at| code.input(operands[at]));
    let (mask, size, lane) = (
        lanes.name(&mut code, mask),
        code.constant(lanes.size, "i32"),
        code.call(Function::LaneId, &[]),
    );
    let width = op!(code, "arith.minui {width}, {size} : i32");
    // The run that the lane is in starts at a multiple of the width, if that is a power of two.
    let one = code.constant(1, "i32");
    let below = op!(code, "arith.subi {width}, {one} : i32");
    let common = op!(code, "arith.andi {width}, {below} : i32");
    let is_power = op!(code, "arith.cmpi ult, {common}, {one} : i32");
    let wrapped = op!(code, "arith.andi {lane}, {below} : i32");
    let place = op!(code, "arith.select {is_power}, {wrapped}, {lane} : i32");
    let source = match mode {
        Shuffle::Xor => op!(code, "arith.xori {place}, {offset} : i32"),
        Shuffle::Up => op!(code, "arith.subi {place}, {offset} : i32"),
        Shuffle::Down => op!(code, "arith.addi {place}, {offset} : i32"),
        Shuffle::Idx => offset.clone(),
    };
    let exists = op!(code, "arith.cmpi ult, {source}, {width} : i32");
    let takes_part = op!(code, "arith.cmpi ult, {lane}, {width} : i32");
    let valid = if stated >= Some(lanes.size.into()) {
        exists.clone()
    } else {
        op!(code, "arith.andi {exists}, {takes_part} : i1")
    };

    let result = if stated >= Some(lanes.size.into()) {
        words.shuffle(&mut code, mode, &mask, &value, &offset)
    } else {
        let start = op!(code, "arith.subi {lane}, {place} : i32");
        let from = op!(code, "arith.addi {start}, {source} : i32");
        let from = op!(code, "arith.select {exists}, {from}, {lane} : i32");
        words.shuffle(&mut code, Shuffle::Idx, &mask, &value, &from)
    };
    code.replace(&[&result, &valid])
}

fn rotate<'m>(op: Op<'m>, words: &Words, lanes: &mut Lanes<'m>) -> Outcome<()> {
    let width = op.integer("width").unwrap_or(1);
    if width > lanes.size.into() {
        return Err(reductions::too_wide(op, width, lanes.size).into());
    }
    let mask = shuffling(op, Some(width), lanes)?;
    let mut code = Snippet::before(op);
    let (value, mask, lane) = (
        code.input(op.operands()[0]),
        lanes.name(&mut code, mask),
        code.call(Function::LaneId, &[]),
    );
    let [offset, width, low, high] = [op.integer("offset").unwrap_or(0), width, width - 1, -width]
        .map(|number| code.constant(number, "i32"));
    let moved = op!(code, "arith.addi {lane}, {offset} : i32");
    let place = op!(code, "arith.andi {moved}, {low} : i32");
    let start = op!(code, "arith.andi {lane}, {high} : i32");
    let from = op!(code, "arith.ori {start}, {place} : i32");
    let result = words.shuffle(&mut code, Shuffle::Idx, &mask, &value, &from);
    let valid = op!(code, "arith.cmpi ult, {lane}, {width} : i32");
    code.replace(&[&result, &valid])
}

fn broadcast<'m>(op: Op<'m>, words: &Words, lanes: &mut Lanes<'m>) -> Outcome<()> {
    let mask = lanes.at(op)?;
    let mut code = Snippet::before(op);
    let (value, mask) = (code.input(op.operands()[0]), lanes.name(&mut code, mask));
    let from = match op.operands().get(1) {
        Some(&lane) => code.input(lane),
        None => lowest_lane(&mut code, &mask),
    };
    let result = words.shuffle(&mut code, Shuffle::Idx, &mask, &value, &from);
    code.replace(&[&result])
}

/// The first lane of a mask that is not empty.
pub(super) fn lowest_lane(code: &mut Snippet<'_>, mask: &str) -> String {
    let zeros = op!(code, "math.cttz {mask} : i64");
    op!(code, "arith.trunci {zeros} : i64 to i32")
}
