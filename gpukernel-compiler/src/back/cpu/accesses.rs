//! The places where code reads or writes memory.

use inkwell::llvm_sys::LLVMOpcode::*;

use super::flatten;
use crate::llvm::{Unit, Value};

#[derive(Clone, Copy)]
pub(super) struct Access<'u> {
    pub(super) instruction: Value<'u>,
    pub(super) pointer: Value<'u>,
    /// An integer of any width.
    pub(super) bytes: Value<'u>,
    pub(super) align: u64,
    pub(super) writes: bool,
    /// Whether a loop goes on until what it reads has changed.
    pub(super) is_watched: bool,
}

/// The widest access of a GPU.
const MOST_ALIGNMENT: u64 = 16;

/// Has no load or store assume more alignment than a GPU could need. CUB keeps a struct that is
/// aligned to 32 bytes in storage that is not.
pub(super) fn limit_alignment(unit: &Unit<'_>) {
    let editor = unit.editor();
    for access in unit.instructions() {
        if matches!(access.opcode(), Some(LLVMLoad | LLVMStore))
            && access.assumed_alignment(0) > MOST_ALIGNMENT
        {
            editor.assume_alignment(access, MOST_ALIGNMENT);
        }
    }
}

/// Every access, in the order of the code.
pub(super) fn all<'u>(unit: &'u Unit<'_>, watched: &[Value<'u>]) -> Vec<Access<'u>> {
    let (editor, layout) = (unit.editor(), unit.layout());
    let of = |instruction: Value<'u>| {
        let operands = instruction.operands();
        let size_of = |value: Value<'u>| editor.i64(layout.stored_size(value.ty()));
        let places = match (
            instruction.opcode(),
            instruction.callee().and_then(Value::intrinsic).as_deref(),
        ) {
            (Some(LLVMLoad), _) => vec![(0, size_of(instruction), false)],
            (Some(LLVMStore), _) => vec![(1, size_of(operands[0]), true)],
            (Some(LLVMAtomicRMW | LLVMAtomicCmpXchg), _) => vec![(0, size_of(operands[1]), true)],
            (_, Some("llvm.memset" | "llvm.memset.inline")) => vec![(0, operands[2], true)],
            (_, Some("llvm.memcpy" | "llvm.memcpy.inline" | "llvm.memmove")) => {
                vec![(1, operands[2], false), (0, operands[2], true)]
            }
            _ => Vec::new(),
        };
        let is_watched = watched.contains(&instruction);
        places.into_iter().map(move |(at, bytes, writes)| Access {
            instruction,
            pointer: operands[at],
            bytes,
            align: instruction.assumed_alignment(at),
            writes,
            is_watched,
        })
    };
    flatten::working(unit).into_iter().flat_map(Value::instructions).flat_map(of).collect()
}

/// Whether no other thread can write what a pointer leads to.
pub(super) fn is_own(pointer: Value<'_>) -> bool {
    pointer
        .origins()
        .into_iter()
        .all(|it| it.opcode() == Some(LLVMAlloca) || it.is_read_only() || is_by_value(it))
}

/// Whether this is a parameter that points at an argument, and not into a buffer.
pub(super) fn is_by_value(value: Value<'_>) -> bool {
    value
        .as_param()
        .is_some_and(|(function, index)| crate::back::params::aggregate(function, index).is_some())
}
