//! Makes an object of the host side of CUDA and HIP sources.

use std::collections::HashSet;
use std::sync::LazyLock;

use gpukernel_model::manifest::HostNeeds;
use gpukernel_model::{Diagnostic, Format};
use inkwell::llvm_sys::LLVMLinkage::{LLVMInternalLinkage, LLVMLinkOnceODRLinkage};
use regex::Regex;
use sha2::{Digest, Sha256};

use super::BackEnd;
use super::cpu::{self, Cpu};
use crate::llvm::{Blueprint, LlvmContext, Machine, Output, Unit, Value, demangle};
use crate::program::HOST_LINK;
use crate::{Compiled, Image, Job, Outcome, Program};

pub(super) fn generate(program: &Program, job: &Job) -> Outcome<Compiled> {
    let failure = |said: String| {
        Diagnostic::error(format!("cannot compile the host code of `{}`", program.source))
            .note(said)
    };
    let blueprint =
        Blueprint { loops_over_threads: false, ..Cpu.blueprint(&job.target, &job.host)? };
    let (machine, llvm) = (Machine::new(&job.target, blueprint)?, LlvmContext::new());
    let mut unit = llvm.parse(&program.bitcode).map_err(|it| failure(it.message))?;
    machine.claim(&mut unit);
    if job.target.options().debug != Some(true) {
        unit.strip_debug_info();
    }
    // A linker would take one copy of an inline launcher or a kernel's stand-in for all modules and
    // crates, and so launch the kernel of another that only has the same name.
    for function in
        leading_to_link(&unit).into_iter().filter(|&it| it.is_function() && is_inline(it))
    {
        // HIP names a kernel by a variable that holds its stand-in.
        let is_handle = |&it: &Value<'_>| {
            it.is_variable() && is_inline(it) && function.name().contains("__device_stub__")
        };
        let handles = function.users().into_iter().filter(is_handle);
        handles.chain([function]).for_each(|it| unit.editor().set_linkage(it, LLVMInternalLinkage));
    }
    // CUB remembers which chip its kernels were built for, and modules differ in that.
    for global in [unit.functions(), unit.variables()].concat() {
        if is_inline(global) && global.name().contains("_SM___CUDA_ARCH_LIST__") {
            unit.editor().set_linkage(global, LLVMInternalLinkage);
        }
    }
    // These would be in every object under one name.
    for variable in unit
        .variables()
        .into_iter()
        .filter(|it| it.name().starts_with("__hip_") && !it.is_declaration())
    {
        unit.editor().set_linkage(variable, LLVMInternalLinkage);
    }
    // Inlining drops the wrapper of the images that clang expects, which no tool is to find.
    machine
        .run(&mut unit, "always-inline,globaldce")
        .and_then(|()| machine.optimize(&mut unit))
        .map_err(failure)?;
    cpu::support_bf16(&mut unit)?;

    let link = format!("gpukernel_{:x}", Sha256::digest(unit.bitcode()))[..42].to_owned();
    unit.variable(HOST_LINK).into_iter().for_each(|it| unit.editor().rename(it, &link));
    let libraries = Vec::from_iter(needs_cpp_library(&unit).then(|| "stdc++".to_owned()));
    let bytes = machine.emit(unit, Output::Object).map_err(failure)?;
    Ok(Compiled {
        images: vec![Image { format: Format::Object, bytes }],
        host_needs: Some(HostNeeds { link, libraries }),
        warnings: program.warnings.clone(),
        headers: program.headers.clone(),
        tools: program.tools.clone(),
        ..Compiled::default()
    })
}

fn is_inline(global: Value<'_>) -> bool {
    global.linkage() == LLVMLinkOnceODRLinkage
}

/// All that uses the run time, however indirectly.
fn leading_to_link<'u>(unit: &'u Unit<'_>) -> HashSet<Value<'u>> {
    let (mut pending, mut seen) = (Vec::from_iter(unit.variable(HOST_LINK)), HashSet::new());
    while let Some(used) = pending.pop() {
        let users = used.users().into_iter().map(|it| it.parent().unwrap_or(it));
        pending.extend(users.filter(|&it| seen.insert(it)));
    }
    seen
}

/// Plain launchers need none, and a machine may have only a C compiler.
fn needs_cpp_library(unit: &Unit<'_>) -> bool {
    static ITS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"std::|^operator (new|delete)|^typeinfo|__cxxabi|^__(gxx|gnu)_|^__dynamic_cast|^__cxa_[^a]|^__cxa_al")
            .expect("the pattern is valid")
    });
    unit.undefined().into_iter().any(|it| ITS.is_match(&demangle(&it.name())))
}
