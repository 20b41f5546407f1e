//! Gives code what a GPU keeps in registers: which thread it is, and its block's shared memory.
//!
//! Both come from a struct that every function gets as its last parameter. A thread-local would
//! need no change of signature, but the optimiser could not see through it to vectorise a block.

use std::collections::HashMap;

use gpukernel_model::{Diagnostic, Target};

use inkwell::llvm_sys::LLVMOpcode::LLVMAddrSpaceCast;

use super::flatten::is_after_failure;
use crate::Outcome;
use crate::back::{Build, symbols};
use crate::interface::{Function, Position, SHARED};
use crate::llvm::{Editor, TypeKind, Unit, Value, demangle};

/// The size of a `Block`, and of that struct, in which the thread's position follows one.
pub(super) const BLOCK_BYTES: u64 = 96;
pub(super) const BYTES: u64 = BLOCK_BYTES + 12;

/// The device interface, but for the functions that only call others.
pub(super) fn prelude(target: &Target) -> String {
    let positions = Position::each_axis().map(|(position, axis)| {
        let (field, end) = match position {
            Position::ThreadId => ("i32 1", 1024),
            Position::BlockId => ("i32 0, i32 5", i32::MAX),
            Position::BlockDim => ("i32 0, i32 6", 1025),
            Position::GridDim => ("i32 0, i32 7", i32::MIN),
        };
        let (symbol, index) = (Function::Position(position, axis).symbol(), axis as u32);
        format!(
            "define i32 @{symbol}() alwaysinline {{
               %thread = call ptr @__gpukernel_thread()
               %field = getelementptr %gpukernel.Thread, ptr %thread, i32 0, {field}, i32 {index}
               %result = load i32, ptr %field, !range !{{i32 0, i32 {end}}}
               ret i32 %result
             }}\n"
        )
    });
    concat!(
        include_str!("prelude.ll"),
        include_str!("bases.ll"),
        include_str!("checks.ll"),
        include_str!("split/lanes.ll")
    )
    .replace("SUBGROUP_SIZE", &target.subgroup_size().to_string())
        + &positions.collect::<String>()
}

/// Turns shared variables into offsets in the block's memory. Gives the offset and the size of
/// those of each of `kernels`, in order.
pub(super) fn place_shared_memory(
    build: &Build<'_>,
    unit: &Unit<'_>,
    kernels: &[String],
) -> Outcome<Vec<Vec<[u32; 2]>>> {
    let (layout, editor) = (unit.layout(), unit.editor());
    let mut variables = unit.variables();
    variables.retain(|variable| variable.ty().address_space() == Some(SHARED));

    // A variable goes after all those that one of its kernels has already.
    let mut users = HashMap::<_, Vec<_>>::new();
    for (index, kernel) in kernels.iter().filter_map(|name| unit.function(name)).enumerate() {
        kernel
            .reachable()
            .into_iter()
            .for_each(|global| users.entry(global).or_default().push(index));
    }
    let mut places = vec![Vec::<[u32; 2]>::new(); kernels.len()];
    for variable in variables {
        let (name, arguments) = if symbols::is_dynamic_shared(unit, variable) {
            ("__gpukernel_dynamic_shared", Vec::new())
        } else {
            let users = users.remove(&variable).unwrap_or_default();
            let align = variable.alignment().max(layout.align(variable.content_type())).max(16);
            let ends =
                users.iter().filter_map(|&kernel| places[kernel].last()).map(|it| it[0] + it[1]);
            let offset = u64::from(ends.max().unwrap_or(0)).next_multiple_of(align);
            let end = i32::try_from(offset + layout.size(variable.content_type()))
                .map_err(|_| build.failure("it has more than 2 GiB of shared memory"))?;
            let place = [offset as u32, end as u32 - offset as u32];
            users.into_iter().for_each(|kernel| places[kernel].push(place));
            ("__gpukernel_shared", vec![editor.i32(offset as u32)])
        };

        relocate(&editor, variable, name, &arguments);
    }
    Ok(places)
}

/// Has each function that uses `variable` ask the prelude's function `name` for its address.
pub(super) fn relocate<'u>(
    editor: &Editor<'u>,
    variable: Value<'u>,
    name: &str,
    arguments: &[Value<'u>],
) {
    editor.replace_in_functions(variable, |start| {
        let generic = editor.call_before(start, name, arguments, editor.pointer(0));
        editor.at(start).cast(LLVMAddrSpaceCast, generic, variable.ty())
    });
}

/// Adds the thread to the parameters of every function, and to the arguments of every call of one.
pub(super) fn pass_to_every_function(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let editor = unit.editor();
    let definitions: Vec<_> =
        unit.functions().into_iter().filter(|function| !function.is_declaration()).collect();
    let mut retyped = Vec::new();
    for function in definitions {
        let TypeKind::Function { result, mut params, is_variadic } = function.content_type().kind()
        else {
            continue;
        };
        if is_variadic {
            let name = demangle(&function.name().replace("gpukernel.", ""));
            return Err(Diagnostic::error(format!(
                "the variadic function `{name}` cannot be compiled for cpu"
            ))
            .at(build.locate_use(function))
            .into());
        }
        params.push(editor.pointer(0));
        retyped.push(editor.retype(function, result, &params));
    }

    for function in retyped {
        let Some(&thread) = function.params().last() else { continue };
        // The prelude's indirect calls go to the run time; the source's go to its own functions.
        let is_sources = function.name().starts_with("gpukernel.");
        for call in function.instructions() {
            let Some(callee) = call.callee() else { continue };
            if callee.name() == "__gpukernel_thread" {
                editor.replace(call, thread);
            } else if if callee.is_function() { !callee.is_declaration() } else { is_sources } {
                // What prepares a failure's message gets a copy, so that the original can stay in registers.
                let mut passed = thread;
                if callee.is_function() && is_after_failure(callee) && !is_after_failure(function) {
                    passed = editor
                        .at(function.first_instruction())
                        .local(editor.array(editor.integer(8), BYTES), 8);
                    editor.at(call).copy_memory(passed, thread, BYTES);
                }
                editor.append_argument(call, passed);
            }
        }
    }
    Ok(())
}
