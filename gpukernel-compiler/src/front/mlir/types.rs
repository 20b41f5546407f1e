//! What MLIR's types are made of, and what the manifest calls them.

use gpukernel_model::{Element, Scalar};
use melior::ir::r#type::{DimSize, IntegerType, MemRefType};
use melior::ir::{ShapedTypeLike, Type};

use super::ir::vector_shape;

/// The size in each dimension, with `None` for each that is dynamic.
pub(super) fn shape<'c>(shaped: &impl ShapedTypeLike<'c>) -> Vec<Option<u64>> {
    let size = |dimension| match shaped.dim_size(dimension) {
        Ok(DimSize::Static(size)) => Some(size),
        _ => None,
    };
    (0..shaped.rank()).map(size).collect()
}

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
    match scalar.to_string().as_str() {
        "index" => Some(index_bits),
        "f16" | "bf16" => Some(16),
        "f32" => Some(32),
        "f64" => Some(64),
        _ => IntegerType::try_from(scalar).ok().map(|integer| integer.width()),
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
        let space = space.to_string();
        Some(match space.split(" :").next()? {
            "0" => Self::Flat,
            "1" | "#gpu.address_space<global>" => Self::Global,
            "3" | "#gpu.address_space<workgroup>" => Self::Workgroup,
            "5" | "#gpu.address_space<private>" => Self::Private,
            number => Self::Other(number.parse().ok()?),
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
    let spelling = ty.to_string();
    if let Some(part) = spelling.strip_prefix("complex<").and_then(|rest| rest.strip_suffix('>')) {
        return Some(Element::Array {
            element: Box::new(Element::Scalar(scalar(part, index_bits)?)),
            length: 2,
        });
    }
    if ["!llvm.ptr", "!llvm.ptr<1>"].contains(&&*spelling) {
        return Some(Element::Address);
    }
    scalar(&spelling, index_bits).map(Element::Scalar)
}

fn scalar(spelling: &str, index_bits: u32) -> Option<Scalar> {
    Some(match spelling {
        "i1" => Scalar::Bool,
        "i8" | "si8" => Scalar::I8,
        "i16" | "si16" => Scalar::I16,
        "i32" | "si32" => Scalar::I32,
        "i64" | "si64" => Scalar::I64,
        "ui8" => Scalar::U8,
        "ui16" => Scalar::U16,
        "ui32" => Scalar::U32,
        "ui64" => Scalar::U64,
        "index" if index_bits == 32 => Scalar::Index32,
        "index" => Scalar::Index64,
        "f16" => Scalar::F16,
        "bf16" => Scalar::Bf16,
        "f32" => Scalar::F32,
        "f64" => Scalar::F64,
        // Rust has no 8-bit floats, so these travel as their bits.
        _ if spelling.starts_with("f8E") => Scalar::U8,
        _ => return None,
    })
}

/// The type of a memref's pointers. Private memory counts as flat, as it does but on AMD.
pub(super) fn pointer(memref: MemRefType<'_>) -> Option<String> {
    let number = match Space::of(memref)? {
        Space::Private if memref.memory_space()?.to_string().starts_with('5') => 5,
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
