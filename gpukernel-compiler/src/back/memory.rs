//! Shared and private memory, in the forms that the code generators get right.

use gpukernel_model::{Chip, Diagnostic};
use inkwell::llvm_sys::LLVMOpcode;

use super::{Build, symbols};
use crate::Outcome;
use crate::llvm::{Unit, Value};
use crate::program::SHARED;

/// Refuses a shared variable with a value to start from, which LLVM would drop on NVIDIA.
pub(super) fn check_shared(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let mut variables = unit
        .variables()
        .into_iter()
        .filter(|variable| variable.ty().address_space() == Some(SHARED));
    match variables.find(|&it| {
        it.has_initial_value() && !it.users().is_empty() && !symbols::is_dynamic_shared(unit, it)
    }) {
        Some(variable) => Err(Diagnostic::error(format!(
            "the shared variable `{}` has an initial value, which no GPU can give it",
            variable.name()
        ))
        .at(build.locate_use(variable))
        .help("leave it uninitialised, and fill it in the kernel before a barrier")
        .into()),
        None => Ok(()),
    }
}

/// Code declares the dynamic shared memory as bytes and reads it as anything, since NVIDIA aligns
/// it for that. AMD would put it right behind the last static variable.
pub(super) fn align_dynamic_shared(unit: &Unit<'_>) {
    let (editor, layout) = (unit.editor(), unit.layout());
    for variable in unit.variables() {
        if variable.ty().address_space() == Some(SHARED)
            && symbols::is_dynamic_shared(unit, variable)
        {
            editor.raise_alignment(variable, layout.align(variable.content_type()).max(16));
        }
    }
}

/// Moves stack memory into the address space that the chip's data layout has it in. AMD knows no
/// other, and NVIDIA would convert the address twice.
pub(super) fn move_allocas(unit: &Unit<'_>, chip: Chip) {
    let own = if matches!(chip, Chip::Amd(_)) { 5 } else { 0 };
    let editor = unit.editor();
    for alloca in unit.instructions() {
        if alloca.opcode() == Some(LLVMOpcode::LLVMAlloca)
            && alloca.ty().address_space() != Some(own)
        {
            let moved = editor.alloca_before(
                alloca,
                alloca.content_type(),
                alloca.operands()[0],
                alloca.alignment(),
                alloca.ty(),
            );
            // A lifetime marker takes an `alloca` itself, not a cast of one.
            let is_marker = |user: &Value<'_>| {
                user.callee().is_some_and(|it| it.name().starts_with("llvm.lifetime."))
            };
            alloca.users().into_iter().filter(is_marker).for_each(|marker| editor.remove(marker));
            editor.replace(alloca, moved);
        }
    }
}
