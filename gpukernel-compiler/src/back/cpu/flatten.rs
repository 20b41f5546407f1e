//! Makes each kernel one function, with its pointers out of memory and in view.
//!
//! Threads that call a barrier's function from two places must not seem to meet, and a check must
//! see which memory an address is derived from. Nothing here may drop or move an access.

use std::collections::HashMap;
use std::mem::replace;

use inkwell::llvm_sys::LLVMOpcode::LLVMAlloca;

use super::AMD_BARRIER;
use crate::Outcome;
use crate::back::Build;
use crate::interface::Function;
use crate::llvm::{Editor, Place, Unit, Value};
use crate::program::AFTER_FAILURE;

/// The most instructions that a function may have, with all that it calls, to be inlined for no
/// better reason. A few levels of functions that each call the next twice would never end.
const MOST_INSTRUCTIONS: usize = 20_000;

pub(super) const NULL_IS_VALID: &str = "null_pointer_is_valid";

pub(super) fn inline(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    let (editor, kernels, mut sizes) = (unit.editor(), unit.kernels(), HashMap::new());
    let ours = Function::Barrier.symbol();
    let barriers = [AMD_BARRIER, &ours].into_iter().filter_map(|it| unit.function(it));
    let waiting = Vec::from_iter(barriers.flat_map(Value::callers));
    for function in unit.functions().into_iter().filter(|it| !it.is_declaration()) {
        editor.remove_attribute(function, Place::Function, "optnone");
        // Otherwise LLVM drops the way to an access through null.
        editor.set_attribute(function, NULL_IS_VALID, "");
        if is_after_failure(function) {
            leave_unoptimized(&editor, function);
        } else if kernels.contains(&function) {
            copy_params(unit, function);
        } else if waiting.contains(&function) || size(function, &mut sizes) <= MOST_INSTRUCTIONS {
            editor.remove_attribute(function, Place::Function, "noinline");
            editor.set_attribute(function, "alwaysinline", "");
        }
    }
    drop(editor);
    build
        .machine
        .run(unit, "always-inline,function(mem2reg)")
        .map_err(|error| build.failure(&error))
}

pub(super) fn leave_unoptimized<'u>(editor: &Editor<'u>, function: Value<'u>) {
    for attribute in ["alwaysinline", "optsize", "minsize"] {
        editor.remove_attribute(function, Place::Function, attribute);
    }
    ["noinline", "optnone"].iter().for_each(|it| editor.set_attribute(function, it, ""));
}

/// Turns the local variables that are only read and written in known places into plain values.
pub(super) fn dissolve_locals(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    let run = |unit: &mut Unit<'_>, passes| {
        build.machine.run(unit, passes).map_err(|it| build.failure(&it))
    };
    let count = |unit: &Unit<'_>| {
        unit.instructions().iter().filter(|it| it.opcode() == Some(LLVMAlloca)).count()
    };
    run(
        unit,
        "function(scalarize-masked-mem-intrin,sroa,early-cse,simplifycfg<no-speculate-blocks>)",
    )?;
    // A local that held another's address, as a closure does, leaves it in dead phis.
    let mut before = usize::MAX;
    while replace(&mut before, count(unit)) > before {
        run(unit, "function(adce,sroa)")?;
    }
    working(unit).into_iter().for_each(Value::unpack_pointers);
    Ok(())
}

pub(super) fn is_after_failure(function: Value<'_>) -> bool {
    function.has_attribute(Place::Function, AFTER_FAILURE)
}

/// The functions that run while all is well.
pub(super) fn working<'u>(unit: &'u Unit<'_>) -> Vec<Value<'u>> {
    unit.functions()
        .into_iter()
        .filter(|&it| !it.is_declaration() && !is_after_failure(it))
        .collect()
}

/// Its instructions and those of all its calls. There is no end to those of a recursion.
fn size<'u>(function: Value<'u>, known: &mut HashMap<Value<'u>, usize>) -> usize {
    if function.is_declaration() || is_after_failure(function) {
        return 0;
    }
    if let Some(&size) = known.get(&function) {
        return size;
    }
    known.insert(function, usize::MAX);
    let instructions = function.instructions();
    let callees = instructions.iter().filter_map(|it| it.callee()).filter(|it| it.is_function());
    let total = callees.fold(instructions.len(), |sum, it| sum.saturating_add(size(it, known)));
    known.insert(function, total);
    total
}

/// Has each thread make its own copy of a parameter that is passed by value, as a local variable.
fn copy_params<'u>(unit: &'u Unit<'_>, kernel: Value<'u>) {
    let (editor, layout, start) = (unit.editor(), unit.layout(), kernel.instructions()[0]);
    for (index, param) in
        kernel.params().into_iter().enumerate().filter(|_| kernel.users().is_empty())
    {
        let place = Place::Param(index);
        let Some(ty) = kernel.type_attribute(place, "byval") else { continue };
        let align = kernel.number_attribute(place, "align").unwrap_or(layout.align(ty));
        let copy = editor.alloca_before(start, ty, editor.i32(1), align, param.ty());
        editor.replace_uses(param, copy);
        editor.at(start).copy_memory(copy, param, layout.size(ty));
        editor.pass_by_reference(kernel, index);
    }
}
