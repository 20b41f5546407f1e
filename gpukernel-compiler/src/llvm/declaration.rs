//! What debug information says of a function's declaration. `debug_info.cpp` writes it as JSON.

use serde::Deserialize;

/// A function as its source declares it.
#[derive(Deserialize)]
pub(crate) struct Declaration {
    /// With its namespaces and template arguments.
    pub(crate) name: String,
    pub(crate) params: Vec<SourceParam>,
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
    pub(crate) ty: SourceType,
}
