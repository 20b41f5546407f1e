//! Cuts a file into modules, each one `gpu.module` with nothing around it.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use gpukernel_model::Diagnostic;
use sha2::{Digest, Sha256};

use super::ir::{Context, Module, Op, Value, element_count, has_debug_scope, symbol_path, text_of};
use super::names::Names;
use super::{BYTECODE_MAGIC, position, types, written_targets};
use crate::front::comments;
use crate::{ModuleInfo, Outcome, Source, WrittenTarget};

/// On a kernel: the names of its parameters, with an empty one for each that has none.
pub(super) const PARAM_NAMES: &str = "gpukernel.param_names";

/// On an outlined kernel: the dynamic shared memory that its launch asks for.
pub(super) const DYNAMIC_SHARED_BYTES: &str = "gpukernel.dynamic_shared_bytes";

/// A module, ready to be lowered any number of times.
pub(super) struct Extracted {
    pub(super) info: ModuleInfo,
    pub(super) bytecode: Vec<u8>,
    /// The names of the operations in it.
    pub(super) operations: BTreeSet<String>,
    /// Its functions and variables, each with its line.
    symbols: Vec<(String, u32)>,
}

pub(super) fn is_function(op: Op<'_>) -> bool {
    matches!(op.name(), "gpu.func" | "func.func" | "llvm.func")
}

pub(super) fn is_kernel(op: Op<'_>) -> bool {
    let is_marked = ["gpu.kernel", "nvvm.kernel", "rocdl.kernel"]
        .into_iter()
        .any(|mark| op.attribute(mark).is_some());
    let by_convention =
        || op.keyword("CConv").is_some_and(|it| it == "ptx_kernelcc" || it == "amdgpu_kernelcc");
    is_function(op) && op.body().is_some() && (is_marked || by_convention())
}

/// Whether it is a function that another source may call.
pub(super) fn is_public(op: Op<'_>) -> bool {
    let visibility = op.attribute("sym_visibility").and_then(text_of);
    is_function(op) && op.body().is_some() && visibility.is_none_or(|it| it == "public")
}

pub(super) fn modules(
    context: &Context,
    source: &Source,
    contents: &[u8],
    is_joined: bool,
) -> Outcome<Vec<Extracted>> {
    let mut file = Module::parse(context, contents)?;
    let names = Names::new(if contents.starts_with(BYTECODE_MAGIC) { &[] } else { contents });
    check_sizes(file.root())?;
    if file
        .root()
        .find("transform.named_sequence")
        .iter()
        .any(|op| op.symbol().as_deref() == Some("__transform_main"))
    {
        file.run("transform-interpreter")?;
    }
    check_marks(file.root())?;
    for kernel in file.root().walk().into_iter().filter(|&op| is_kernel(op)) {
        name_params(
            kernel,
            &kernel.body().map(|body| body.arguments()).unwrap_or_default(),
            &names,
        );
    }

    let mut modules = Vec::new();
    for op in file.root().find("gpu.module") {
        let module = Module::empty(context);
        module.copy(op).move_to_end(module.root().body().expect("a module has a body"));
        modules.push(finish(module, modules.len(), written_targets::read(op)?, is_joined)?);
        op.set_attribute(WRITTEN, context.attribute("unit"));
    }
    if let Some(module) = loose_kernels(&mut file, source, &names, is_joined)? {
        modules.push(finish(module, modules.len(), Vec::new(), is_joined)?);
    } else if modules.is_empty() {
        // A file with no kernel at all still counts, so that it gets the warning of an empty module.
        modules.push(finish(named_after(context, source)?, 0, Vec::new(), is_joined)?);
    }
    let text = String::from_utf8_lossy(contents);
    let lines: Vec<_> = text.lines().filter(|_| !contents.starts_with(BYTECODE_MAGIC)).collect();
    for Extracted { info, symbols, .. } in &mut modules {
        let docs = symbols
            .iter()
            .filter_map(|(name, line)| Some((name.clone(), comments::of(&lines, *line)?)));
        info.docs = docs.collect();
    }
    Ok(modules)
}

/// On a `gpu.module` that the source has, as against one that outlining makes.
const WRITTEN: &str = "gpukernel.written";

/// The most elements of a vector, and of a constant in memory. LLVM takes each one by one.
const MAX_LANES: u64 = 1 << 20;
const MAX_ELEMENTS: u64 = 1 << 27;

/// Refuses what one line can state and no machine can hold.
fn check_sizes(root: Op<'_>) -> Outcome<()> {
    for op in root.walk() {
        let arguments = op.body().map(|body| body.arguments()).unwrap_or_default();
        let lanes = op.results().into_iter().chain(arguments).map(|value| {
            (
                types::shape_of(value.ty()).into_iter().fold(1, u64::saturating_mul),
                MAX_LANES,
                "vector",
            )
        });
        let constants =
            ["value", "initial_value"].into_iter().filter_map(|name| op.attribute(name));
        let elements = constants.filter_map(element_count).map(|it| (it, MAX_ELEMENTS, "constant"));
        if let Some((count, most, what)) =
            lanes.chain(elements).find(|(count, most, _)| count > most)
        {
            let message = format!("this {what} has {count} elements, and the limit is {most}");
            return Err(Diagnostic::error(message)
                .at(op.position())
                .help("keep the data in a buffer")
                .into());
        }
    }
    Ok(())
}

fn check_marks(root: Op<'_>) -> Outcome<()> {
    match root
        .walk()
        .into_iter()
        .find(|&op| op.attribute("gpu.kernel").is_some() && !is_function(op))
    {
        Some(op) => Err(Diagnostic::error(format!(
            "`gpu.kernel` belongs on a function, not on `{}`",
            op.name()
        ))
        .at(op.position())
        .into()),
        None => Ok(()),
    }
}

fn name_params(kernel: Op<'_>, values: &[Value<'_>], names: &Names<'_>) {
    let context = kernel.module().context();
    let names = values.iter().map(|&value| context.string(&names.of(value).unwrap_or_default()));
    kernel.set_attribute(PARAM_NAMES, context.array(names));
}

/// An empty module with the name of the file.
fn named_after<'c>(context: &'c Context, source: &Source) -> Outcome<Module<'c>> {
    let module = Module::parse(context, b"gpu.module @file {} loc(unknown)")?;
    module.root().set_location(context.nowhere());
    module.root().children()[0].set_text("sym_name", &source.stem());
    Ok(module)
}

/// The module of a file's launches, and of its kernels that are in no `gpu.module`.
fn loose_kernels<'c>(
    file: &mut Module<'c>,
    source: &Source,
    names: &Names<'_>,
    is_joined: bool,
) -> Outcome<Option<Module<'c>>> {
    let depths: BTreeSet<_> = file
        .root()
        .find("gpu.launch")
        .into_iter()
        .map(|op| op.ancestors().filter(|op| op.name() == "builtin.module").count())
        .collect();
    for depth in depths {
        let (open, close) = ("builtin.module(".repeat(depth - 1), ")".repeat(depth - 1));
        file.run(&format!("{open}gpu-launch-sink-index-computations,gpu-kernel-outlining{close}"))?;
    }

    let mut members = Vec::new();
    for scope in file.root().find("builtin.module") {
        let children = scope.children();
        let outlined = children
            .iter()
            .filter(|op| op.name() == "gpu.module" && op.attribute(WRITTEN).is_none());
        for &module in outlined {
            describe_launches(scope, module, names);
            members.extend(module.children());
        }
        let is_loose = is_joined && scope.find("gpu.module").is_empty();
        if children.iter().any(|&op| is_kernel(op) || is_loose && is_public(op)) {
            let is_host = |op: Op<'_>| {
                op.name().ends_with(".module")
                    || op.dialect() == "transform"
                    || !op.find("gpu.launch_func").is_empty()
            };
            members.extend(children.into_iter().filter(|&op| !is_host(op)));
        }
    }
    if members.is_empty() {
        return Ok(None);
    }

    let module = named_after(file.context(), source)?;
    let body = module.root().children()[0].body().expect("a module has a body");
    // Outlining gives each kernel its own copy of the functions and globals that it uses.
    let mut seen = HashMap::new();
    for op in members {
        let first = op.symbol().map_or(op, |symbol| *seen.entry(symbol).or_insert(op));
        if first == op {
            module.copy(op).move_to_end(body);
        } else if is_kernel(op) || first.position() != op.position() {
            let error = Diagnostic::error(format!(
                "this file's kernels have two things named `{}`",
                op.symbol().unwrap_or_default()
            ));
            return Err(error
                .at(op.position())
                .help("rename one, or put the kernels in `gpu.module`s")
                .into());
        }
    }
    Ok(Some(module))
}

/// Gives each outlined kernel a name of its own, and what its launch knows of it.
fn describe_launches(scope: Op<'_>, module: Op<'_>, names: &Names<'_>) {
    let context = scope.module().context();
    let prefix = module.symbol().unwrap_or_default();
    for launch in scope.find("gpu.launch_func") {
        let callee = launch.attribute("kernel").and_then(symbol_path);
        let Some(kernel) = callee.filter(|(root, _)| *root == prefix).and_then(|(_, name)| {
            module.children().into_iter().find(|op| op.symbol().as_ref() == Some(&name))
        }) else {
            continue;
        };
        // The operands: dependencies, grid, block, cluster, dynamic shared memory, arguments.
        let mut operands = launch.operands().into_iter();
        let segments = launch.integers("operandSegmentSizes").unwrap_or_default();
        let groups: Vec<Vec<_>> = segments
            .into_iter()
            .map(|size| operands.by_ref().take(size as usize).collect())
            .collect();
        let constants = |range: std::ops::Range<usize>| {
            groups
                .get(range)?
                .iter()
                .map(|group| group.first()?.constant())
                .collect::<Option<Vec<_>>>()
        };
        if let Some(&[x, y, z]) = constants(7..10).as_deref() {
            kernel.set_attribute(
                "known_cluster_size",
                context.attribute(&format!("array<i32: {}, {}, {}>", x as i32, y as i32, z as i32)),
            );
        }
        if let Some(&[bytes]) = constants(10..11).as_deref() {
            kernel.set_attribute(DYNAMIC_SHARED_BYTES, context.attribute(&bytes.to_string()));
        }
        name_params(kernel, groups.get(11).map_or(&[], Vec::as_slice), names);

        // Every launch in `main` gives a `main_kernel`, in a module that is numbered.
        let is_numbered = kernel
            .symbol()
            .is_some_and(|name| name.ends_with("_kernel") && prefix.starts_with(&name));
        if is_numbered {
            kernel.set_text("sym_name", &module.symbol().unwrap_or_default());
        }
    }
}

fn finish(
    mut module: Module<'_>,
    index: usize,
    targets: Vec<WrittenTarget>,
    is_joined: bool,
) -> Outcome<Extracted> {
    let root = module.root().children()[0];
    root.remove_attribute("targets");
    for function in root.children().into_iter().filter(|&op| is_function(op)) {
        let is_kept = is_kernel(function) || is_joined && is_public(function);
        function.set_text("sym_visibility", if is_kept { "public" } else { "private" });
    }
    module.run("gpu.module(symbol-dce)")?;
    module.verify()?;

    let root = module.root().children()[0];
    let ops = root.walk();
    let params = ops.iter().filter_map(|op| op.body()).flat_map(|body| body.arguments());
    let locations = ops.iter().map(|op| op.location()).chain(params.map(Value::location));
    let positions: Vec<_> = locations.map(position::of).collect();
    let own_lines = positions
        .iter()
        .flatten()
        .filter(|position| position.file.is_none())
        .map(|position| position.line);
    let first_line = own_lines.min().unwrap_or(0);
    let mut identity = module.text();
    for position in &positions {
        let relative = position.as_ref().map(|it| {
            (&it.file, it.line - if it.file.is_none() { first_line } else { 0 }, it.column)
        });
        write!(identity, "\n{relative:?}").expect("a string takes any text");
    }
    // Debug information that the source brings is in its locations, which the text leaves out.
    let scopes = ops.iter().map(|op| op.location()).filter(|&it| has_debug_scope(it));
    identity.extend(scopes.map(|it| it.to_string()));

    let operations: BTreeSet<_> = ops.iter().map(|op| op.name().to_owned()).collect();
    let info = ModuleInfo {
        index,
        name: root.symbol().unwrap_or_default(),
        location: positions[0].clone(),
        targets,
        fingerprint: format!("{:x}", Sha256::digest(identity)),
        first_line,
        has_assertions: operations.contains("cf.assert"),
        docs: Default::default(),
    };
    let symbols = root
        .children()
        .into_iter()
        .filter_map(|op| Some((op.symbol()?, op.position().filter(|it| it.file.is_none())?.line)));
    Ok(Extracted { info, symbols: symbols.collect(), bytecode: module.bytecode(), operations })
}
