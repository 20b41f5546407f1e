//! Shared and private memory, in the forms that the code generators get right.

use gpukernel_model::Diagnostic;
use inkwell::llvm_sys::LLVMOpcode;

use super::{Build, symbols};
use crate::Outcome;
use crate::interface::SHARED;
use crate::llvm::{Place, Unit, Value, demangle};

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
            demangle(&variable.name())
        ))
        .at(build.locate_use(variable))
        .help("leave it uninitialised, and fill it in the kernel before a barrier")
        .into()),
        None => Ok(()),
    }
}

/// Makes a local variable of each constant that holds an address in shared memory, as clang makes of
/// `float *both[] = {even, odd}`. Only a running block has such an address.
pub(super) fn localize_shared_addresses(unit: &Unit<'_>) {
    let editor = unit.editor();
    let is_shared = |it: &Value<'_>| it.is_variable() && it.ty().address_space() == Some(SHARED);
    for table in unit
        .variables()
        .into_iter()
        .filter(|it| it.is_read_only() && !it.name().starts_with("llvm."))
    {
        let Some(&value) = table.operands().first().filter(|it| it.data().iter().any(is_shared))
        else {
            continue;
        };
        editor.replace_in_functions(table, |start| {
            let copy = editor.alloca_before(
                start,
                value.ty(),
                editor.i32(1),
                table.alignment().max(8),
                table.ty(),
            );
            editor.at(start).store(value, copy, 1);
            copy
        });
        editor.define_as_zero(table);
    }
}

/// The most bytes that a variable can take up in an image.
const MAX_STORED_BYTES: u64 = 1 << 30;

/// Refuses variables that would exhaust the machine before any tool could refuse them.
pub(super) fn check_sizes(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let defined = unit.variables().into_iter().filter(|variable| !variable.is_declaration());
    for variable in defined.filter(|it| it.ty().address_space() != Some(SHARED)) {
        let bytes = unit.layout().size(variable.content_type());
        let most =
            if variable.is_blank() { build.traits.max_variable_bytes } else { MAX_STORED_BYTES };
        if bytes > most {
            let (name, chip) = (demangle(&variable.name()), build.target().chip());
            return Err(Diagnostic::error(format!(
                "`{name}` has {bytes} bytes, and {chip} allows it {most}"
            ))
            .at(build.locate_use(variable))
            .help("pass the data in a buffer")
            .into());
        }
    }
    Ok(())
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
pub(super) fn move_allocas(unit: &Unit<'_>, own: u32) {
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
                let intrinsic = user.callee().and_then(Value::intrinsic);
                matches!(intrinsic.as_deref(), Some("llvm.lifetime.start" | "llvm.lifetime.end"))
            };
            alloca.users().into_iter().filter(is_marker).for_each(|marker| editor.remove(marker));
            editor.replace(alloca, moved);
        }
    }
}

/// Has each call make the copies that its `byval` arguments stand for, unless those are in the
/// stack's address space already. AMD's code generator would pass such a one wrongly.
pub(super) fn copy_flat_arguments(unit: &Unit<'_>, own: u32) {
    let (editor, layout, kernels) = (unit.editor(), unit.layout(), unit.kernels());
    let flat = |values: Vec<Value<'_>>| {
        let is_flat = |at: &usize| values[*at].ty().address_space().is_some_and(|it| it != own);
        Vec::from_iter((0..values.len()).filter(is_flat))
    };
    for call in unit.instructions().into_iter().filter(|it| it.callee().is_some()) {
        for index in flat(call.arguments()) {
            let Some((ty, align)) = editor.take_byval(call, index) else { continue };
            let start = call.parent().expect("a call is in a function").first_instruction();
            let (original, align) = (call.arguments()[index], align.max(layout.align(ty)));
            let copy = editor.alloca_before(start, ty, editor.i32(1), align, original.ty());
            editor.at(call).copy_memory(copy, original, layout.size(ty));
            editor.set_operand(call, index, copy);
        }
    }
    for function in unit.functions().into_iter().filter(|it| !kernels.contains(it)) {
        for index in flat(function.params()) {
            editor.remove_attribute(function, Place::Param(index), "byval");
        }
    }
}

/// Aligns each local or shared variable as its accesses assume. Kernels fill an array of floats
/// through a `float4 *`, which goes unnoticed while it lies well or fits into registers.
pub(super) fn align_as_accessed(unit: &Unit<'_>) {
    let editor = unit.editor();
    let is_own = |it: &Value<'_>| {
        it.opcode() == Some(LLVMOpcode::LLVMAlloca)
            || it.is_variable() && it.ty().address_space() == Some(SHARED)
    };
    for instruction in unit.instructions() {
        let intrinsic = instruction.callee().and_then(Value::intrinsic).unwrap_or_default();
        let pointers = match instruction.opcode() {
            Some(LLVMOpcode::LLVMLoad) => 0..1,
            Some(LLVMOpcode::LLVMStore) => 1..2,
            _ if intrinsic.starts_with("llvm.memset") => 0..1,
            _ if intrinsic.starts_with("llvm.mem") => 0..2,
            _ => continue,
        };
        for at in pointers {
            let origins = instruction.operands()[at].origins().into_iter();
            for variable in origins.filter(is_own) {
                editor.raise_alignment(variable, instruction.assumed_alignment(at));
            }
        }
    }
}
