//! The back end for the host's processor: an object with the interface of `docs/cpu-abi.md`.

mod entry;
mod sites;
mod thread;

use gpukernel_model::{CpuEntry, Format};
use inkwell::llvm_sys::{LLVMCallConv, LLVMLinkage};
use sha2::{Digest, Sha256};

use super::math::Wanted;
use super::printf::Reads;
use super::{Build, blame, kernels, math, printf, ranges};
use crate::llvm::{Place, Unit, Value};
use crate::{Image, Outcome};

/// What a C library has besides [`math::FUNCTIONS`], which the optimiser or the source may call.
const C_FUNCTIONS: [&str; 11] = [
    "malloc", "calloc", "free", "memcpy", "memmove", "memset", "memcmp", "sqrt", "ldexp", "fma",
    "sincos",
];

/// These mean the same on the cpu, as the vendors' positions do, so lowered code runs here too.
const VENDOR_BARRIERS: [&str; 2] =
    ["llvm.nvvm.barrier.cta.sync.aligned.all", "llvm.amdgcn.s.barrier"];

pub(super) fn compile(build: &mut Build<'_>, mut unit: Unit<'_>) -> Outcome<()> {
    kernels::refuse_clusters(build)?;
    // Each use of a wrapper around the device interface becomes a site of its own, with its line.
    inline_barriers(&unit);
    build.machine.run(&mut unit, "always-inline").map_err(|error| build.failure(&error))?;
    adopt_vendor_code(build, &unit)?;
    let functions = hide_names(build, &unit);
    math::lower(build, &mut unit, c_function)?;
    printf::lower(build, &mut unit, "declare void @__gpukernel_print(ptr, ptr, i32)", print)?;

    let sites = sites::number(build, &mut unit)?;
    let needs = entry::needs(&unit, &functions);
    let shared_bytes = thread::place_shared_memory(build, &unit, &functions)?;
    unit.define_needed(&thread::prelude(build.target()))?;
    thread::pass_to_every_function(build, &unit)?;

    if !build.keep_lines {
        unit.strip_debug_info();
    }
    let table = entry::define(build, &mut unit, &functions, &needs, &shared_bytes)?;
    build.optimize(&mut unit, &[], is_in_c_library)?;
    if unit.text().contains("bfloat") {
        entry::define_support(&mut unit, include_str!("cpu/halves.ll"))?;
    }

    // Named after the code, so that two crates' objects have one name only if either will do.
    let digest = Sha256::new()
        .chain_update(unit.bitcode())
        .chain_update(format!("{:?}", build.target()))
        .finalize();
    let symbol = format!("gpukernel_{digest:x}")[..42].to_owned();
    for variable in unit.variables().into_iter().filter(|variable| variable.name() == table) {
        unit.editor().rename(variable, &symbol);
    }

    let bytes = build.emit_object(unit)?;
    let subgroup_size = build.target().subgroup_size();
    build.result.cpu =
        Some(CpuEntry { host: build.job.host.clone(), symbol, subgroup_size, sites });
    build.result.images.push(Image { format: Format::Object, bytes });
    Ok(())
}

/// Marks every function that leads to a barrier for inlining, so that threads that call it from two
/// places do not seem to meet.
fn inline_barriers(unit: &Unit<'_>) {
    let (editor, kernels) = (unit.editor(), unit.kernels());
    let barriers = VENDOR_BARRIERS.into_iter().chain(["__gpukernel_barrier"]);
    let mut waiting: Vec<_> = barriers.filter_map(|name| unit.function(name)).collect();
    let mut next = 0;
    while let Some(&callee) = waiting.get(next) {
        for caller in callee.calls().into_iter().filter_map(Value::parent) {
            if !waiting.contains(&caller) && !kernels.contains(&caller) {
                for name in ["noinline", "optnone"] {
                    editor.remove_attribute(caller, Place::Function, name);
                }
                editor.set_attribute(caller, "alwaysinline", "");
                waiting.push(caller);
            }
        }
        next += 1;
    }
}

/// Maps the vendors' positions and barriers to the device interface, and refuses the rest.
fn adopt_vendor_code(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let editor = unit.editor();
    for instruction in unit.instructions() {
        let Some(callee) = instruction.callee() else { continue };
        let name = callee.name();
        let position = ranges::position(&name).map(|(of, axis)| format!("{of}_{axis}"));
        let is_barrier = VENDOR_BARRIERS.contains(&&*name);
        if let Some(ours) = position.or(is_barrier.then(|| "barrier".to_owned())) {
            editor.replace_with_call(instruction, &format!("__gpukernel_{ours}"), &[]);
        } else if callee.is_inline_asm() {
            return Err(build
                .unsupported(instruction)
                .note("inline assembly is written for one GPU")
                .into());
        }
    }
    blame::refuse_intrinsics(build, unit, &[blame::NVVM, blame::AMDGCN])
}

/// Keeps the source's names from meeting the host program's, or passing for the C library's.
/// Gives the new name of each kernel's function.
fn hide_names(build: &Build<'_>, unit: &Unit<'_>) -> Vec<String> {
    let editor = unit.editor();
    let kernels: Vec<_> =
        build.kernels().iter().filter_map(|kernel| unit.function(&kernel.symbol)).collect();
    for variable in unit
        .variables()
        .into_iter()
        .filter(|it| !it.is_declaration() && !it.name().starts_with("llvm."))
    {
        editor.set_linkage(variable, LLVMLinkage::LLVMInternalLinkage);
        editor.rename(variable, &format!("gpukernel.{}", variable.name()));
    }
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        editor
            .rename(function, &format!("gpukernel.{}", super::symbols::portable(&function.name())));
        // What was inferred of its accesses leaves out those to the thread.
        editor.remove_attribute(function, Place::Function, "memory");
        editor.set_attribute(function, "nounwind", "");
        editor.set_attribute(function, "probe-stack", "inline-asm");
    }
    for &kernel in &kernels {
        editor.set_calling_convention(kernel, LLVMCallConv::LLVMCCallConv as u32);
    }
    kernels.into_iter().map(Value::name).collect()
}

fn c_function(wanted: &Wanted<'_>) -> String {
    format!("{}{}", wanted.name, if wanted.is_double { "" } else { "f" })
}

fn is_in_c_library(name: &str) -> bool {
    let mut known = math::FUNCTIONS.iter().chain(&C_FUNCTIONS);
    known.any(|known| name.strip_prefix(known).is_some_and(|rest| matches!(rest, "" | "f")))
}

/// The run time takes the values as an array of 64-bit words.
fn print(values: &[Reads]) -> String {
    let count = values.len();
    let stores = values.iter().enumerate().map(|(at, reads)| {
        format!(
            "%bits{at} = {} {} %v{at} to i64
             %word{at} = getelementptr i64, ptr %values, i32 {at}
             store i64 %bits{at}, ptr %word{at}\n",
            reads.widening(),
            reads.ty()
        )
    });
    let stores: String = stores.collect();
    format!(
        "%values = alloca [{count} x i64]\n{stores}call void @__gpukernel_print(ptr %format, ptr %values, i32 {count})"
    )
}
