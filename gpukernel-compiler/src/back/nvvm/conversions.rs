//! Converts floats to integers by the chip's own instruction, which saturates. LLVM does not know
//! that, and would add three comparisons to each.

use inkwell::llvm_sys::LLVMRealPredicate::LLVMRealUNO;

use crate::llvm::{TypeKind, Unit, Value};

/// Comes after the optimiser, which knows more of LLVM's own intrinsics.
pub(super) fn use_own_instructions(unit: &Unit<'_>) {
    let editor = unit.editor();
    for call in unit.instructions() {
        let sign = match call.callee().and_then(Value::intrinsic).as_deref() {
            Some("llvm.fptosi.sat") => "",
            Some("llvm.fptoui.sat") => "u",
            _ => continue,
        };
        let (float, at) = (call.arguments()[0], editor.at(call));
        let (from, to) = match (float.ty().kind(), call.ty().kind()) {
            (TypeKind::Float, TypeKind::Integer { bits: 32 }) => ("f", "i"),
            (TypeKind::Float, TypeKind::Integer { bits: 64 }) => ("f", "ll"),
            (TypeKind::Double, TypeKind::Integer { bits: 32 }) => ("d", "i"),
            (TypeKind::Double, TypeKind::Integer { bits: 64 }) => ("d", "ll"),
            _ => continue,
        };
        let mut result = at.intrinsic(&format!("llvm.nvvm.{from}2{sign}{to}.rz"), &[], &[float]);
        // With 64 bits on either side, the instruction makes NaN the least signed integer.
        if (from, to) != ("f", "i") {
            let is_nan = at.compare_floats(LLVMRealUNO, float, float);
            result = at.select(is_nan, call.ty().constant(0), result);
        }
        editor.replace(call, result);
    }
}
