//! The attributes of kernels that `nvidia.h` passes through clang as annotations.

use crate::llvm::{Unit, Value};

const ATTRIBUTES: [&str; 2] = ["nvvm.cluster_dim", "nvvm.maxnreg"];

/// Gives each function the attributes that it is annotated with.
pub(super) fn apply(unit: &Unit<'_>) {
    let editor = unit.editor();
    let lists = unit.variables().into_iter().filter(|it| it.name() == "llvm.global.annotations");
    for annotation in lists.flat_map(items) {
        let [function, name, _file, _line, arguments] = annotation.operands()[..] else { continue };
        let name = name.as_c_string().unwrap_or_default();
        let numbers: Vec<_> =
            items(arguments).filter_map(Value::as_integer).map(|it| it.to_string()).collect();
        if function.is_function() && ATTRIBUTES.contains(&&*name) && !numbers.is_empty() {
            editor.set_attribute(function, &name, &numbers.join(","));
        }
    }
}

/// The parts of what a variable holds.
fn items(variable: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    variable.operands().into_iter().flat_map(Value::operands)
}
