//! Gives code what a GPU keeps in registers: which thread it is, and its block's shared memory.
//!
//! Both come from a struct that every function gets as its last parameter. A thread-local would
//! need no change of signature, but the optimiser could not see through it to vectorise a block.

use std::collections::HashMap;

use gpukernel_model::{Diagnostic, Target};

use crate::Outcome;
use crate::back::{Build, symbols};
use crate::llvm::{TypeKind, Unit, Value, expand_constant_users};
use crate::program::SHARED;

/// The device interface.
pub(super) fn prelude(target: &Target) -> String {
    let fields = [
        ("thread_id", "i32 1", 1024),
        ("block_id", "i32 0, i32 5", i32::MAX),
        ("block_dim", "i32 0, i32 6", 1025),
        ("grid_dim", "i32 0, i32 7", i32::MIN),
    ];
    let positions = fields.into_iter().flat_map(|(name, field, end)| {
        [("x", 0), ("y", 1), ("z", 2)].map(|(axis, index)| {
            format!(
                "define i32 @__gpukernel_{name}_{axis}() alwaysinline {{
                   %thread = call ptr @__gpukernel_thread()
                   %field = getelementptr %gpukernel.Thread, ptr %thread, i32 0, {field}, i32 {index}
                   %result = load i32, ptr %field, !range !{{i32 0, i32 {end}}}
                   ret i32 %result
                 }}\n"
            )
        })
    });
    // The shuffles by distance pass their site on to the one by lane.
    let shuffles = include_str!("../shuffles.ll").replace("(i64 %lanes", "(i32 %site, i64 %lanes");
    let shuffles = ["xor", "up", "down", "idx"]
        .into_iter()
        .fold(shuffles, |text, mode| text.replace(&format!("_{mode}("), &format!("_{mode}_at(")));
    let text = include_str!("prelude.ll").to_owned() + &shuffles + &positions.collect::<String>();
    text.replace("SUBGROUP_SIZE", &target.subgroup_size().to_string())
}

/// Turns shared variables into offsets in the block's memory. Gives the bytes that each of
/// `kernels` needs.
pub(super) fn place_shared_memory(
    build: &Build<'_>,
    unit: &Unit<'_>,
    kernels: &[String],
) -> Outcome<Vec<u32>> {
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
    let mut ends = vec![0_u32; kernels.len()];
    for variable in variables {
        let (name, arguments) = if symbols::is_dynamic_shared(unit, variable) {
            ("__gpukernel_dynamic_shared", Vec::new())
        } else {
            let users = users.remove(&variable).unwrap_or_default();
            let align = variable.alignment().max(layout.align(variable.content_type())).max(16);
            let offset = u64::from(users.iter().map(|&kernel| ends[kernel]).max().unwrap_or(0))
                .next_multiple_of(align);
            let end = i32::try_from(offset + layout.size(variable.content_type()))
                .map_err(|_| build.failure("it has more than 2 GiB of shared memory"))?;
            users.into_iter().for_each(|kernel| ends[kernel] = end as u32);
            ("__gpukernel_shared", vec![editor.i32(offset as u32)])
        };

        expand_constant_users(variable);
        let mut addresses = HashMap::new();
        for user in variable.users() {
            let Some(function) = user.parent() else { continue };
            let address = *addresses.entry(function).or_insert_with(|| {
                editor.call_before(function.instructions()[0], name, &arguments, variable.ty())
            });
            editor.replace_operand(user, variable, address);
        }
    }
    Ok(ends)
}

/// Adds the thread to the parameters of every function, and to the arguments of every call of one.
pub(super) fn pass_to_every_function(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let editor = unit.editor();
    let definitions: Vec<_> =
        unit.functions().into_iter().filter(|function| !function.is_declaration()).collect();
    let mut retyped = Vec::new();
    for function in definitions {
        let TypeKind::Function { result } = function.content_type().kind() else { continue };
        if function.content_type().to_string().ends_with("...)") {
            let name = function.name().replace("gpukernel.", "");
            return Err(Diagnostic::error(format!(
                "the variadic function `{name}` cannot be compiled for cpu"
            ))
            .at(build.locate_use(function))
            .into());
        }
        let params: Vec<_> =
            function.params().into_iter().map(Value::ty).chain([editor.pointer(0)]).collect();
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
                editor.append_argument(call, thread);
            }
        }
    }
    Ok(())
}
