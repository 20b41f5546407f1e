//! Moves a module's variables into memory that each load has for itself, as on a GPU.

use std::collections::HashSet;

use gpukernel_model::Storage;

use super::thread;
use crate::Outcome;
use crate::back::Build;
use crate::llvm::{Unit, Value};

/// The function that gives them their first values.
pub(super) const INITIALIZER: &str = "__gpukernel_initialize";

/// What GPUs align a variable to anyway, and code counts on.
const ALIGN: u64 = 16;

pub(super) fn move_variables(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<Option<Storage>> {
    if moving(unit).is_empty() {
        return Ok(None);
    }
    unit.define(&format!("define void @{INITIALIZER}() nounwind {{ ret void }}"))?;
    let (variables, layout, editor) = (moving(unit), unit.layout(), unit.editor());
    let end = unit.function(INITIALIZER).expect("it was just defined").first_instruction();
    let moved: HashSet<_> = variables.iter().copied().collect();
    for &variable in &variables {
        let (at, bytes) = (editor.at(end), layout.size(variable.content_type()));
        let is_blank = variable.is_blank();
        let has_addresses = variable.operands()[0].data().iter().any(|it| moved.contains(it));
        let value = editor.take_initial_value(variable);
        if is_blank {
            at.zero_memory(variable, bytes, 1);
        } else if has_addresses {
            at.zero_memory(variable, bytes, 1);
            at.store(value, variable, 1);
        } else {
            at.copy_memory(variable, editor.constant(value), bytes);
        }
    }

    let mut storage = Storage { align: ALIGN, ..Storage::default() };
    for variable in variables {
        let align = variable.alignment().max(layout.align(variable.content_type())).max(ALIGN);
        let place = [storage.bytes.next_multiple_of(align), layout.size(variable.content_type())];
        (storage.bytes, storage.align) = (place[0] + place[1], storage.align.max(align));
        let name = variable.name();
        let global = build
            .result
            .globals
            .iter()
            .find(|it| name.strip_prefix("gpukernel.") == Some(&it.symbol));
        storage.places.extend(global.map(|it| (it.symbol.clone(), place)));
        thread::relocate(&editor, variable, "__gpukernel_stored", &[editor.i64(place[0])]);
    }
    Ok(Some(storage))
}

/// The variables that can change, and the constants that hold the address of such a one.
fn moving<'u>(unit: &'u Unit<'_>) -> Vec<Value<'u>> {
    let own = |it: &Value<'_>| it.name().starts_with("gpukernel.") && !it.is_declaration();
    let variables = unit.variables().into_iter().filter(own);
    variables.filter(|it| it.data().into_iter().any(Value::can_change)).collect()
}
