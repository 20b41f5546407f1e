//! What a source declares besides its code. It reaches the bindings, and no image.

use std::collections::BTreeMap;

use gpukernel_model::{Element, Scalar};
use serde::{Deserialize, Serialize};

/// The declarations of one module, as one chip sees them. Names have their namespaces.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Declarations {
    /// The doc comments, by name: a field's is `Struct::field`, and a kernel's is its symbol.
    pub docs: BTreeMap<String, String>,
    /// The file that defines each struct.
    pub files: BTreeMap<String, String>,
    /// The numbers that have names.
    pub constants: Vec<Constant>,
    /// The names of the kernels and variables that get no method, since they are for host code alone.
    pub unlisted: Vec<String>,
    /// The kernels that are instances of a template, by symbol.
    pub instances: BTreeMap<String, Instance>,
}

/// A `constexpr` number, or an enumerator.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Constant {
    /// The enumeration that it is of, unless that has no name.
    pub enumeration: Option<String>,
    /// Its name; within that enumeration, if there is one.
    pub name: String,
    /// Its value.
    pub number: Number,
}

/// A number of some type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Number {
    /// The type.
    pub scalar: Scalar,
    /// The value, in as many of the low bits as the type has.
    pub bits: u64,
}

/// An instance of a template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Instance {
    /// The template's name.
    pub template: String,
    /// Its arguments, each with its parameter's name.
    pub arguments: Vec<(String, TemplateArgument)>,
}

/// An argument of a template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TemplateArgument {
    /// A type.
    Type(Element),
    /// An integer or a `bool`.
    Number(Number),
}
