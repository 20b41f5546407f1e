//! Keeps LLVM from moving a load to before the point where another thread has written.
//!
//! To a kernel's author, `noalias` says that no other parameter reaches the buffer. To LLVM it also
//! says that no other thread does, so LLVM would reuse a value loaded before a barrier after it.

use inkwell::llvm_sys::LLVMOpcode::{LLVMAtomicCmpXchg, LLVMAtomicRMW, LLVMFence};

use crate::Outcome;
use crate::llvm::{Place, Unit, Value};
use crate::program::DECLARED_CONSTANT;

/// Drops `noalias` from the written parameters of each function that can synchronise with other
/// threads. Read-only ones keep it, and with it all that the optimiser gains from it.
pub(super) fn allow_other_threads(unit: &Unit<'_>) {
    let editor = unit.editor();
    for function in unit.functions() {
        let places = (0..function.params().len()).map(Place::Param);
        let written: Vec<_> = places
            .filter(|&at| {
                function.has_attribute(at, "noalias")
                    && !["readonly", DECLARED_CONSTANT]
                        .iter()
                        .any(|it| function.has_attribute(at, it))
            })
            .collect();
        let reachable = || function.reachable().into_iter().filter(|global| global.is_function());
        if !written.is_empty() && reachable().flat_map(Value::instructions).any(synchronizes) {
            written.into_iter().for_each(|at| editor.remove_attribute(function, at, "noalias"));
        }
    }
}

/// The GPUs' load vectoriser lifts a load over any other, even one that acquires. It stops at
/// inline assembly, so an empty piece follows each of those.
pub(super) fn fence_acquiring_loads(unit: &mut Unit<'_>) -> Outcome<()> {
    let (editor, instructions) = (unit.editor(), unit.instructions());
    let followers: Vec<_> = instructions
        .windows(2)
        .filter(|pair| pair[0].is_acquiring_load())
        .map(|pair| pair[1])
        .collect();
    if followers.is_empty() {
        return Ok(());
    }
    for next in followers {
        editor.call_before(next, "__gpukernel_acquired", &[], editor.void());
    }
    drop(editor);
    unit.define_needed(
        r#"define void @__gpukernel_acquired() alwaysinline {
             call void asm sideeffect "", "~{memory}"()
             ret void
           }"#,
    )
}

fn synchronizes(instruction: Value<'_>) -> bool {
    let by_call = instruction.callee().is_some_and(|callee| {
        let name = callee.name();
        let is_builtin = callee.is_intrinsic() || name.starts_with("__");
        callee.is_inline_asm()
            || (is_builtin && ["bar", "fence", "wait"].iter().any(|word| name.contains(word)))
    });
    by_call
        || instruction.is_ordered_access()
        || matches!(instruction.opcode(), Some(LLVMFence | LLVMAtomicRMW | LLVMAtomicCmpXchg))
}
