//! Gives a definite result to what LLVM leaves undefined and kernels rely on.
//!
//! LLVM reasons about one thread. To it a variable that only lane 0 sets is never read by the
//! others, so it drops the `if` or the shuffle. And where a result is undefined, each chip's own
//! instruction would decide it. The results here are those that nvcc gives.

use inkwell::llvm_sys::LLVMIntPredicate::LLVMIntULT;
use inkwell::llvm_sys::LLVMOpcode::*;

use crate::llvm::{Editor, Layout, TypeKind, Unit, Value};

/// The largest local variable that starts as zero: 64 registers. A larger one is memory, which
/// would take time to clear.
const MAX_ZEROED_BYTES: u64 = 256;

pub(super) fn define_results(unit: &Unit<'_>) {
    let (editor, layout) = (unit.editor(), unit.layout());
    unit.allow_undefined_values();
    for instruction in unit.instructions() {
        instruction.zero_undefined_operands();
        match instruction.opcode() {
            Some(LLVMAlloca) => zero(&editor, layout, instruction),
            Some(LLVMFPToSI) => saturate(&editor, instruction, "llvm.fptosi.sat"),
            Some(LLVMFPToUI) => saturate(&editor, instruction, "llvm.fptoui.sat"),
            Some(LLVMShl | LLVMLShr | LLVMAShr) => clamp_shift(&editor, instruction),
            Some(LLVMCall) => define_edge_case(&editor, instruction),
            _ => {}
        }
    }
}

/// A small local variable is zero each time that it comes into being.
fn zero<'u>(editor: &Editor<'u>, layout: Layout<'u>, alloca: Value<'u>) {
    let count = alloca.operands()[0].as_integer().unwrap_or(u64::MAX);
    let bytes = count.saturating_mul(layout.size(alloca.content_type()));
    if !(1..=MAX_ZEROED_BYTES).contains(&bytes) {
        return;
    }
    let is_start = |user: &Value<'_>| {
        user.callee().and_then(Value::intrinsic).as_deref() == Some("llvm.lifetime.start")
    };
    let starts: Vec<_> = alloca.users().into_iter().filter(is_start).collect();
    let starts = if starts.is_empty() { vec![alloca] } else { starts };
    // Most variables are set as they are declared.
    let sets_it = |it: &Value<'u>| {
        it.opcode() == Some(LLVMStore)
            && it.operands()[1] == alloca
            && layout.size(it.operands()[0].ty()) == bytes
    };
    for next in starts.into_iter().filter_map(Value::next).filter(|next| !sets_it(next)) {
        editor.at(next).zero_memory(alloca, bytes, alloca.alignment());
    }
}

/// A float beyond an integer's range gives the nearest integer, and NaN gives 0.
fn saturate<'u>(editor: &Editor<'u>, cast: Value<'u>, intrinsic: &str) {
    let float = cast.operands()[0];
    editor.replace(cast, editor.at(cast).intrinsic(intrinsic, &[cast.ty(), float.ty()], &[float]));
}

/// A shift by the width or more shifts everything out.
fn clamp_shift<'u>(editor: &Editor<'u>, shift: Value<'u>) {
    let (ty, operands, at) = (shift.ty(), shift.operands(), editor.at(shift));
    let (TypeKind::Integer { bits }, Some(opcode)) = (ty.lanes().0.kind(), shift.opcode()) else {
        return;
    };
    let (value, amount, bits) = (operands[0], operands[1], u64::from(bits));
    if amount.as_integer().is_some_and(|amount| amount < bits) {
        return;
    }
    let last = ty.constant(bits - 1);
    let result = if opcode == LLVMAShr {
        at.binary(opcode, value, at.intrinsic("llvm.umin", &[ty], &[amount, last]))
    } else {
        let fits = at.compare(LLVMIntULT, amount, ty.constant(bits));
        at.select(fits, at.binary(opcode, value, amount), ty.constant(0))
    };
    editor.replace(shift, result);
}

/// Zero has as many leading zeros as bits, and the least integer is its own magnitude.
fn define_edge_case<'u>(editor: &Editor<'u>, call: Value<'u>) {
    let intrinsic = call.callee().and_then(Value::intrinsic);
    if let Some(name @ ("llvm.ctlz" | "llvm.cttz" | "llvm.abs")) = intrinsic.as_deref() {
        let arguments = [call.arguments()[0], editor.integer(1).constant(0)];
        editor.replace(call, editor.at(call).intrinsic(name, &[call.ty()], &arguments));
    }
}
