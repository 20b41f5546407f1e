//! The way into an object: an entry function for each kernel, and the table of them.

use gpukernel_model::Kernel;
use inkwell::llvm_sys::{LLVMLinkage, LLVMOpcode};

use super::sites::WAITING;
use crate::Outcome;
use crate::back::{Build, params};
use crate::llvm::{Place, Type, TypeKind, Unit, Value};

/// The version of `docs/cpu-abi.md` that objects follow.
const VERSION: u32 = 1;

/// The size of a `Block`. A thread's position follows it.
const BLOCK_BYTES: u32 = 72;

/// Where a `Block` has its `block_dim`.
const BLOCK_DIM: u32 = 48;

/// What a kernel needs of the run time.
pub(super) struct Needs {
    synchronizes: bool,
    stack_bytes: u64,
}

pub(super) fn needs(unit: &Unit<'_>, kernels: &[String]) -> Vec<Needs> {
    let waits = |global: &Value<'_>| {
        WAITING.iter().any(|name| global.name() == format!("__gpukernel_{name}_at"))
    };
    let needs = kernels.iter().filter_map(|name| unit.function(name)).map(|kernel| {
        let reachable = kernel.reachable();
        let instructions =
            reachable.iter().filter(|it| it.is_function()).flat_map(|it| it.instructions());
        let allocas = instructions.filter(|it| it.opcode() == Some(LLVMOpcode::LLVMAlloca));
        let stack_bytes = allocas.fold(0, |sum: u64, alloca| {
            let count = alloca.operands()[0].as_integer().unwrap_or(0);
            sum.saturating_add(count.saturating_mul(unit.layout().size(alloca.content_type())))
                .saturating_add(alloca.alignment())
        });
        Needs { synchronizes: reachable.iter().any(waits), stack_bytes }
    });
    needs.collect()
}

/// Defines the entry functions and their table, and gives the table's name.
pub(super) fn define(
    build: &Build<'_>,
    unit: &mut Unit<'_>,
    functions: &[String],
    needs: &[Needs],
    shared_bytes: &[u32],
) -> Outcome<&'static str> {
    const TABLE: &str = "__gpukernel_table";
    let mut text = String::new();
    let mut entries = Vec::new();
    for (index, kernel) in build.kernels().iter().enumerate() {
        let Some(function) = unit.function(&functions[index]) else { continue };
        // An entry has no line tables, and would lose those of a kernel that is inlined into it.
        let inlining = if build.keep_lines {
            ["alwaysinline", "noinline"]
        } else {
            ["noinline", "alwaysinline"]
        };
        let editor = unit.editor();
        editor.remove_attribute(function, Place::Function, "optnone");
        editor.remove_attribute(function, Place::Function, inlining[0]);
        editor.set_attribute(function, inlining[1], "");
        editor.set_linkage(function, LLVMLinkage::LLVMExternalLinkage);

        let Needs { synchronizes, stack_bytes } = needs[index];
        text += &entry(index, kernel, function, synchronizes);
        entries.push(format!(
            "%Entry {{ ptr @__gpukernel_run_{index}, i32 {}, i32 {}, i64 {stack_bytes} }}",
            u32::from(synchronizes),
            shared_bytes[index]
        ));
    }
    let (count, entries) = (entries.len(), entries.join(", "));
    unit.define(&format!(
        "%Entry = type {{ ptr, i32, i32, i64 }}
         @entries = private constant [{count} x %Entry] [{entries}]
         @{TABLE} = constant {{ i32, i32, ptr }} {{ i32 {VERSION}, i32 {count}, ptr @entries }}
         {text}"
    ))?;
    Ok(TABLE)
}

/// A type's spelling with its named structs written out, since their names are another unit's.
fn spelled_out(ty: Type<'_>) -> String {
    match ty.kind() {
        TypeKind::Array { element, length } => format!("[{length} x {}]", spelled_out(element)),
        TypeKind::Struct { fields, .. } => {
            let fields: Vec<_> = fields.into_iter().map(spelled_out).collect();
            let is_packed = ty.to_string().ends_with("}>");
            format!(
                "{}{{ {} }}{}",
                if is_packed { "<" } else { "" },
                fields.join(", "),
                if is_packed { ">" } else { "" }
            )
        }
        _ => ty.to_string(),
    }
}

/// The function that the run time calls: it unpacks the arguments, and runs one thread or all.
fn entry(index: usize, kernel: &Kernel, function: Value<'_>, synchronizes: bool) -> String {
    let mut unpack = String::new();
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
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
                    if ty == "ptr" { "bitcast" } else { "addrspacecast" },
                )
            }
            None => format!("%a{at} = load {ty}, ptr %slot{at}, align 1\n"),
        };
        arguments.push(format!("{ty} {passing} %a{at}, "));
        types.push(format!("{ty}, "));
    }

    let (name, types, arguments) = (function.name(), types.concat(), arguments.concat());
    let run_thread = |[x, y, z]: [&str; 3]| {
        format!(
            "store i32 {x}, ptr %id.x
             store i32 {y}, ptr %id.y
             store i32 {z}, ptr %id.z
             call void @{name}({arguments}ptr %thread)"
        )
    };
    let body = if synchronizes {
        run_thread(["%x", "%y", "%z"])
    } else {
        for_each_thread(&run_thread(["%i.x", "%i.y", "%i.z"]))
    };
    format!(
        "declare void @{name}({types}ptr)
         define void @__gpukernel_run_{index}(ptr %arguments, ptr %block, i32 %x, i32 %y, i32 %z) nounwind \"probe-stack\"=\"inline-asm\" {{
           %thread = alloca [{} x i8], align 8
           {unpack}
           call void @llvm.memcpy.p0.p0.i32(ptr %thread, ptr %block, i32 {BLOCK_BYTES}, i1 false)
           %id.x = getelementptr i8, ptr %thread, i32 {BLOCK_BYTES}
           %id.y = getelementptr i32, ptr %id.x, i32 1
           %id.z = getelementptr i32, ptr %id.x, i32 2
           {body}
           ret void
         }}\n",
        BLOCK_BYTES + 12
    )
}

/// Wraps `body` in a loop for each axis, with x innermost. A block is never empty.
fn for_each_thread(body: &str) -> String {
    let axes = [("x", 0), ("y", 4), ("z", 8)];
    let loops = axes.iter().fold(body.to_owned(), |body, (axis, _)| {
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
    });
    let sizes = axes.map(|(axis, offset)| {
        format!(
            "%field.{axis} = getelementptr i8, ptr %block, i32 {}
             %size.{axis} = load i32, ptr %field.{axis}, !range !{{i32 1, i32 1025}}\n",
            BLOCK_DIM + offset
        )
    });
    sizes.concat() + &loops
}

/// Adds functions that the code generator may call by name, and keeps them to this object.
pub(super) fn define_support(unit: &mut Unit<'_>, text: &str) -> Outcome<()> {
    unit.define(text)?;
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        unit.editor().set_linkage(function, LLVMLinkage::LLVMInternalLinkage);
    }
    Ok(())
}
