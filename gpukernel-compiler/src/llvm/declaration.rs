//! What debug information says of a source's declarations. `debug_info.cpp` writes it as JSON.

use gpukernel_model::Scalar;
use serde::Deserialize;

/// A function as its source declares it.
#[derive(Deserialize)]
pub(crate) struct Declaration {
    /// With its namespaces and template arguments.
    pub(crate) name: String,
    pub(crate) params: Vec<SourceParam>,
    pub(crate) template_arguments: Vec<SourceArgument>,
}

#[derive(Deserialize)]
pub(crate) struct SourceArgument {
    /// That of the template's parameter.
    pub(crate) name: String,
    pub(crate) is_type: bool,
    /// The type that it is, or has.
    pub(crate) ty: SourceType,
    pub(crate) bits: Option<u64>,
}

/// A type or a variable outside any function, or a part of such a type.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Item {
    /// With its namespaces, unless it is a part.
    pub(crate) name: String,
    /// An enumerator has neither.
    pub(crate) file: String,
    pub(crate) line: u32,
    /// The namespaces and classes around a type, each with its `::`.
    pub(crate) prefix: String,
    pub(crate) is_enumeration: bool,
    pub(crate) parts: Vec<Item>,
    /// A variable's name in the IR.
    pub(crate) variable: Option<String>,
    pub(crate) ty: Option<SourceType>,
    /// The value that it starts with, if that is a number.
    pub(crate) bits: Option<u64>,
}

#[derive(Deserialize)]
pub(crate) struct SourceParam {
    /// Empty if it has none.
    pub(crate) name: String,
    pub(crate) ty: SourceType,
}

/// A type of the source. Names have their namespaces, and sizes are in bytes.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(crate) enum SourceType {
    Number {
        name: String,
        encoding: Encoding,
        bytes: u64,
    },
    /// A `typedef`, or an enumeration with its integer.
    Alias {
        name: String,
        base: Box<SourceType>,
    },
    Qualified {
        qualifier: Qualifier,
        base: Box<SourceType>,
    },
    /// A pointer or a reference. One inside a record is not followed.
    Pointer {
        target: Box<SourceType>,
    },
    Array {
        element: Box<SourceType>,
        length: u64,
        is_vector: bool,
    },
    /// A struct, class or union. `align` is 0 unless the source states it.
    Record {
        name: String,
        bytes: u64,
        align: u32,
        /// Also for a Rust enum, whose members are its variants.
        is_union: bool,
        members: Vec<Member>,
    },
    /// What is not plain data of a known size: `void`, a function, a class with virtual members.
    Other {
        name: String,
    },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Encoding {
    Bool,
    Signed,
    Unsigned,
    Float,
    Other,
}

impl Encoding {
    /// The number of this encoding, name and size.
    pub(crate) fn scalar(self, name: &str, bytes: u64) -> Option<Scalar> {
        Some(match (self, bytes) {
            (Self::Bool, 1) => Scalar::Bool,
            (Self::Signed, 1) => Scalar::I8,
            (Self::Signed, 2) => Scalar::I16,
            (Self::Signed, 4) => Scalar::I32,
            (Self::Signed, 8) => Scalar::I64,
            (Self::Unsigned, 1) => Scalar::U8,
            (Self::Unsigned, 2) => Scalar::U16,
            (Self::Unsigned, 4) => Scalar::U32,
            (Self::Unsigned, 8) => Scalar::U64,
            (Self::Float, 2) if name == "__bf16" => Scalar::Bf16,
            (Self::Float, 2) => Scalar::F16,
            (Self::Float, 4) => Scalar::F32,
            (Self::Float, 8) => Scalar::F64,
            _ => return None,
        })
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Qualifier {
    Const,
    Other,
}

/// A field or a base of a record.
#[derive(Deserialize)]
pub(crate) struct Member {
    /// Empty for a base, or an anonymous struct or union.
    pub(crate) name: String,
    pub(crate) offset: u64,
    /// 0 unless the source states it.
    pub(crate) align: u32,
    pub(crate) is_bit_field: bool,
    /// Whether it is said to be, as `pub` does in Rust.
    pub(crate) is_public: bool,
    pub(crate) ty: SourceType,
}
