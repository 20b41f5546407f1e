//! Spells out conversions between floats and integers of more than 64 bits. NVIDIA's code generator
//! would leave them to a support library, which no GPU has. The cpu runs the same code, and so
//! tests it.

use inkwell::llvm_sys::LLVMIntPredicate::{LLVMIntNE, LLVMIntSLT};
use inkwell::llvm_sys::LLVMOpcode::*;
use inkwell::llvm_sys::LLVMRealPredicate::{LLVMRealOGE, LLVMRealOLT, LLVMRealUNO};

use crate::llvm::{Editor, Type, TypeKind, Unit, Value};

const TWO_TO_THE_64: f64 = (1_u128 << 64) as f64;

/// Comes after the optimiser, which can fold or narrow many of them.
pub(super) fn expand_conversions(unit: &Unit<'_>) {
    let editor = unit.editor();
    for instruction in unit.instructions() {
        let (Some(&from), to) = (instruction.operands().first(), instruction.ty()) else {
            continue;
        };
        let intrinsic = instruction.callee().and_then(Value::intrinsic);
        let result = match (instruction.opcode(), intrinsic.as_deref()) {
            (Some(cast @ (LLVMSIToFP | LLVMUIToFP)), _) if wide_bits(from.ty()).is_some() => {
                to_float(&editor, instruction, cast == LLVMSIToFP)
            }
            (_, Some(name @ ("llvm.fptosi.sat" | "llvm.fptoui.sat"))) => {
                let Some(bits) = wide_bits(to) else { continue };
                to_integer(&editor, instruction, bits, name == "llvm.fptosi.sat")
            }
            _ => continue,
        };
        editor.replace(instruction, result);
    }
}

fn wide_bits(ty: Type<'_>) -> Option<u32> {
    match ty.lanes().0.kind() {
        TypeKind::Integer { bits: bits @ 65..=128 } => Some(bits),
        _ => None,
    }
}

/// Converts the top 64 bits, the last of them set if any below is, so that it rounds only once.
fn to_float<'u>(editor: &Editor<'u>, cast: Value<'u>, is_signed: bool) -> Value<'u> {
    let (at, float, number) = (editor.at(cast), cast.ty(), cast.operands()[0]);
    let (wide, word) = (number.ty(), float.with_lane(editor.integer(64)));
    let (zero, no) = (wide.constant(0), editor.integer(1).constant(0));
    let size = if is_signed { at.intrinsic("llvm.abs", &[wide], &[number, no]) } else { number };

    let high = at.cast(LLVMTrunc, at.binary(LLVMLShr, size, wide.constant(64)), word);
    let excess =
        at.binary(LLVMSub, word.constant(64), at.intrinsic("llvm.ctlz", &[word], &[high, no]));
    let shift = at.cast(LLVMZExt, excess, wide);
    let top = at.binary(LLVMLShr, size, shift);
    let has_more = at.compare(LLVMIntNE, at.binary(LLVMShl, top, shift), size);
    let top = at.binary(LLVMOr, at.cast(LLVMTrunc, top, word), at.cast(LLVMZExt, has_more, word));

    let exponent =
        at.binary(LLVMShl, at.binary(LLVMAdd, excess, word.constant(1023)), word.constant(52));
    let scale = at.cast(LLVMBitCast, exponent, float.with_lane(editor.double()));
    let result =
        at.binary(LLVMFMul, at.cast(LLVMUIToFP, top, float), at.cast(LLVMFPTrunc, scale, float));
    if !is_signed {
        return result;
    }
    at.select(
        at.compare(LLVMIntSLT, number, zero),
        at.binary(LLVMFMul, result, float.float(-1.0)),
        result,
    )
}

/// Converts each half by itself. No step rounds.
fn to_integer<'u>(editor: &Editor<'u>, call: Value<'u>, bits: u32, is_signed: bool) -> Value<'u> {
    let (at, ty) = (editor.at(call), call.ty());
    let (double, word) = (ty.with_lane(editor.double()), ty.with_lane(editor.integer(64)));
    let float = at.cast(LLVMFPExt, call.arguments()[0], double);
    let size = at.intrinsic("llvm.fabs", &[double], &[float]);
    let times = |value, factor| at.binary(LLVMFMul, value, double.float(factor));
    let high = at.intrinsic("llvm.trunc", &[double], &[times(size, TWO_TO_THE_64.recip())]);
    let low = at.binary(LLVMFSub, size, times(high, TWO_TO_THE_64));
    let [high, low] =
        [high, low].map(|half| at.cast(LLVMZExt, at.cast(LLVMFPToUI, half, word), ty));
    let size = at.binary(LLVMOr, at.binary(LLVMShl, high, ty.constant(64)), low);

    let end = 2_f64.powi((bits - u32::from(is_signed)) as i32);
    let ones = at.binary(LLVMSub, ty.constant(0), ty.constant(1));
    let greatest = at.binary(LLVMLShr, ones, ty.constant(is_signed.into()));
    let least = at.binary(LLVMXor, greatest, ones);
    let cases = [
        (LLVMRealOLT, double.float(0.0), at.binary(LLVMSub, ty.constant(0), size)),
        (LLVMRealOGE, double.float(end), greatest),
        (LLVMRealOLT, double.float(if is_signed { -end } else { 0.0 }), least),
        (LLVMRealUNO, float, ty.constant(0)),
    ];
    cases.into_iter().fold(size, |result, (how, limit, there)| {
        at.select(at.compare_floats(how, float, limit), there, result)
    })
}
