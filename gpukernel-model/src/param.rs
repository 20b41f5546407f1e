//! Kernel parameters: what the source declares, and where its bytes go.

use serde::{Deserialize, Serialize};

/// A parameter as the source has it. One memref is one parameter, with several slots.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Param {
    /// The name in the source, if it has one that means something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The type.
    #[serde(rename = "type")]
    pub ty: ParamType,
    /// The parameters of the machine code that carry it, in order.
    pub slots: Vec<Slot>,
}

/// One parameter of the machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Slot {
    /// What goes there.
    pub role: Role,
    /// Where it starts in the block of arguments.
    pub offset: u32,
    /// Its bytes, padding included.
    pub size: u32,
}

/// The part of an argument that a slot carries. Offsets, sizes and strides count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// All of a scalar, vector or aggregate.
    Value,
    /// The address of a buffer, before any offset. A descriptor has it twice.
    Pointer,
    /// A memref's offset.
    Offset,
    /// A memref's size in this dimension.
    Size(u32),
    /// A memref's stride in this dimension.
    Stride(u32),
}

/// The type of a parameter.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ParamType {
    /// Passed by value.
    Value(Element),
    /// An address, with no size.
    Pointer {
        /// What it points at, if the source says.
        element: Option<Element>,
        /// What the kernel declares of that memory.
        pointee: Pointee,
    },
    /// A buffer with a shape.
    Memref(Memref),
    /// A type with no Rust counterpart, as the source spells it. Its slots are still right.
    Unmapped(String),
}

/// Plain data: what is passed by value, or lies in a buffer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Element {
    /// One number.
    Scalar(Scalar),
    /// Numbers side by side, aligned to their size together. `lanes` is a power of two.
    Vector {
        /// The type of each.
        scalar: Scalar,
        /// How many.
        lanes: u32,
    },
    /// Elements side by side, aligned as one is. A complex number is an array of two.
    Array {
        /// The type of each.
        element: Box<Element>,
        /// How many.
        length: u32,
    },
    /// Fields at known offsets.
    Struct(Struct),
    /// A device address inside other data.
    Address,
}

impl Element {
    /// The distance between two of these in an array, in bytes.
    #[inline]
    pub fn size(&self) -> u64 {
        match self {
            Self::Scalar(scalar) => scalar.size().into(),
            Self::Vector { scalar, lanes } => u64::from(scalar.size()) * u64::from(*lanes),
            Self::Array { element, length } => element.size().saturating_mul((*length).into()),
            Self::Struct(fields) => fields.size.into(),
            Self::Address => 8,
        }
    }

    /// The alignment that the kernel assumes, in bytes.
    #[inline]
    pub fn align(&self) -> u64 {
        match self {
            Self::Scalar(_) | Self::Vector { .. } | Self::Address => self.size(),
            Self::Array { element, .. } => element.align(),
            Self::Struct(fields) => fields.align.into(),
        }
    }
}

/// A number. MLIR's and LLVM's integers have no sign, and count as signed. `index` is `Index64`
/// or `Index32`, by `index-bits`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names are Rust's")]
#[rustfmt::skip]
pub enum Scalar {
    Bool,
    I8, I16, I32, I64,
    U8, U16, U32, U64,
    Index32, Index64,
    F16, Bf16, F32, F64,
}

impl Scalar {
    /// The size in bytes, which is also the alignment.
    #[inline]
    pub fn size(self) -> u32 {
        match self {
            Self::Bool | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::Index32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::Index64 | Self::F64 => 8,
        }
    }
}

/// A struct, laid out as the device has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Struct {
    /// The name in the source, if it has one.
    pub name: Option<String>,
    /// The size in bytes.
    pub size: u32,
    /// The alignment in bytes.
    pub align: u32,
    /// The fields, by offset.
    pub fields: Vec<Field>,
}

/// A field of a [`Struct`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    /// The name in the source, if it has one.
    pub name: Option<String>,
    /// Where it starts, in bytes.
    pub offset: u32,
    /// Its type.
    pub element: Element,
}

/// A ranked memref.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Memref {
    /// The type of its elements.
    pub element: Element,
    /// The size in each dimension; `None` where the launch gives it.
    pub shape: Vec<Option<u64>>,
    /// Where the elements lie.
    pub layout: Layout,
    /// What the kernel declares of the memory.
    pub pointee: Pointee,
}

/// Where the elements of a memref lie.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Layout {
    /// Row by row from the pointer on, with no gaps.
    Contiguous,
    /// At `offset` plus each index times its stride; `None` where the launch gives the number.
    Strided {
        /// The first element's distance from the pointer.
        offset: Option<i64>,
        /// The step in each dimension.
        strides: Vec<Option<i64>>,
    },
}

/// What a kernel declares of the memory behind a pointer. The optimiser's findings are not here.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Pointee {
    /// Whether it is read, written or both.
    pub access: Access,
    /// Whether no other parameter reaches memory that is written through this one, or the reverse.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub noalias: bool,
    /// Whether the pointer cannot be null.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub nonnull: bool,
    /// The bytes that can be read from the pointer on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dereferenceable: Option<u64>,
    /// The same, unless the pointer is null.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dereferenceable_or_null: Option<u64>,
    /// The pointer's alignment in bytes, where it is more than the element's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub align: Option<u64>,
}

/// What a kernel may do to a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// Only read it.
    Read,
    /// Only write it.
    Write,
    /// Both.
    #[default]
    ReadWrite,
}
