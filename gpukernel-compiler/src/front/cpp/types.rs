//! What each C++ type is to a launch.

use gpukernel_model::{Access, Element, Field, ParamType, Pointee, Scalar, Struct};

use crate::llvm::{Member, Qualifier, SourceType};

/// The structs of CUDA and HIP that hold one number.
const NUMBERS: [(&str, Scalar); 4] = [
    ("__half", Scalar::F16),
    ("__nv_bfloat16", Scalar::Bf16),
    ("__hip_bfloat16", Scalar::Bf16),
    ("hip_bfloat16", Scalar::Bf16),
];

/// Their vector types, each of which ends in its number of lanes.
#[rustfmt::skip]
const VECTORS: [(&str, Scalar); 15] = [
    ("char", Scalar::I8), ("short", Scalar::I16), ("int", Scalar::I32),
    ("long", Scalar::I64), ("longlong", Scalar::I64),
    ("uchar", Scalar::U8), ("ushort", Scalar::U16), ("uint", Scalar::U32),
    ("ulong", Scalar::U64), ("ulonglong", Scalar::U64),
    ("float", Scalar::F32), ("double", Scalar::F64),
    ("__half", Scalar::F16), ("__nv_bfloat16", Scalar::Bf16), ("__hip_bfloat16", Scalar::Bf16),
];

pub(super) fn of_param(ty: &SourceType) -> ParamType {
    let Some(target) = layers(ty).find_map(|layer| match layer {
        SourceType::Pointer { target } => Some(target),
        _ => None,
    }) else {
        return element(ty).map_or_else(|| ParamType::Unmapped(spelling(ty)), ParamType::Value);
    };
    let access = if is_const(target) { Access::Read } else { Access::ReadWrite };
    ParamType::Pointer {
        element: element(target),
        pointee: Pointee { access, ..Pointee::default() },
    }
}

/// `ty`, and then each type that it names, qualifies or is an array of.
fn down_to_elements(ty: &SourceType) -> impl Iterator<Item = &SourceType> {
    std::iter::successors(Some(ty), |ty| match ty {
        SourceType::Array { element, .. } => Some(element),
        _ => layers(ty).nth(1),
    })
}

/// An array is as constant as its elements.
pub(super) fn is_const(ty: &SourceType) -> bool {
    down_to_elements(ty)
        .any(|it| matches!(it, SourceType::Qualified { qualifier: Qualifier::Const, .. }))
}

/// The type of a variable, or of its elements if it is an array of any rank.
pub(super) fn of_variable(ty: &SourceType) -> Option<Element> {
    let inner = down_to_elements(ty).filter_map(|it| match it {
        SourceType::Array { element, is_vector: false, .. } => Some(&**element),
        _ => None,
    });
    element(inner.last().unwrap_or(ty))
}

/// The type as C++ writes it, with no qualifiers but the `const` behind a pointer.
pub(super) fn spelling(ty: &SourceType) -> String {
    match ty {
        SourceType::Number { name, .. }
        | SourceType::Alias { name, .. }
        | SourceType::Record { name, .. }
        | SourceType::Other { name } => name.clone(),
        SourceType::Qualified { base, .. } => spelling(base),
        SourceType::Pointer { target } => {
            let is_const =
                matches!(**target, SourceType::Qualified { qualifier: Qualifier::Const, .. });
            format!("{}{} *", if is_const { "const " } else { "" }, spelling(target))
        }
        SourceType::Array { element, length, .. } => format!("{}[{length}]", spelling(element)),
    }
}

/// `ty`, and then what each of its names and qualifiers stands for.
fn layers(ty: &SourceType) -> impl Iterator<Item = &SourceType> {
    std::iter::successors(Some(ty), |ty| match ty {
        SourceType::Alias { base, .. } | SourceType::Qualified { base, .. } => Some(base),
        _ => None,
    })
}

/// `None` for what Rust has no type for, or no size of.
pub(super) fn element(ty: &SourceType) -> Option<Element> {
    match ty {
        SourceType::Number { name, encoding, bytes } => {
            encoding.scalar(name, *bytes).map(Element::Scalar)
        }
        SourceType::Qualified { base, .. } => element(base),
        SourceType::Pointer { .. } => Some(Element::Address),
        SourceType::Alias { name, base } => Some(match (element(base)?, name.as_str()) {
            (Element::Scalar(Scalar::U64), "size_t" | "std::size_t") => {
                Element::Scalar(Scalar::Index64)
            }
            // HIP's vector types are aliases, and so are the names of C's structs.
            (Element::Struct(layout), _) => {
                well_known(name, &layout).unwrap_or(Element::Struct(Struct {
                    name: layout.name.or(Some(name.clone())),
                    ..layout
                }))
            }
            (other, _) => other,
        }),
        SourceType::Array { element: item, length, is_vector } => {
            let length = (*length).try_into().ok()?;
            match element(item)? {
                item if !is_vector => Some(Element::Array { element: Box::new(item), length }),
                Element::Scalar(scalar) if scalar != Scalar::Bool && length.is_power_of_two() => {
                    Some(Element::Vector { scalar, lanes: length })
                }
                _ => None,
            }
        }
        SourceType::Record { name, bytes, align, members, .. } => {
            let layout = record(name, (*bytes).try_into().ok()?, *align, members)?;
            Some(well_known(name, &layout).unwrap_or(Element::Struct(layout)))
        }
        SourceType::Other { .. } => None,
    }
}

/// What a struct of the vendors' stands for, whichever header's insides it has.
fn well_known(name: &str, layout: &Struct) -> Option<Element> {
    let find = |table: &[(&str, Scalar)], name| {
        table.iter().find(|&&(known, _)| known == name).map(|&(_, scalar)| scalar)
    };
    let element = find(&NUMBERS, name).map(Element::Scalar).or_else(|| {
        let (lane, lanes) = name.split_at_checked(name.len().checked_sub(1)?)?;
        let (scalar, lanes) = (find(&VECTORS, lane)?, lanes.parse::<u32>().ok()?);
        Some(match lanes.is_power_of_two() && layout.align == layout.size {
            true => Element::Vector { scalar, lanes },
            false => Element::Array { element: Box::new(Element::Scalar(scalar)), length: lanes },
        })
    })?;
    ([element.size(), element.align()] == [layout.size, layout.align].map(u64::from))
        .then_some(element)
}

/// A union, or a struct with bit-fields, is only its bytes.
fn record(name: &str, size: u32, stated_align: u32, members: &[Member]) -> Option<Struct> {
    let (mut fields, mut align, mut most_align) =
        (Vec::new(), 1, 1 << size.trailing_zeros().min(31));
    for member in members {
        let (offset, element) = (u32::try_from(member.offset).ok()?, element(&member.ty)?);
        let natural = u32::try_from(element.align()).ok()?.max(member.align);
        align = align.max(natural);
        // Packing shows only in where things lie.
        if !member.is_bit_field && !offset.is_multiple_of(natural) {
            most_align = most_align.min(1 << offset.trailing_zeros());
        }
        match element {
            // The fields of a base or of an anonymous struct count as this one's.
            Element::Struct(inner) if member.name.is_empty() => {
                fields.extend(
                    inner
                        .fields
                        .into_iter()
                        .map(|field| Field { offset: offset + field.offset, ..field }),
                );
            }
            element => fields.push(Field {
                name: Some(member.name.clone()).filter(|name| !name.is_empty()),
                offset,
                element,
            }),
        }
    }

    fields.sort_by_key(|field| field.offset);
    let overlap = |pair: &[Field]| {
        u64::from(pair[0].offset) + pair[0].element.size() > u64::from(pair[1].offset)
    };
    if fields.windows(2).any(overlap) || members.iter().any(|member| member.is_bit_field) {
        let element =
            Element::Array { element: Box::new(Element::Scalar(Scalar::U8)), length: size };
        fields = vec![Field { name: Some("bytes".to_owned()), offset: 0, element }];
    }
    let name = Some(name.to_owned()).filter(|name| !name.is_empty());
    Some(Struct { name, size, align: align.min(most_align).max(stated_align), fields })
}
