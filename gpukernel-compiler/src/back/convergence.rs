//! Keeps LLVM from copying a barrier or a shuffle into the two sides of a branch.
//!
//! It leaves `convergent` calls alone, but never infers that attribute: a function that holds a
//! barrier would be copied freely. It does infer where the attribute can go.

use crate::llvm::Unit;

/// Takes every function, and every call of unknown code, to be convergent, as clang does.
pub(super) fn assume_everywhere(unit: &Unit<'_>) {
    let editor = unit.editor();
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        editor.set_attribute(function, "convergent", "");
        for call in function.instructions() {
            if call.callee().is_some_and(|callee| !callee.is_function()) {
                editor.set_call_attribute(call, "convergent");
            }
        }
    }
}
