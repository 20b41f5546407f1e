//! Kernel signatures: what each kernel declares, and the parameters that its calling convention
//! gives it.
//!
//! Each kernel becomes a `func.func` of pointers and numbers, which puts its memrefs together
//! again. So MLIR's conversion has no convention left to choose.

mod rebuild;

use gpukernel_model::{
    Access, CallingConvention, Diagnostic, LaunchBounds, Layout, Memref, ParamType, Pointee, Role,
};

use self::rebuild::rebuild;
use super::extract::{DYNAMIC_SHARED_BYTES, PARAM_NAMES, is_kernel};
use super::ir::{
    Attribute, Kind, MemRefType, Op, Type, Value, entries, is_contiguous, strides_and_offset,
    text_of,
};
use super::lowering::Lowering;
use super::types::{self, Space};
use crate::Outcome;
use crate::program::{DeclaredParam, Signature};

/// The attributes of a memref that go on to its pointers.
const POINTER_ATTRIBUTES: [&str; 7] = [
    "llvm.readonly",
    "llvm.writeonly",
    "llvm.noalias",
    "llvm.nonnull",
    "llvm.dereferenceable",
    "llvm.dereferenceable_or_null",
    "llvm.align",
];

/// A parameter, on its way from what is declared to what is passed.
struct Param<'m> {
    declared: DeclaredParam,
    value: Value<'m>,
    /// The type and attributes of each parameter that it becomes.
    passed: Passed<'m>,
}

/// Describes each kernel and lowers its parameters. Other `gpu.func`s become `func.func`s too.
pub(super) fn lower_all(
    root: Op<'_>,
    lowering: &Lowering<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Outcome<Vec<Signature>> {
    let mut signatures = Vec::new();
    for function in root.children() {
        let is_lowered = function.name() == "llvm.func";
        if is_kernel(function) {
            let params = params(function, lowering, warnings)?;
            let name = function.symbol().unwrap_or_default();
            // LLVM takes these for no name at all, and for one of its own.
            if name.is_empty() || name.starts_with("llvm.") {
                function.set_text("sym_name", &format!("k_{name}"));
            }
            signatures.push(Signature {
                function: function.symbol().unwrap_or_default(),
                name,
                location: function.position(),
                params: params.iter().map(|param| param.declared.clone()).collect(),
                bounds: bounds(function)?,
                index_bits: if is_lowered { 64 } else { lowering.settings.index_bits },
                is_vendors: false,
            });
            let kernel = if is_lowered { function } else { rebuild(function, &params, lowering)? };
            ["gpu.kernel", "rocdl.kernel"]
                .into_iter()
                .for_each(|mark| kernel.remove_attribute(mark));
            kernel.set_attribute(KERNEL, root.module().context().attribute("unit"));
        } else if function.name() == "gpu.func" {
            let params = inputs(function).into_iter().map(|value| plain(value, None, Vec::new()));
            rebuild(function, &params.collect::<Vec<_>>(), lowering)?;
        }
    }
    Ok(signatures)
}

/// On a kernel, once it has been described.
pub(super) const KERNEL: &str = "gpukernel.kernel";

/// How many inputs it has, and its results.
fn function_type(function: Op<'_>) -> Option<(usize, Vec<Type<'_>>)> {
    function.attribute("function_type")?.as_type()?.as_function()
}

/// A function's arguments, without the attributions that follow them in a `gpu.func`.
fn inputs(function: Op<'_>) -> Vec<Value<'_>> {
    let mut arguments = function.body().map(|body| body.arguments()).unwrap_or_default();
    arguments.truncate(function_type(function).map_or(usize::MAX, |(inputs, _)| inputs));
    arguments
}

fn plain<'m>(
    value: Value<'m>,
    name: Option<String>,
    attributes: Vec<(String, Attribute<'m>)>,
) -> Param<'m> {
    Param {
        declared: DeclaredParam::plain(name),
        value,
        passed: vec![(value.ty().to_string(), attributes)],
    }
}

fn params<'m>(
    kernel: Op<'m>,
    lowering: &Lowering<'_>,
    warnings: &mut Vec<Diagnostic>,
) -> Outcome<Vec<Param<'m>>> {
    let (names, attributes) = (kernel.array(PARAM_NAMES), kernel.array("arg_attrs"));
    let params = inputs(kernel).into_iter().enumerate().map(|(index, value)| {
        let name = names.get(index).copied().and_then(text_of).filter(|name| !name.is_empty());
        let mut param =
            plain(value, name, attributes.get(index).copied().map(entries).unwrap_or_default());
        let ty = value.ty();
        let about = |problem: &str| {
            let name = param
                .declared
                .name
                .as_ref()
                .map_or(format!("number {}", index + 1), |name| format!("`{name}`"));
            let position = super::position::of(value.location())
                .filter(|it| Some(it) >= kernel.position().as_ref());
            Diagnostic::error(format!("the parameter {name} {problem}"))
                .at(position.or(kernel.position()))
        };

        if let Some(memref) = MemRefType::of(ty) {
            let is_descriptor =
                lowering.settings.calling_convention == CallingConvention::Descriptor;
            let attributes = &mut param.passed[0].1;
            attributes.retain(|(name, _)| POINTER_ATTRIBUTES.contains(&name.as_str()));
            if is_descriptor
                && attributes.extract_if(.., |(name, _)| name == "llvm.noalias").count() > 0
            {
                let error = about(
                    "loses `llvm.noalias`, since a descriptor has two pointers to its buffer",
                );
                warnings.push(
                    Diagnostic::warning(error.message)
                        .at(error.location)
                        .help("`calling-convention = \"compact\"` keeps it"),
                );
            }
            let (ty, roles, passed) = pass_memref(memref, attributes, lowering)
                .map_err(|(problem, help)| about(problem).help(help))?;
            (param.declared.ty, param.declared.roles, param.passed) = (Some(ty), roles, passed);
        } else if ty.is_unranked_mem_ref() || ty.is_tensor() {
            return Err(about(&format!("is a `{ty}`, which no launch can pass"))
                .help("use a memref of known rank")
                .into());
        } else if Kind::of(ty) == Kind::TensorMap {
            param.passed[0].0 = "!llvm.ptr".to_owned();
        } else if !matches!(Kind::of(ty), Kind::Pointer { .. } | Kind::Llvm) {
            let element = types::element(ty, lowering.settings.index_bits);
            param.declared.ty =
                Some(element.map_or_else(|| ParamType::Unmapped(ty.to_string()), ParamType::Value));
        }
        Ok(param)
    });
    params.collect()
}

type Passed<'m> = Vec<(String, Vec<(String, Attribute<'m>)>)>;

/// How a memref is declared and passed. An error is a problem and what to do about it.
fn pass_memref<'m>(
    memref: MemRefType<'m>,
    attributes: &[(String, Attribute<'m>)],
    lowering: &Lowering<'_>,
) -> Result<(ParamType, Vec<Role>, Passed<'m>), (&'static str, &'static str)> {
    let (strides, offset) = strides_and_offset(memref)
        .ok_or(("has a layout that is not strided", "use the default layout or `strided<…>`"))?;
    let pointer = match Space::of(memref) {
        Some(Space::Flat) => "!llvm.ptr",
        Some(Space::Global) => "!llvm.ptr<1>",
        Some(Space::Other(4)) => "!llvm.ptr<4>",
        _ => {
            return Err((
                "is in memory that no launch can point to",
                "use global memory, or declare it as an attribution",
            ));
        }
    };
    let shape = memref.shape();
    let is_contiguous = is_contiguous(memref);

    let dimensions = || 0..shape.len() as u32;
    let all = [Role::Offset]
        .into_iter()
        .chain(dimensions().map(Role::Size))
        .chain(dimensions().map(Role::Stride));
    let open = all.clone().filter(|role| match *role {
        Role::Size(at) => shape[at as usize].is_none(),
        Role::Stride(at) => !is_contiguous && strides[at as usize].is_none(),
        _ => offset.is_none(),
    });
    let roles: Vec<_> = match lowering.settings.calling_convention {
        CallingConvention::Descriptor => [Role::Pointer; 2].into_iter().chain(all).collect(),
        CallingConvention::Bare if open.clone().next().is_some() => {
            return Err((
                "has a dynamic shape, which the `bare` calling convention cannot pass",
                "give it a static shape, or use `calling-convention = \"compact\"`",
            ));
        }
        _ => [Role::Pointer].into_iter().chain(open).collect(),
    };
    let passed = roles.iter().map(|role| match role {
        Role::Pointer => (pointer.to_owned(), attributes.to_vec()),
        _ => (lowering.index_type(), Vec::new()),
    });

    let layout =
        if is_contiguous { Layout::Contiguous } else { Layout::Strided { offset, strides } };
    let ty = match types::element(memref.element(), lowering.settings.index_bits) {
        Some(element) => {
            ParamType::Memref(Memref { element, shape, layout, pointee: pointee(attributes) })
        }
        None => ParamType::Unmapped(memref.to_string()),
    };
    Ok((ty, roles.clone(), passed.collect()))
}

fn pointee(attributes: &[(String, Attribute<'_>)]) -> Pointee {
    let find =
        |wanted: &str| attributes.iter().find(|(name, _)| name == wanted).map(|&(_, value)| value);
    let number = |name| Some(find(name)?.as_integer()? as u64);
    Pointee {
        access: match (find("llvm.readonly"), find("llvm.writeonly")) {
            (Some(_), _) => Access::Read,
            (_, Some(_)) => Access::Write,
            _ => Access::ReadWrite,
        },
        noalias: find("llvm.noalias").is_some(),
        nonnull: find("llvm.nonnull").is_some(),
        dereferenceable: number("llvm.dereferenceable"),
        dereferenceable_or_null: number("llvm.dereferenceable_or_null"),
        align: number("llvm.align"),
    }
}

/// The size that a function states for its `block`, `grid` or `cluster`, in either spelling.
pub(super) fn known_size(function: Op<'_>, of: &str) -> Option<[u32; 3]> {
    let sizes = function
        .integers(&format!("known_{of}_size"))
        .or_else(|| function.integers(&format!("gpu.known_{of}_size")))?;
    Some(<[i32; 3]>::try_from(sizes).ok()?.map(|size| size.max(0) as u32))
}

fn bounds(kernel: Op<'_>) -> Outcome<LaunchBounds> {
    let mut bounds = LaunchBounds {
        block: known_size(kernel, "block"),
        grid: known_size(kernel, "grid"),
        cluster: known_size(kernel, "cluster"),
        max_threads: kernel.integer("rocdl.max_flat_work_group_size").map(|most| most as u32),
        min_dynamic_shared_bytes: kernel
            .integer(DYNAMIC_SHARED_BYTES)
            .map(|bytes| bytes as u32)
            .filter(|&bytes| bytes > 0),
        ..LaunchBounds::default()
    };
    if [bounds.block, bounds.grid, bounds.cluster].iter().flatten().flatten().any(|&size| size == 0)
    {
        return Err(Diagnostic::error("a kernel's known sizes must be at least 1")
            .at(kernel.position())
            .into());
    }
    for op in kernel.walk() {
        let limits = match op.name() {
            "gpu.thread_id" | "gpu.block_dim" => &mut bounds.max_block,
            "gpu.block_id" | "gpu.grid_dim" => &mut bounds.max_grid,
            _ => continue,
        };
        let axis = ["x", "y", "z"]
            .into_iter()
            .position(|axis| op.keyword("dimension").as_deref() == Some(axis));
        if let Some((limit, axis)) =
            op.integer("upper_bound").and_then(|limit| u32::try_from(limit).ok()).zip(axis)
        {
            let limits = limits.get_or_insert([u32::MAX; 3]);
            limits[axis] = limits[axis].min(limit);
        }
    }
    Ok(bounds)
}
