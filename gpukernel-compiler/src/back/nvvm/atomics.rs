//! Keeps the ordering and the scope of atomic updates, both of which LLVM 22 drops where the chip
//! has an instruction for the update (<https://github.com/llvm/llvm-project/pull/179553>). That
//! instruction is relaxed, and atomic on one GPU.

use gpukernel_model::NvidiaChip;
use inkwell::llvm_sys::LLVMAtomicOrdering::*;
use inkwell::llvm_sys::LLVMAtomicRMWBinOp::*;
use inkwell::llvm_sys::LLVMOpcode::{LLVMAddrSpaceCast, LLVMSub};

use crate::interface::SHARED;
use crate::llvm::{Editor, TypeKind, Unit, Value};

pub(super) fn keep_promises(unit: &Unit<'_>, chip: NvidiaChip) {
    let editor = unit.editor();
    for atomic in unit.instructions().into_iter().filter(|it| it.update().is_some()) {
        let (before, after) = match atomic.ordering() {
            Some(LLVMAtomicOrderingAcquire) => (None, Some(LLVMAtomicOrderingAcquire)),
            Some(LLVMAtomicOrderingRelease) => (Some(LLVMAtomicOrderingRelease), None),
            Some(LLVMAtomicOrderingAcquireRelease) => {
                (Some(LLVMAtomicOrderingRelease), Some(LLVMAtomicOrderingAcquire))
            }
            total @ Some(LLVMAtomicOrderingSequentiallyConsistent) => {
                (total, Some(LLVMAtomicOrderingAcquire))
            }
            _ => (None, None),
        };
        if !atomic.has_scope("singlethread") {
            for (ordering, place) in [(before, Some(atomic)), (after, atomic.next())] {
                ordering.zip(place).inspect(|&(it, place)| editor.at(place).fence(it, atomic));
            }
        }
        editor.relax(atomic);
        // Earlier chips cannot reach another device's memory atomically.
        if atomic.has_scope("") && chip.number() >= 60 {
            widen_scope(&editor, atomic, chip);
        }
    }
}

/// Writes the instruction out with `.sys`. Where there is none, LLVM's loop keeps the scope.
fn widen_scope<'u>(editor: &Editor<'u>, atomic: Value<'u>, chip: NvidiaChip) {
    let (Some(update), &[pointer, mut value]) = (atomic.update(), &*atomic.operands()) else {
        return;
    };
    let (ty, at) = (atomic.ty(), editor.at(atomic));
    let (operation, register) = match (update, ty.lanes().0.kind(), ty.lanes().1) {
        _ if pointer.ty().address_space() == Some(SHARED) => return,
        (LLVMAtomicRMWBinOpFAdd, kind, lanes) => match (kind, lanes, chip.number()) {
            (TypeKind::Float, None, _) => ("add.f32".to_owned(), "f"),
            (TypeKind::Double, None, _) => ("add.f64".to_owned(), "d"),
            (TypeKind::Half, None, 70..) => ("add.noftz.f16".to_owned(), "h"),
            (TypeKind::BFloat, None, 90..) => ("add.noftz.bf16".to_owned(), "h"),
            _ => return,
        },
        (_, kind, None) => {
            let (bits, register) = match kind {
                TypeKind::Integer { bits: 32 } | TypeKind::Float => (32, "r"),
                TypeKind::Integer { bits: 64 } | TypeKind::Double | TypeKind::Pointer { .. } => {
                    (64, "l")
                }
                _ => return,
            };
            let operation = match update {
                LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpSub => "add.u",
                LLVMAtomicRMWBinOpAnd => "and.b",
                LLVMAtomicRMWBinOpOr => "or.b",
                LLVMAtomicRMWBinOpXor => "xor.b",
                LLVMAtomicRMWBinOpXchg => "exch.b",
                LLVMAtomicRMWBinOpMax => "max.s",
                LLVMAtomicRMWBinOpMin => "min.s",
                LLVMAtomicRMWBinOpUMax => "max.u",
                LLVMAtomicRMWBinOpUMin => "min.u",
                LLVMAtomicRMWBinOpUIncWrap if bits == 32 => "inc.u",
                LLVMAtomicRMWBinOpUDecWrap if bits == 32 => "dec.u",
                _ => return,
            };
            (format!("{operation}{bits}"), register)
        }
        _ => return,
    };
    if update == LLVMAtomicRMWBinOpSub {
        value = at.binary(LLVMSub, ty.constant(0), value);
    }
    let arguments = [at.cast(LLVMAddrSpaceCast, pointer, editor.pointer(0)), value];
    let text = format!("atom.sys.{operation} $0, [$1], $2;");
    editor.replace(
        atomic,
        at.assembly(&text, &[&format!("={register}"), "l", register], &arguments, ty),
    );
}
