//! The variables that the host can reach, and the barrier for a grid, which counts in one of them.

use gpukernel_model::{ARRIVALS, Element, Global};

use super::{Build, params, symbols};
use crate::Outcome;
use crate::interface::{Function, Position};
use crate::llvm::{TypeKind, Unit, Value};
use crate::program::DeclaredGlobal;

/// Defines the barrier for a grid, if the unit calls it.
pub(super) fn define_grid_barrier(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    if Function::GridBarrier.calls(unit).is_empty() {
        return Ok(());
    }
    let positions = Position::each_axis().map(|(position, axis)| {
        format!("declare i32 @{}()\n", Function::Position(position, axis).symbol())
    });
    let text = include_str!("grid.ll").replace("POSITIONS", &positions.collect::<String>());
    unit.define_needed(&text.replace("DEVICE_SCOPE", build.traits.device_scope))
}

/// Describes each variable, under a symbol that every loader accepts.
pub(super) fn describe(build: &Build<'_>, unit: &Unit<'_>) -> Vec<Global> {
    let arrivals = unit.variable(ARRIVALS).and_then(DeclaredGlobal::plain);
    let all = build.program.globals.iter().chain(&arrivals);
    all.filter_map(|declared| describe_one(unit, declared, unit.variable(&declared.variable)?))
        .collect()
}

fn describe_one<'u>(
    unit: &'u Unit<'_>,
    declared: &DeclaredGlobal,
    variable: Value<'u>,
) -> Option<Global> {
    let rows = std::iter::successors(Some(variable.content_type()), |ty| match ty.kind() {
        TypeKind::Array { element, .. } => Some(element),
        _ => None,
    });
    let element: Element =
        declared.element.clone().or_else(|| params::element(unit.layout(), rows.last()?))?;
    let len = unit.layout().size(variable.content_type()).checked_div(element.size())?;
    if len == 0 || !matches!(variable.ty().address_space(), Some(0 | 1 | 4)) {
        return None;
    }
    unit.editor().expose(variable);
    let symbol = symbols::make_portable(unit, variable);
    Some(Global { name: declared.name.clone(), symbol, element, len })
}
