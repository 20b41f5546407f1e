//! Lets a debugger see a thread's variables and its position.

use gpukernel_model::{Element, ParamType, Role};

use super::flatten;
use crate::back::Build;
use crate::interface::{Axis, Function, Position};
use crate::llvm::{Unit, Value};

pub(super) fn show_variables(build: &Build<'_>, unit: &Unit<'_>, kernels: &[String]) {
    let editor = unit.editor();
    for (function, kernel) in kernels.iter().filter_map(|it| unit.function(it)).zip(build.kernels())
    {
        if function.declaration().is_some_and(|it| !it.params.is_empty()) {
            continue;
        }
        // The source's own debug information names none.
        let slots = kernel
            .params
            .iter()
            .enumerate()
            .flat_map(|it| it.1.slots.iter().map(move |slot| (it, slot)));
        for (number, (((index, param), slot), value)) in (1..).zip(slots.zip(function.params())) {
            let name = param.name.clone().unwrap_or_else(|| format!("arg{index}"));
            let name = match slot.role {
                Role::Value | Role::Pointer => name,
                Role::Offset => format!("{name}_offset"),
                Role::Size(dimension) => format!("{name}_size{dimension}"),
                Role::Stride(dimension) => format!("{name}_stride{dimension}"),
            };
            let target = match &param.ty {
                ParamType::Memref(memref) => Some(&memref.element),
                ParamType::Pointer { element, .. } => element.as_ref(),
                ParamType::Value(_) | ParamType::Unmapped(_) => None,
            };
            let target = target.and_then(|it| {
                if let Element::Scalar(scalar) = it { Some(editor.scalar(*scalar)) } else { None }
            });
            let at = editor.at(function.first_instruction());
            let home = at.local(value.ty(), 16);
            at.keep(value, home);
            home.show(&name, number, target);
        }
    }
    for function in flatten::working(unit) {
        function.pin_variables();
        let (start, number) = (Value::first_instruction(function), editor.integer(32));
        for (position, name) in
            Position::ALL.into_iter().zip(["threadIdx", "blockIdx", "blockDim", "gridDim"])
        {
            let home = editor.at(start).local(editor.array(number, 3), 4);
            for axis in Axis::ALL {
                let value = editor.call_before(
                    start,
                    &Function::Position(position, axis).symbol(),
                    &[],
                    number,
                );
                editor
                    .at(start)
                    .keep(value, editor.at(start).offset(home, editor.i64(4 * axis as u64)));
            }
            home.show(name, 0, None);
        }
    }
}
