//! Describes each kernel for the manifest, and gives its function a form that any chip can launch.

use gpukernel_model::{Diagnostic, Kernel, LaunchBounds, Obstacle};
use inkwell::llvm_sys::LLVMLinkage;

use super::{Build, params, symbols};
use crate::Outcome;
use crate::interface::{Function, SHARED};
use crate::llvm::{Place, TypeKind, Unit, Value};
use crate::program::Signature;

/// The most threads in a block, on every chip.
pub(super) const MAX_THREADS: u32 = 1024;

/// The kernels of the program, each under a symbol that every loader accepts.
pub(super) fn describe(build: &mut Build<'_>, unit: &Unit<'_>) -> Outcome<Vec<Kernel>> {
    let program = build.program;
    program.kernels.iter().map(|signature| describe_one(build, unit, signature)).collect()
}

fn describe_one(build: &mut Build<'_>, unit: &Unit<'_>, signature: &Signature) -> Outcome<Kernel> {
    let name = &signature.name;
    let error = |problem: &str| {
        Diagnostic::error(format!("the kernel `{name}` {problem}")).at(signature.location.clone())
    };
    let function = unit.function(&signature.function).filter(|function| !function.is_declaration());
    let function = function.ok_or_else(|| error("has no body"))?;
    if let Some(&call) = function.calls().first() {
        let error = error("is called as a device function").at(build.locate(call));
        return Err(error
            .help("move its body to a function that is not a kernel, and call that from both")
            .into());
    }

    let editor = unit.editor();
    let symbol = symbols::make_portable(unit, function);
    editor.set_linkage(function, LLVMLinkage::LLVMExternalLinkage);

    let max_align = build.traits.max_param_align;
    let kernel = Kernel {
        emulated: Vec::new(),
        name: name.clone(),
        symbol,
        params: params::describe(unit.layout(), function, &signature.params, max_align)
            .ok_or_else(|| error("has parameters that its signature does not account for"))?,
        bounds: bounds(function, signature.bounds.clone()).map_err(|problem| error(&problem))?,
        index_bits: signature.index_bits,
        shared_bytes: shared_bytes(unit, function),
        resources: None,
    };
    if matches!(function.content_type().kind(), TypeKind::Function { result, .. } if !result.is_void())
    {
        let warning = Diagnostic::warning(format!(
            "the kernel `{name}` returns a value, which no launch can receive"
        ));
        build.result.warnings.push(
            warning
                .at(signature.location.clone())
                .help("store the result through a pointer parameter"),
        );
        editor.drop_result(function);
    }
    Ok(kernel)
}

/// The static shared memory that a kernel can reach.
fn shared_bytes(unit: &Unit<'_>, kernel: Value<'_>) -> u32 {
    let layout = unit.layout();
    let variables = kernel
        .reachable()
        .into_iter()
        .filter(|it| it.is_variable() && it.ty().address_space() == Some(SHARED));
    let bytes =
        variables.filter(|&it| !symbols::is_dynamic_shared(unit, it)).fold(0, |end: u64, it| {
            let align = it.alignment().max(layout.align(it.content_type()));
            end.next_multiple_of(align).saturating_add(layout.size(it.content_type()))
        });
    u32::try_from(bytes).unwrap_or(u32::MAX)
}

/// Adds to `bounds` what either vendor's attributes say. They hold on every chip, since the code
/// was written to them.
fn bounds(function: Value<'_>, mut bounds: LaunchBounds) -> Result<LaunchBounds, String> {
    let numbers = |name| {
        let text = function.text_attribute(name)?;
        text.split(',').map(|number| number.trim().parse().ok()).collect::<Option<Vec<u32>>>()
    };
    let sizes =
        |numbers: Vec<u32>| std::array::from_fn(|axis| numbers.get(axis).copied().unwrap_or(1));
    let product = |sizes: [u32; 3]| sizes.into_iter().fold(1, u32::saturating_mul);
    let agreed = |what: &str, stated: &[Option<[u32; 3]>]| {
        let mut stated = stated.iter().flatten().copied();
        let first = stated.next();
        match (first, stated.find(|&other| Some(other) != first)) {
            (Some(first), Some(other)) => {
                Err(format!("states two {what} sizes: {first:?} and {other:?}"))
            }
            _ => Ok(first),
        }
    };

    let work_group = function.number_metadata("reqd_work_group_size");
    let work_group =
        work_group.map(|numbers| sizes(numbers.into_iter().map(|number| number as u32).collect()));
    bounds.block =
        agreed("block", &[bounds.block, numbers("nvvm.reqntid").map(sizes), work_group])?;
    bounds.cluster = agreed("cluster", &[bounds.cluster, numbers("nvvm.cluster_dim").map(sizes)])?;
    bounds.max_cluster_blocks = numbers("nvvm.maxclusterrank").map(sizes).map(product);
    bounds.blocks_are_clusters = function.has_attribute(Place::Function, "nvvm.blocksareclusters");

    let mut reached = function.reachable().into_iter().filter_map(Function::of);
    bounds.is_cooperative |= reached.any(|it| it == Function::GridBarrier);

    let flat = numbers("amdgpu-flat-work-group-size").map(sizes);
    let limits = [
        bounds.max_threads,
        numbers("nvvm.maxntid").map(sizes).map(product),
        flat.map(|[_, most, _]| most),
    ];
    bounds.max_threads = limits.into_iter().flatten().min();
    bounds.min_threads = flat.map(|[fewest, ..]| fewest).filter(|&fewest| fewest > 1);

    let allowed = bounds.min_threads.unwrap_or(1)
        ..=bounds.max_threads.unwrap_or(MAX_THREADS).min(MAX_THREADS);
    match bounds.block.map(product) {
        _ if allowed.is_empty() => Err("allows no size of block".to_owned()),
        Some(threads) if !allowed.contains(&threads) => Err(format!(
            "has blocks of {threads} threads, but can have only {} to {}",
            allowed.start(),
            allowed.end()
        )),
        _ => Ok(bounds),
    }
}

/// The error for the first kernel that has a `problem`, which completes "the kernel `name` …".
pub(super) fn first_problem(
    build: &Build<'_>,
    problem: impl Fn(&Kernel) -> Option<String>,
) -> Option<Diagnostic> {
    build.kernels().iter().zip(&build.program.kernels).find_map(|(kernel, signature)| {
        let error = Diagnostic::error(format!("the kernel `{}` {}", kernel.name, problem(kernel)?));
        Some(error.at(signature.location.clone()))
    })
}

pub(super) fn refuse_clusters(build: &Build<'_>) -> Outcome<()> {
    let chip = build.target().chip();
    let error = first_problem(build, |Kernel { bounds, .. }| {
        (bounds.cluster.is_some() || bounds.max_cluster_blocks.is_some())
            .then(|| format!("runs in clusters, which {chip} does not have"))
    });
    error.map_or(Ok(()), |it| {
        Err(it.note("clusters need sm_90 or later").because(Obstacle::Chip).into())
    })
}

/// Counts the static shared memory again, now that `unit` has all its libraries. Gives the error
/// for a kernel that has more than `limit`.
pub(super) fn count_shared_bytes(
    build: &mut Build<'_>,
    unit: &Unit<'_>,
    limit: u32,
) -> Option<Diagnostic> {
    for kernel in &mut build.result.kernels {
        kernel.shared_bytes = unit.function(&kernel.symbol).map_or(0, |it| shared_bytes(unit, it));
    }
    let chip = build.target().chip();
    first_problem(build, |&Kernel { shared_bytes: bytes, .. }| {
        (bytes > limit).then(|| {
            format!("has {bytes} bytes of static shared memory, but {chip} allows {limit}")
        })
    })
}
