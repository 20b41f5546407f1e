//! From MLIR's locations to lines and columns.

use std::collections::BTreeMap;

use gpukernel_model::Location;

use super::ir::{Location as MlirLocation, Op, has_debug_scope};

/// What MLIR calls a buffer that it was given no name for: the source itself.
fn is_own(file: &str) -> bool {
    file.is_empty() || file == "-"
}

/// The innermost position in a location, which may be named, fused or a chain of calls.
pub(super) fn of(location: MlirLocation<'_>) -> Option<Location> {
    let Some((file, line, column)) = location.as_position() else {
        return location.parts().into_iter().find_map(of);
    };
    let line = u32::try_from(line).ok().filter(|&line| line != 0)?;
    let column = u32::try_from(column).unwrap_or(0);
    Some(Location { file: (!is_own(&file)).then_some(file), line, column })
}

impl Op<'_> {
    /// Where this is in the source, or else the nearest operation around it.
    pub(super) fn position(self) -> Option<Location> {
        std::iter::once(self).chain(self.ancestors()).find_map(|op| of(op.location()))
    }
}

/// The name of the operation at each position, but for positions that a source gives to several.
pub(super) fn operations(root: Op<'_>) -> BTreeMap<Location, String> {
    let mut names = BTreeMap::new();
    for op in root.walk() {
        // A terminator that is not written out has the position of the operation around it.
        let is_implied =
            op.results().is_empty() && op.parent().is_some_and(|it| it.location() == op.location());
        if let Some(position) = of(op.location()).filter(|_| !is_implied) {
            names.entry(position).or_insert(Some(op.name())).take_if(|name| *name != op.name());
        }
    }
    names.into_iter().filter_map(|(position, name)| Some((position, name?.to_owned()))).collect()
}

/// Gives each operation a plain position that names its file, for the line tables. A module that
/// brings debug information of its own is left as it is.
pub(super) fn name_files(root: Op<'_>, own_name: &str) {
    let context = root.module().context();
    let ops = root.walk();
    let has_scope = |op: &Op<'_>| op.name() == "llvm.func" && has_debug_scope(op.location());
    if ops.iter().any(has_scope) {
        return;
    }
    for op in ops {
        let Location { file, line, column } =
            op.position().unwrap_or(Location { file: None, line: 0, column: 0 });
        op.set_location(context.location(file.as_deref().unwrap_or(own_name), line, column));
    }
}
