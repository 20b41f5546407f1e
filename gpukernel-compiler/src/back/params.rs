//! Lays out a kernel's parameters, and describes those that the front end left to the IR.

use gpukernel_model::{
    Access, Element, Field, Param, ParamType, Pointee, Role, Scalar, Slot, Struct,
};

use crate::llvm::{Layout, Place, Type, TypeKind, Value};
use crate::program::DeclaredParam;

/// Pairs the `declared` parameters with the function's. `None` if their numbers differ.
///
/// Both vendors put each parameter at the next multiple of its alignment, and the cpu follows them.
/// None is aligned to more than `max_align`, unless it says so.
pub(super) fn describe<'u>(
    layout: Layout<'u>,
    function: Value<'u>,
    declared: &[DeclaredParam],
    max_align: u64,
) -> Option<Vec<Param>> {
    let lowered = function.params();
    if declared.iter().map(|param| param.roles.len()).sum::<usize>() != lowered.len() {
        return None;
    }
    let (mut index, mut end) = (0, 0_u64);
    let params = declared.iter().map(|param| {
        let ty = param.ty.clone().unwrap_or_else(|| param_type(layout, function, index));
        let mut slots = Vec::new();
        for &role in &param.roles {
            let passed = passed(function, index);
            let stated = aggregate(function, index)
                .and(function.number_attribute(Place::Param(index), "align"));
            let align = layout.align(passed).min(max_align).max(stated.unwrap_or(1));
            let (offset, size) = (end.next_multiple_of(align), layout.size(passed));
            let role = if matches!(ty, ParamType::Pointer { .. }) { Role::Pointer } else { role };
            slots.push(Slot { role, offset: offset.try_into().ok()?, size: size.try_into().ok()? });
            (index, end) = (index + 1, offset + size);
        }
        Some(Param { name: param.name.clone(), ty, slots })
    });
    params.collect()
}

/// The aggregate that a parameter points to, if that is copied into the block of arguments.
pub(super) fn aggregate<'u>(function: Value<'u>, index: usize) -> Option<Type<'u>> {
    ["byval", "byref"]
        .into_iter()
        .find_map(|name| function.type_attribute(Place::Param(index), name))
}

/// The type of what a parameter takes up in the block of arguments.
fn passed<'u>(function: Value<'u>, index: usize) -> Type<'u> {
    aggregate(function, index).unwrap_or_else(|| function.params()[index].ty())
}

fn param_type<'u>(layout: Layout<'u>, function: Value<'u>, index: usize) -> ParamType {
    let ty = passed(function, index);
    match element(layout, ty) {
        Some(Element::Address) if aggregate(function, index).is_none() => {
            ParamType::Pointer { element: None, pointee: pointee(function, Place::Param(index)) }
        }
        Some(element) => ParamType::Value(element),
        None => ParamType::Unmapped(ty.to_string()),
    }
}

fn pointee(function: Value<'_>, place: Place) -> Pointee {
    let has = |name| function.has_attribute(place, name);
    let access = match (has("readonly") || has("readnone"), has("writeonly")) {
        (true, _) => Access::Read,
        (_, true) => Access::Write,
        _ => Access::ReadWrite,
    };
    Pointee {
        access,
        noalias: has("noalias"),
        nonnull: has("nonnull"),
        dereferenceable: function.number_attribute(place, "dereferenceable"),
        dereferenceable_or_null: function.number_attribute(place, "dereferenceable_or_null"),
        align: function.number_attribute(place, "align"),
    }
}

pub(super) fn element<'u>(layout: Layout<'u>, ty: Type<'u>) -> Option<Element> {
    let scalar = match ty.kind() {
        TypeKind::Integer { bits: 1 } => Scalar::Bool,
        TypeKind::Integer { bits: 8 } => Scalar::I8,
        TypeKind::Integer { bits: 16 } => Scalar::I16,
        TypeKind::Integer { bits: 32 } => Scalar::I32,
        TypeKind::Integer { bits: 64 } => Scalar::I64,
        TypeKind::Half => Scalar::F16,
        TypeKind::BFloat => Scalar::Bf16,
        TypeKind::Float => Scalar::F32,
        TypeKind::Double => Scalar::F64,
        // Flat, global and constant memory: what a host can hold an address of.
        TypeKind::Pointer { address_space: 0 | 1 | 4 } => return Some(Element::Address),
        TypeKind::Vector { element: lane, lanes } => {
            // A vector packs its booleans into bits.
            return match element(layout, lane)? {
                Element::Scalar(scalar) if scalar != Scalar::Bool && lanes.is_power_of_two() => {
                    Some(Element::Vector { scalar, lanes })
                }
                _ => None,
            };
        }
        TypeKind::Array { element: item, length } => {
            return Some(Element::Array {
                element: Box::new(element(layout, item)?),
                length: length.try_into().ok()?,
            });
        }
        TypeKind::Struct { name, fields, .. } => {
            let fields = fields.into_iter().enumerate().map(|(index, field)| {
                let offset = layout.field_offset(ty, index);
                // Rust cannot lend out the misaligned field of a packed struct.
                let element =
                    element(layout, field).filter(|_| layout.align(field) <= layout.align(ty))?;
                Some(Field { name: None, offset: offset.try_into().ok()?, element })
            });
            return Some(Element::Struct(Struct {
                name: name.map(|name| {
                    name.trim_start_matches("struct.").trim_start_matches("class.").to_owned()
                }),
                size: layout.size(ty).try_into().ok()?,
                align: layout.align(ty).try_into().ok()?,
                fields: fields.collect::<Option<_>>()?,
            }));
        }
        _ => return None,
    };
    Some(Element::Scalar(scalar))
}
