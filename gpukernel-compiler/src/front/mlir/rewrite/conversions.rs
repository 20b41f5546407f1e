//! Conversions between floats: those that round in a stated direction, and those of 8-bit floats.
//!
//! MLIR hands a direction to LLVM as a promise about the chip's mode, which would round to nearest.

use super::elements::each_lane;
use super::{Lowering, Op, Outcome, Snippet, op};
use crate::front::mlir::types;

/// An 8-bit float, in which every magnitude above `greatest` is infinite or not a number.
struct Small {
    name: &'static str,
    fraction_bits: u32,
    bias: i32,
    greatest: u32,
    infinity: Option<u32>,
    /// The bits of a NaN. 0x80 stands in the place of a negative zero.
    nan: u32,
}

#[rustfmt::skip]
const SMALL: [Small; 4] = [
    Small { name: "f8E4M3FN", fraction_bits: 3, bias: 7, greatest: 0x7E, infinity: None, nan: 0x7F },
    Small { name: "f8E5M2", fraction_bits: 2, bias: 15, greatest: 0x7B, infinity: Some(0x7C), nan: 0x7E },
    Small { name: "f8E4M3FNUZ", fraction_bits: 3, bias: 8, greatest: 0x7F, infinity: None, nan: 0x80 },
    Small { name: "f8E5M2FNUZ", fraction_bits: 2, bias: 16, greatest: 0x7F, infinity: None, nan: 0x80 },
];

/// The cases of MLIR's `RoundingMode`, in order.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Rounding {
    NearestEven,
    Down,
    Up,
    TowardZero,
    NearestAway,
}

pub(in crate::front::mlir) fn conversions(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    use Rounding::*;
    for op in
        root.walk().into_iter().filter(|op| matches!(op.name(), "arith.extf" | "arith.truncf"))
    {
        let [from, to] =
            [op.operands()[0], op.results()[0]].map(|value| types::lanes(value.ty()).0);
        let bits = |ty| types::bits(ty, 64).unwrap_or(0);
        let small = |ty| SMALL.iter().find(|small| root.module().context().ty(small.name) == ty);
        let rounding = op.integer("roundingmode").map_or(NearestEven, |mode| {
            [NearestEven, Down, Up, TowardZero, NearestAway][mode as usize]
        });
        op.remove_attribute("roundingmode");

        let (from_name, to_name) = (from.to_string(), to.to_string());
        match (small(from), small(to), rounding) {
            (None, None, NearestEven) => Ok(()),
            (Some(small), None, _) => each_lane(
                op,
                &[&|code, x, _| {
                    let single = small.widen(code, &x[0]);
                    resize(code, &single, ("f32", 32), (&to_name, bits(to)))
                }],
            ),
            (None, Some(small), NearestEven) => each_lane(
                op,
                &[&|code, x, _| {
                    let single = match bits(from) {
                        64 => narrow_to_odd(code, &x[0]),
                        _ => resize(code, &x[0], (&from_name, bits(from)), ("f32", 32)),
                    };
                    small.narrow(code, &single)
                }],
            ),
            _ if bits(to) >= 16 => each_lane(
                op,
                &[&|code, x, _| narrow(code, &x[0], &from_name, (&to_name, bits(to)), rounding)],
            ),
            _ => Err(lowering
                .unsupported(op)
                .note(format!("a `{to}` can only be rounded to nearest"))
                .into()),
        }?;
    }
    Ok(())
}

/// Has conversions to integers saturate. The back end sees to that too, but translation would have
/// turned those of constants into poison by then.
pub(in crate::front::mlir) fn saturate(root: Op<'_>) -> Outcome<()> {
    for op in
        root.walk().into_iter().filter(|op| matches!(op.name(), "llvm.fptosi" | "llvm.fptoui"))
    {
        let (mut code, float) = (Snippet::before(op), op.operands()[0]);
        let (name, from, to) = (code.input(float), float.ty(), op.results()[0].ty());
        let result =
            op!(code, "llvm.call_intrinsic \"{}.sat\"({name}) : ({from}) -> {to}", op.name());
        code.replace(&[&result])?;
    }
    Ok(())
}

/// Whether an operation converts the scales or the 4-bit floats that MLIR has expansions for.
pub(in crate::front::mlir) fn is_microscaling(op: Op<'_>) -> bool {
    let has_such_type = || {
        let types = [op.operands(), op.results()]
            .concat()
            .into_iter()
            .map(|value| types::lanes(value.ty()).0);
        types.into_iter().any(|ty| {
            ["f8E8M0FNU", "f4E2M1FN"].map(|it| op.module().context().ty(it)).contains(&ty)
        })
    };
    op.name().starts_with("arith.scaling_")
        || (matches!(op.name(), "arith.extf" | "arith.truncf") && has_such_type())
}

/// Converts between two (type, width) pairs, rounding to nearest.
fn resize(
    code: &mut Snippet<'_>,
    value: &str,
    (from, from_bits): (&str, u32),
    (to, to_bits): (&str, u32),
) -> String {
    match from_bits.cmp(&to_bits) {
        std::cmp::Ordering::Less => op!(code, "arith.extf {value} : {from} to {to}"),
        std::cmp::Ordering::Equal => value.to_owned(),
        std::cmp::Ordering::Greater => op!(code, "arith.truncf {value} : {from} to {to}"),
    }
}

/// Rounds to nearest, and then steps to the neighbour if that was the wrong way.
fn narrow(
    code: &mut Snippet<'_>,
    value: &str,
    from: &str,
    (to, bits): (&str, u32),
    rounding: Rounding,
) -> String {
    let word = format!("i{bits}");
    let nearest = op!(code, "arith.truncf {value} : {from} to {to}");
    let nearest = op!(code, "arith.bitcast {nearest} : {to} to {word}");
    let size_of = |code: &mut Snippet<'_>, bits: &str| {
        let narrow = op!(code, "arith.bitcast {bits} : {word} to {to}");
        let wide = op!(code, "arith.extf {narrow} : {to} to {from}");
        op!(code, "math.absf {wide} : {from}")
    };
    let [zero, one] = [0, 1].map(|number| code.constant(number, &word));
    let (exact, rounded) = (op!(code, "math.absf {value} : {from}"), size_of(code, &nearest));
    let [smaller, larger] =
        ["subi", "addi"].map(|step| op!(code, "arith.{step} {nearest}, {one} : {word}"));
    let [inward, outward] = [("ogt", &smaller), ("olt", &larger)].map(|(is_past, neighbour)| {
        let is_past = op!(code, "arith.cmpf {is_past}, {rounded}, {exact} : {from}");
        op!(code, "arith.select {is_past}, {neighbour}, {nearest} : {word}")
    });

    let result = match rounding {
        Rounding::NearestEven => nearest,
        Rounding::TowardZero => inward,
        Rounding::Down | Rounding::Up => {
            let side = if rounding == Rounding::Down { "slt" } else { "sge" };
            let grows = op!(code, "arith.cmpi {side}, {nearest}, {zero} : {word}");
            op!(code, "arith.select {grows}, {outward}, {inward} : {word}")
        }
        Rounding::NearestAway => {
            let next = size_of(code, &outward);
            let (below, above) = (
                op!(code, "arith.subf {exact}, {rounded} : {from}"),
                op!(code, "arith.subf {next}, {exact} : {from}"),
            );
            let is_tie = op!(code, "arith.cmpf oeq, {below}, {above} : {from}");
            op!(code, "arith.select {is_tie}, {outward}, {nearest} : {word}")
        }
    };
    op!(code, "arith.bitcast {result} : {word} to {to}")
}

/// An f64 as an f32 whose last bit says whether it is inexact, so that it can be rounded again.
fn narrow_to_odd(code: &mut Snippet<'_>, value: &str) -> String {
    let single = narrow(code, value, "f64", ("f32", 32), Rounding::TowardZero);
    let back = op!(code, "arith.extf {single} : f32 to f64");
    let is_inexact = op!(code, "arith.cmpf one, {back}, {value} : f64");
    let (bits, sticky) = (
        op!(code, "arith.bitcast {single} : f32 to i32"),
        op!(code, "arith.extui {is_inexact} : i1 to i32"),
    );
    let odd = op!(code, "arith.ori {bits}, {sticky} : i32");
    op!(code, "arith.bitcast {odd} : i32 to f32")
}

/// One operation on an `i32` and a number.
fn with(code: &mut Snippet<'_>, operation: &str, value: &str, number: u32) -> String {
    let number = code.constant(number, "i32");
    op!(code, "arith.{operation} {value}, {number} : i32")
}

/// `number` where `condition` holds.
fn unless(code: &mut Snippet<'_>, value: &str, condition: &str, number: u32) -> String {
    let number = code.constant(number, "i32");
    op!(code, "arith.select {condition}, {number}, {value} : i32")
}

impl Small {
    /// How far its bits lie from an f32's, and what the exponents differ by there.
    fn alignment(&self) -> (u32, u32) {
        (23 - self.fraction_bits, ((127 - self.bias) as u32) << 23)
    }

    /// The distance between its subnormal numbers.
    fn unit(&self) -> f32 {
        2_f32.powi(1 - self.bias - self.fraction_bits as i32)
    }

    fn widen(&self, code: &mut Snippet<'_>, value: &str) -> String {
        let (shift, rebias) = self.alignment();
        let byte = op!(code, "arith.bitcast {value} : {} to i8", self.name);
        let bits = op!(code, "arith.extui {byte} : i8 to i32");
        let size = with(code, "andi", &bits, 0x7F);
        let moved = with(code, "shli", &size, shift);
        let normal = with(code, "addi", &moved, rebias);
        let (count, unit) = (
            op!(code, "arith.uitofp {size} : i32 to f32"),
            code.constant(format!("{:#X}", self.unit().to_bits()), "f32"),
        );
        let subnormal = op!(code, "arith.mulf {count}, {unit} : f32");
        let subnormal = op!(code, "arith.bitcast {subnormal} : f32 to i32");
        let is_subnormal = with(code, "cmpi ult,", &size, 1 << self.fraction_bits);
        let mut result = op!(code, "arith.select {is_subnormal}, {subnormal}, {normal} : i32");

        let is_nan = match self.nan {
            0x80 => with(code, "cmpi eq,", &bits, 0x80),
            _ => with(code, "cmpi ugt,", &size, self.greatest),
        };
        result = unless(code, &result, &is_nan, f32::NAN.to_bits());
        if let Some(infinity) = self.infinity {
            let is_infinite = with(code, "cmpi eq,", &size, infinity);
            result = unless(code, &result, &is_infinite, f32::INFINITY.to_bits());
        }
        let sign = with(code, "andi", &bits, 0x80);
        let sign = with(code, "shli", &sign, 24);
        let signed = op!(code, "arith.ori {result}, {sign} : i32");
        op!(code, "arith.bitcast {signed} : i32 to f32")
    }

    /// Rounds an f32 to nearest even. What is too large becomes infinite, or else not a number.
    fn narrow(&self, code: &mut Snippet<'_>, value: &str) -> String {
        let (shift, rebias) = self.alignment();
        let bits = op!(code, "arith.bitcast {value} : f32 to i32");
        let size = with(code, "andi", &bits, 0x7FFF_FFFF);
        let kept = with(code, "shrui", &size, shift);
        let odd = with(code, "andi", &kept, 1);
        let nudged = op!(code, "arith.addi {size}, {odd} : i32");
        let nudged = with(code, "subi", &nudged, rebias - (1 << (shift - 1)) + 1);
        let normal = with(code, "shrui", &nudged, shift);
        let (float, units) = (
            op!(code, "math.absf {value} : f32"),
            code.constant(format!("{:#X}", self.unit().recip().to_bits()), "f32"),
        );
        let count = op!(code, "arith.mulf {float}, {units} : f32");
        let count = op!(code, "math.roundeven {count} : f32");
        let subnormal = op!(code, "arith.fptoui {count} : f32 to i32");
        let is_subnormal = with(code, "cmpi ult,", &size, rebias + (1 << 23));
        let rounded = op!(code, "arith.select {is_subnormal}, {subnormal}, {normal} : i32");

        let overflows = with(code, "cmpi ugt,", &rounded, self.greatest);
        let result = unless(code, &rounded, &overflows, self.infinity.unwrap_or(self.nan));
        let is_nan = with(code, "cmpi ugt,", &size, f32::INFINITY.to_bits());
        let result = unless(code, &result, &is_nan, self.nan);
        let sign = with(code, "shrui", &bits, 24);
        let mut sign = with(code, "andi", &sign, 0x80);
        if self.nan == 0x80 {
            let is_zero = with(code, "cmpi eq,", &result, 0);
            sign = unless(code, &sign, &is_zero, 0);
        }
        let signed = op!(code, "arith.ori {result}, {sign} : i32");
        let byte = op!(code, "arith.trunci {signed} : i32 to i8");
        op!(code, "arith.bitcast {byte} : i8 to {}", self.name)
    }
}
