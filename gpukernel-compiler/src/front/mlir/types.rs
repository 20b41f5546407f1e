//! What MLIR's types are made of, and what the manifest calls them.

use gpukernel_model::{Element, Scalar};

use super::ir::{Kind, MemRefType, Type, keyword_of, vector_shape};
use crate::interface::Float;

/// The scalar type of a vector and its shape. Any other type is its own scalar, and has no shape.
pub(super) fn lanes(ty: Type<'_>) -> (Type<'_>, Option<Vec<u64>>) {
    vector_shape(ty).map_or((ty, None), |(scalar, shape)| (scalar, Some(shape)))
}

/// The shape of a vector. A scalar's is empty.
pub(super) fn shape_of(ty: Type<'_>) -> Vec<u64> {
    lanes(ty).1.unwrap_or_default()
}

/// The spelling of a type of this shape, or of a scalar if there is none.
pub(super) fn shaped(scalar: impl std::fmt::Display, shape: Option<&[u64]>) -> String {
    match shape {
        Some(shape) => format!(
            "vector<{}{scalar}>",
            shape.iter().map(|size| format!("{size}x")).collect::<String>()
        ),
        None => scalar.to_string(),
    }
}

/// The width of an integer, an index or a float.
pub(super) fn bits(scalar: Type<'_>, index_bits: u32) -> Option<u32> {
    match Kind::of(scalar) {
        Kind::Index => Some(index_bits),
        Kind::Integer { bits, .. } => Some(bits),
        Kind::Float(Float::F16 | Float::Bf16) => Some(16),
        Kind::Float(Float::F32) => Some(32),
        Kind::Float(Float::F64) => Some(64),
        _ => None,
    }
}

/// The distance between two elements of a memref. LLVM pads numbers and rows to a power of two.
pub(super) fn size(ty: Type<'_>, index_bits: u32) -> Option<u64> {
    let (scalar, mut shape) = (lanes(ty).0, shape_of(ty));
    let padded = bits(scalar, index_bits).map(|bits| {
        let row = (u64::from(bits) * shape.pop().unwrap_or(1)).div_ceil(8).next_power_of_two();
        row * shape.iter().product::<u64>()
    });
    padded.or_else(|| Some(element(ty, index_bits)?.size()))
}

/// The memory that a memref lies in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Flat,
    Global,
    Workgroup,
    Private,
    Other(u32),
}

impl Space {
    /// `None` for a memory space that a vendor's dialect defines.
    pub(super) fn of(memref: MemRefType<'_>) -> Option<Self> {
        let Some(space) = memref.memory_space() else { return Some(Self::Flat) };
        let number = space.as_integer();
        Some(match (number, keyword_of(space).as_deref()) {
            (Some(0), _) => Self::Flat,
            (Some(1), _) | (_, Some("global")) => Self::Global,
            (Some(3), _) | (_, Some("workgroup")) => Self::Workgroup,
            (Some(5), _) | (_, Some("private")) => Self::Private,
            (number, _) => Self::Other(number?.try_into().ok()?),
        })
    }
}

/// The manifest's name for a type, if it is plain data.
pub(super) fn element(ty: Type<'_>, index_bits: u32) -> Option<Element> {
    if let (scalar, Some(shape)) = lanes(ty) {
        let (&lanes, rows) = shape.split_last().unwrap_or((&1, &[]));
        let row = match element(scalar, index_bits)? {
            // A vector packs its booleans into bits.
            Element::Scalar(scalar) if scalar != Scalar::Bool && lanes.is_power_of_two() => {
                Element::Vector { scalar, lanes: lanes.try_into().ok()? }
            }
            _ => return None,
        };
        return rows.iter().try_rfold(row, |row, &length| {
            Some(Element::Array { element: Box::new(row), length: length.try_into().ok()? })
        });
    }
    Some(match Kind::of(ty) {
        Kind::Complex(part) => Element::Array {
            element: Box::new(Element::Scalar(scalar(part, index_bits)?)),
            length: 2,
        },
        Kind::Pointer { address_space: 0 | 1 } => Element::Address,
        _ => Element::Scalar(scalar(ty, index_bits)?),
    })
}

fn scalar(ty: Type<'_>, index_bits: u32) -> Option<Scalar> {
    Some(match Kind::of(ty) {
        Kind::Integer { bits, is_unsigned } => match (bits, is_unsigned) {
            (1, false) => Scalar::Bool,
            (8, false) => Scalar::I8,
            (16, false) => Scalar::I16,
            (32, false) => Scalar::I32,
            (64, false) => Scalar::I64,
            (8, true) => Scalar::U8,
            (16, true) => Scalar::U16,
            (32, true) => Scalar::U32,
            (64, true) => Scalar::U64,
            _ => return None,
        },
        Kind::Index if index_bits == 32 => Scalar::Index32,
        Kind::Index => Scalar::Index64,
        Kind::Float(Float::F16) => Scalar::F16,
        Kind::Float(Float::Bf16) => Scalar::Bf16,
        Kind::Float(Float::F32) => Scalar::F32,
        Kind::Float(Float::F64) => Scalar::F64,
        // Rust has no 8-bit floats, so these travel as their bits.
        Kind::OtherFloat(8) => Scalar::U8,
        _ => return None,
    })
}

/// The type of a memref's pointers. Private memory counts as flat, as it does but on AMD.
pub(super) fn pointer(memref: MemRefType<'_>) -> Option<String> {
    let number = match Space::of(memref)? {
        Space::Private if keyword_of(memref.memory_space()?).is_none() => 5,
        Space::Flat | Space::Private => 0,
        Space::Global => 1,
        Space::Workgroup => 3,
        Space::Other(number) => number,
    };
    Some(format!("!llvm.ptr<{number}>"))
}

/// The struct that MLIR lowers a memref to: two pointers, the offset, the sizes and the strides.
pub(super) fn descriptor(memref: MemRefType<'_>, index_bits: u32) -> Option<String> {
    let (pointer, rank) = (pointer(memref)?, memref.rank());
    let arrays = format!(", array<{rank} x i{index_bits}>").repeat(if rank == 0 { 0 } else { 2 });
    Some(format!("!llvm.struct<({pointer}, {pointer}, i{index_bits}{arrays})>"))
}
