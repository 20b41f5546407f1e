//! Keeps LLVM from moving a load to before the point where another thread has written.
//!
//! To a kernel's author, `noalias` says that no other parameter reaches the buffer. To LLVM it also
//! says that no other thread does, so LLVM would reuse a value loaded before a barrier after it
//! (<https://github.com/llvm/llvm-project/pull/211507>).

use super::Build;
use crate::interface::Function;
use crate::llvm::{Place, Unit, Value};
use crate::program::DECLARED_CONSTANT;

/// Drops `noalias` from the written parameters of each function that can synchronise with other
/// threads. Read-only ones keep it, and with it all that the optimiser gains from it.
pub(super) fn allow_other_threads(build: &Build<'_>, unit: &Unit<'_>) {
    let synchronizes = |instruction| synchronizes(build, instruction);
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

/// The GPUs' load vectoriser lifts a load over any other, even one that acquires
/// (<https://github.com/llvm/llvm-project/pull/208631>). It stops at inline assembly, so an empty
/// piece follows each of those.
pub(super) fn fence_acquiring_loads(unit: &Unit<'_>) {
    let editor = unit.editor();
    let loads = unit.instructions().into_iter().filter(|it| it.is_acquiring_load());
    for next in loads.filter_map(Value::next) {
        editor.at(next).assembly("", &[], &[], editor.void());
    }
}

/// Whether other threads' writes can become visible at this instruction itself.
fn synchronizes(build: &Build<'_>, instruction: Value<'_>) -> bool {
    let Some(callee) = instruction.callee().filter(|callee| callee.is_function()) else {
        return instruction.may_synchronize();
    };
    let is_solitary = build.traits.solitary.iter().any(|it| callee.name().starts_with(it));
    match Function::of(callee) {
        Some(function) => function.definition().orders_memory,
        None => callee.is_declaration() && !is_solitary && instruction.may_synchronize(),
    }
}
