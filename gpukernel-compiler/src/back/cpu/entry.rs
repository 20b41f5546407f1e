//! The way into an object: an entry function for each kernel, and the table of them.

use std::collections::HashSet;

use gpukernel_model::Kernel;
use inkwell::llvm_sys::LLVMLinkage;

use super::split::{self, Split};
use super::storage::INITIALIZER;
use super::thread::{BLOCK_BYTES, BYTES};
use super::{is_for_version_1, polls, sites};
use crate::Outcome;
use crate::back::{Build, params};
use crate::interface::Function;
use crate::llvm::{Place, Type, TypeKind, Unit, Value};

/// Where a `Block` has its `block_dim`, and its `extents`. In version 1 it ends before those.
const BLOCK_DIM: u64 = 48;
const EXTENTS: u64 = 72;

/// What the table of a whole module is called, until its code is known.
pub(super) const TABLE: &str = "__gpukernel_table";

/// A `KernelEntry` of docs/cpu-abi.md.
pub(super) struct Entry {
    pub(super) function: String,
    pub(super) numbers: [u64; 3],
}

/// How a kernel's threads are run.
pub(super) struct Shape {
    threads: Threads,
    stack_bytes: u64,
}

enum Threads {
    /// They never wait, and are the rounds of one loop.
    Independent,
    Split(Split),
    Fibers {
        polls: bool,
    },
}

/// Decides how each kernel is run, and splits those that can be.
pub(super) fn shapes(
    build: &Build<'_>,
    unit: &mut Unit<'_>,
    kernels: &[String],
) -> Outcome<Vec<Shape>> {
    let waiting = Function::all().filter(|function| function.definition().waits_for.is_some());
    let waiting: Vec<_> = waiting.map(sites::symbol_at_site).collect();
    let splits = !is_for_version_1(build)
        && !build.keep_lines
        && build.target().options().opt_level > Some(0);
    if splits && waiting.iter().any(|it| unit.function(it).is_some_and(|it| !it.users().is_empty()))
    {
        split::tidy(build, unit)?;
    }
    let functions = kernels.iter().filter_map(|name| unit.function(name));
    let shapes = functions.zip(build.kernels()).map(|(function, kernel)| {
        let reachable: Vec<_> =
            function.reachable().into_iter().filter(|it| it.is_function()).collect();
        let stack_bytes = reachable
            .iter()
            .fold(0, |sum: u64, &it| sum.saturating_add(sites::local_bytes(unit, it)));
        let threads = if reachable.iter().any(|it| it.name() == polls::PAUSE) {
            Threads::Fibers { polls: true }
        } else if reachable.iter().any(|it| waiting.contains(&it.name())) {
            let split = splits
                .then(|| split::split(unit, function, kernel, build.target().subgroup_size()));
            split.flatten().map_or(Threads::Fibers { polls: false }, Threads::Split)
        } else {
            Threads::Independent
        };
        let of_all = if let Threads::Split(split) = &threads { split.stack_bytes() } else { 0 };
        Shape { threads, stack_bytes: stack_bytes.saturating_add(of_all) }
    });
    Ok(shapes.collect())
}

/// Defines the entry functions and, in a whole module, their table.
pub(super) fn define(
    build: &Build<'_>,
    unit: &mut Unit<'_>,
    functions: &[String],
    shapes: &[Shape],
    shared_bytes: &[u32],
) -> Outcome<Vec<Entry>> {
    let is_first = is_for_version_1(build);
    let mut text = include_str!("blocks.ll").to_owned();
    if shapes.iter().any(|it| matches!(it.threads, Threads::Split(_))) {
        text += split::SCHEDULER;
    }
    let mut entries = Vec::new();
    for (index, kernel) in build.kernels().iter().enumerate() {
        let Some(function) = unit.function(&functions[index]) else { continue };
        // An entry has no line tables, and would lose those of a kernel that is inlined into it.
        let inlining = if build.keep_lines || function.has_attribute(Place::Function, "optnone") {
            ["alwaysinline", "noinline"]
        } else {
            ["noinline", "alwaysinline"]
        };
        let editor = unit.editor();
        editor.remove_attribute(function, Place::Function, inlining[0]);
        editor.set_attribute(function, inlining[1], "");
        editor.set_linkage(function, LLVMLinkage::LLVMExternalLinkage);

        let call = Call::new(kernel, function, if is_first { EXTENTS } else { BLOCK_BYTES });
        let Shape { threads, stack_bytes } = &shapes[index];
        let sizes = Call::sizes(kernel);
        let each_thread = || {
            call.preparation.clone()
                + &sizes
                + &for_each_thread(&call.of(["%i.x", "%i.y", "%i.z"], "", ""))
        };
        // The numbers are those of docs/cpu-abi.md.
        let (runs, body) = match threads {
            Threads::Fibers { polls } => (
                1 + u32::from(*polls),
                call.preparation.clone() + &call.of(["%x", "%y", "%z"], "", ""),
            ),
            Threads::Independent if is_first => (0, each_thread()),
            Threads::Independent => {
                text += &format!(
                    "define void @__gpukernel_block_{index}(ptr noalias readonly %arguments, ptr noalias readonly %block) alwaysinline {{\n{}\nret void\n}}\n",
                    each_thread()
                );
                (
                    3,
                    for_each_block(
                        shared_bytes[index],
                        &format!(
                            "call void @__gpukernel_block_{index}(ptr %arguments, ptr %block)"
                        ),
                    ),
                )
            }
            Threads::Split(split) => {
                text += &split.support(index, kernel, &call);
                let block = split.block(index, build.program.excuses_returned);
                (3, split.memory() + &sizes + &for_each_block(shared_bytes[index], &block))
            }
        };
        text += &format!(
            "{}\ndefine void @__gpukernel_run_{index}(ptr %arguments, ptr %block, i32 %x, i32 %y, i32 %z) nounwind {{\n{body}\nret void\n}}\n",
            call.declaration
        );
        let numbers = [runs.into(), shared_bytes[index].into(), *stack_bytes];
        entries.push(Entry { function: format!("__gpukernel_run_{index}"), numbers });
    }
    if unit.function(INITIALIZER).is_some() {
        text += &format!("declare void @{INITIALIZER}(ptr)\n");
        text += &preparation(&format!("call void @{INITIALIZER}(ptr %block)"), &mut entries);
    }
    if build.part.is_none() {
        text += &table(build, TABLE, &entries);
    }
    unit.define(&text)?;
    Ok(entries)
}

/// Adds the entry that gives the variables their first values, and gives its function with `body`.
pub(super) fn preparation(body: &str, entries: &mut Vec<Entry>) -> String {
    entries.push(Entry { function: "__gpukernel_prepare".to_owned(), numbers: [0; 3] });
    format!(
        "define void @__gpukernel_prepare(ptr %arguments, ptr %block, i32 %x, i32 %y, i32 %z) nounwind {{
           {body}
           ret void
         }}\n"
    )
}

/// A `ModuleTable`, whose first entries are those of the build's kernels.
pub(super) fn table(build: &Build<'_>, name: &str, entries: &[Entry]) -> String {
    let version = build.job.cpu_interface.min(gpukernel_model::CPU_INTERFACE);
    let spelled = entries.iter().map(|Entry { function, numbers: [runs, shared, stack] }| {
        format!("%Entry {{ ptr @{function}, i32 {runs}, i32 {shared}, i64 {stack} }}")
    });
    let (length, kernels) = (entries.len(), build.kernels().len());
    format!(
        "%Entry = type {{ ptr, i32, i32, i64 }}
         @entries = private constant [{length} x %Entry] [{}]
         @{name} = constant {{ i32, i32, ptr }} {{ i32 {version}, i32 {kernels}, ptr @entries }}\n",
        Vec::from_iter(spelled).join(", ")
    )
}

/// A type's spelling with its named structs written out, since their names are another unit's.
fn spelled_out(ty: Type<'_>) -> String {
    match ty.kind() {
        TypeKind::Array { element, length } => format!("[{length} x {}]", spelled_out(element)),
        TypeKind::Struct { fields, is_packed, .. } => {
            let fields = fields.into_iter().map(spelled_out).collect::<Vec<_>>().join(", ");
            if is_packed { format!("<{{ {fields} }}>") } else { format!("{{ {fields} }}") }
        }
        _ => ty.to_string(),
    }
}

/// How a function that has `%arguments` and `%block` calls a kernel for one thread.
pub(super) struct Call {
    declaration: String,
    /// Unpacks the arguments, and makes the thread's struct.
    pub(super) preparation: String,
    /// The call, up to the end of the kernel's own arguments.
    start: String,
}

impl Call {
    fn new(kernel: &Kernel, function: Value<'_>, block_bytes: u64) -> Self {
        let mut unpack = String::new();
        let mut arguments = Vec::new();
        let slots = kernel.params.iter().flat_map(|param| &param.slots);
        for (at, (slot, param)) in slots.zip(function.params()).enumerate() {
            let (ty, offset, size) = (spelled_out(param.ty()), slot.offset, slot.size);
            unpack += &format!("%slot{at} = getelementptr i8, ptr %arguments, i32 {offset}\n");
            let mut passing = String::new();
            unpack += &match params::aggregate(function, at) {
                Some(aggregate) => {
                    let align = function.number_attribute(Place::Param(at), "align").unwrap_or(1);
                    if function.has_attribute(Place::Param(at), "byval") {
                        passing = format!("byval({}) align {align}", spelled_out(aggregate));
                    }
                    format!(
                    "%copy{at} = alloca [{size} x i8], align {}
                     call void @llvm.memcpy.p0.p0.i32(ptr %copy{at}, ptr %slot{at}, i32 {size}, i1 false)
                     %a{at} = {} ptr %copy{at} to {ty}\n",
                    align.max(64),
                    if param.ty().address_space() == Some(0) { "bitcast" } else { "addrspacecast" },
                )
                }
                None => format!("%a{at} = load {ty}, ptr %slot{at}, align 1\n"),
            };
            arguments.push(format!("{ty} {passing} %a{at}, "));
        }

        // Read here, the extents are out of every loop.
        let extent_bytes = 16 * arguments.len();
        let extents = (block_bytes > EXTENTS).then(|| format!(
            "%extents.field = getelementptr i8, ptr %thread, i32 {EXTENTS}
             %given.extents = load ptr, ptr %extents.field
             call void @llvm.memcpy.p0.p0.i32(ptr %extents, ptr %given.extents, i32 {extent_bytes}, i1 false)
             store ptr %extents, ptr %extents.field"
        ));
        let extents = extents.unwrap_or_default();
        let types: Vec<_> = function.params().into_iter().map(|it| spelled_out(it.ty())).collect();
        let is_step = matches!(function.content_type().kind(), TypeKind::Function { result, .. } if !result.is_void());
        let callee = format!("{} @{}", if is_step { "i32" } else { "void" }, function.name());
        Self {
            declaration: format!("declare {callee}({})", types.join(", ")),
            preparation: format!(
                "%thread = alloca [{BYTES} x i8], align 8
                 %extents = alloca [{extent_bytes} x i8], align 8
                 {unpack}
                 call void @llvm.memcpy.p0.p0.i32(ptr %thread, ptr %block, i32 {block_bytes}, i1 false)
                 {extents}
                 %id.x = getelementptr i8, ptr %thread, i32 {BLOCK_BYTES}
                 %id.y = getelementptr i32, ptr %id.x, i32 1
                 %id.z = getelementptr i32, ptr %id.x, i32 2\n"
            ),
            start: format!("call {callee}({}", arguments.concat()),
        }
    }

    /// The call for the thread at a position. A step has a `result`, and `more` arguments.
    pub(super) fn of(&self, [x, y, z]: [&str; 3], result: &str, more: &str) -> String {
        let assignment = if result.is_empty() { String::new() } else { format!("{result} =") };
        format!(
            "store i32 {x}, ptr %id.x
             store i32 {y}, ptr %id.y
             store i32 {z}, ptr %id.z
             {assignment} {}{more}ptr %thread)",
            self.start
        )
    }

    /// Code for `%size.x`, `%size.y` and `%size.z` of a block, and its `%threads`.
    pub(super) fn sizes(kernel: &Kernel) -> String {
        let each = ["x", "y", "z"].into_iter().enumerate().map(|(at, axis)| {
            let [exact, most] =
                [kernel.bounds.block, kernel.bounds.max_block].map(|it| it.map(|it| it[at]));
            match exact.or(most.filter(|&it| it == 1)) {
                Some(size) => format!("%size.{axis} = add i32 {size}, 0\n"),
                None => format!(
                    "%field.{axis} = getelementptr i8, ptr %block, i32 {}
                     %size.{axis} = load i32, ptr %field.{axis}, !range !{{i32 1, i32 1025}}\n",
                    BLOCK_DIM + 4 * at as u64
                ),
            }
        });
        each.collect::<String>()
            + "%layer = mul nuw nsw i32 %size.x, %size.y\n%threads = mul nuw nsw i32 %layer, %size.z\n"
    }
}

/// Wraps `body`, which has no labels, in a loop over `%x` blocks.
fn for_each_block(shared_bytes: u32, body: &str) -> String {
    format!(
        "br label %before
         before:
         br label %each
         each:
         %left = phi i32 [ %x, %before ], [ %later, %each ]
         call void @__gpukernel_poison(ptr %block, i32 {shared_bytes})
         {body}
         call void @__gpukernel_advance(ptr %block)
         %later = sub i32 %left, 1
         %has.more = icmp ne i32 %later, 0
         br i1 %has.more, label %each, label %after
         after:"
    )
}

/// Wraps `body` in a loop for each axis, with x innermost. A block is never empty.
fn for_each_thread(body: &str) -> String {
    ["x", "y", "z"].iter().fold(body.to_owned(), |body, axis| {
        format!(
            "br label %before.{axis}
             before.{axis}:
             br label %loop.{axis}
             loop.{axis}:
             %i.{axis} = phi i32 [ 0, %before.{axis} ], [ %next.{axis}, %step.{axis} ]
             {body}
             br label %step.{axis}
             step.{axis}:
             %next.{axis} = add nuw nsw i32 %i.{axis}, 1
             %more.{axis} = icmp ult i32 %next.{axis}, %size.{axis}
             br i1 %more.{axis}, label %loop.{axis}, label %after.{axis}
             after.{axis}:"
        )
    })
}

/// Adds functions that the code generator may call by name, and keeps them to this object.
pub(super) fn define_support(unit: &mut Unit<'_>, text: &str) -> Outcome<()> {
    let defined = |unit: &Unit<'_>| {
        HashSet::<_>::from_iter(
            unit.functions().into_iter().filter(|it| !it.is_declaration()).map(|it| it.name()),
        )
    };
    let before = defined(unit);
    unit.define(text)?;
    for function in defined(unit).difference(&before).filter_map(|it| unit.function(it)) {
        unit.editor().set_linkage(function, LLVMLinkage::LLVMInternalLinkage);
    }
    Ok(())
}
