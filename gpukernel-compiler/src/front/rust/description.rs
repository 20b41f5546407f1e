//! What `#[kernel]` says of each kernel, and what the bindings need to know of it.

use gpukernel_model::{Diagnostic, LaunchBounds};
use serde::{Deserialize, Serialize};

use super::{TypeLayout, location};
use crate::Outcome;
use crate::llvm::{Unit, Value};

/// The function that is called with each description.
const MARKER: &str = "__gpukernel_rust_kernel";

/// One instance of a kernel, as the macro describes it.
#[derive(Deserialize)]
pub(super) struct Description {
    /// The path of its Rust module, from the name of its crate on.
    pub(super) module: String,
    pub(super) name: String,
    pub(super) is_safe: bool,
    pub(super) instance: usize,
    /// Its generic arguments, as they are written.
    pub(super) arguments: Vec<String>,
    pub(super) generics: Vec<Generic>,
    pub(super) params: Vec<Parameter>,
    #[serde(skip)]
    pub(super) docs: String,
    /// The name of its function in the IR.
    #[serde(skip)]
    pub(super) entry: String,
    #[serde(skip)]
    pub(super) bounds: LaunchBounds,
    #[serde(skip)]
    pub(super) shape: u64,
}

/// A `#[kernel]` function.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Declared {
    /// Its name, after as much of its path as tells it from the others of its module.
    pub name: String,
    /// The path from its module to the type that the macro puts beside it.
    pub companion: Vec<String>,
    /// Its doc comment.
    pub docs: String,
    /// Whether it is no `unsafe fn`.
    pub is_safe: bool,
    /// Its generic parameters.
    pub generics: Vec<Generic>,
    /// The parameters that the host passes.
    pub params: Vec<Parameter>,
    /// What it is compiled for, in the order of its list. One that is not generic has one.
    pub instances: Vec<Instance>,
}

/// A generic parameter.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generic {
    /// Its name.
    pub name: String,
    /// Its type, if it is a constant.
    pub constant: Option<String>,
}

/// A parameter that the host passes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// Its name.
    pub name: String,
    /// How.
    pub passing: Passing,
    /// The type of the value or the elements, if that is a generic parameter or an array of one.
    pub generic: Option<String>,
}

/// How a parameter is passed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "they are what they say")]
pub enum Passing {
    Value,
    Pointer { writes: bool },
    Memory { writes: bool, rank: u32 },
}

/// A kernel for one list of generic arguments.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Instance {
    /// Its name in the images: `scale<f32>`.
    pub kernel: String,
    /// For each parameter, the type of the value or the elements.
    pub types: Vec<TypeLayout>,
    /// A digest of the variants and fields of those that derive `Element`.
    pub shape: u64,
}

/// Every description in `unit`, in the order of the source.
pub(super) fn all(unit: &Unit<'_>) -> Outcome<Vec<Description>> {
    let calls = unit.function(MARKER).into_iter().flat_map(Value::calls);
    let mut all = calls.map(read).collect::<Outcome<Vec<_>>>()?;
    all.sort_by_cached_key(|it| {
        (unit.function(&it.entry).and_then(Value::position), it.name.clone(), it.instance)
    });
    Ok(all)
}

fn read(call: Value<'_>) -> Outcome<Description> {
    let [json, docs, entry, numbers @ ..] = &*call.arguments() else {
        return Err(too_new("the description of a kernel"));
    };
    let described = json.as_c_string().and_then(|json| serde_json::from_str(&json).ok());
    let numbers: Option<Vec<_>> = numbers.iter().map(|it| it.as_integer()).collect();
    let (Some(described @ Description { .. }), Some(&[x, y, z, max_threads, dimensions, shape])) =
        (described, numbers.as_deref())
    else {
        return Err(too_new("the description of a kernel"));
    };
    let refuse = |problem: &str| {
        let message = format!("the kernel `{}` {problem}", described.name);
        Diagnostic::error(message).at(location(entry.position()))
    };

    let stated =
        |number: u64| (number != u64::MAX).then(|| u32::try_from(number).unwrap_or(u32::MAX));
    let block = stated(x).zip(stated(y)).zip(stated(z)).map(|((x, y), z)| [x, y, z]);
    let axes = stated(dimensions).unwrap_or(3) as usize;
    if !(1..=3).contains(&axes) {
        return Err(refuse("must have 1, 2 or 3 `dimensions`").into());
    }
    if block.is_some_and(|sizes| sizes[axes..].iter().any(|&size| size != 1)) {
        return Err(refuse("has a `block` of more than its `dimensions`").into());
    }
    let most =
        (axes < 3).then(|| std::array::from_fn(|axis| if axis < axes { u32::MAX } else { 1 }));
    let bounds = LaunchBounds {
        block,
        max_threads: stated(max_threads),
        max_block: most.filter(|_| block.is_none()),
        max_grid: most,
        ..LaunchBounds::default()
    };
    let docs = docs.as_c_string().unwrap_or_default();
    Ok(Description { docs, entry: entry.name(), bounds, shape, ..described })
}

/// The error for `what`, which another release of the macros or of `gpukernel-device` wrote.
pub(super) fn too_new(what: &str) -> Vec<Diagnostic> {
    Diagnostic::error("this release of `gpukernel-device` is too new for cargo-gpukernel")
        .note(format!("cannot understand {what}"))
        .help("update cargo-gpukernel")
        .into()
}
