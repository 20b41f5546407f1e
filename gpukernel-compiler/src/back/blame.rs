//! Finds the operation in the source that a chip cannot run.

use std::collections::HashSet;
use std::fmt::Write;

use gpukernel_model::{Backend, Diagnostic, Location};
use inkwell::llvm_sys::LLVMOpcode;

use super::Build;
use crate::Outcome;
use crate::llvm::{Machine, Output, Unit, Value, isolated};
use crate::unsupported::unsupported;

/// The intrinsics of each vendor start with one of these.
pub(super) const NVVM: &str = "llvm.nvvm.";
pub(super) const AMDGCN: &str = "llvm.amdgcn.";

impl Build<'_> {
    /// Where an instruction comes from.
    pub(super) fn locate(&self, instruction: Value<'_>) -> Option<Location> {
        match instruction.position() {
            Some((file, line, column)) => Some(self.source.location(&file, line, column)),
            None => self.program.mentions.get(&instruction.callee()?.name()).cloned(),
        }
    }

    /// The error for something at `location` that the chip lacks. `name` stands in where the source
    /// has no name for it.
    pub(super) fn unsupported_at(&self, location: Option<Location>, name: &str) -> Diagnostic {
        let operation =
            location.as_ref().and_then(|location| self.program.operations.get(location));
        unsupported(
            operation.map_or(name, String::as_str),
            &self.program.name,
            self.target().chip(),
        )
        .at(location)
    }

    pub(super) fn unsupported(&self, instruction: Value<'_>) -> Diagnostic {
        let name = match instruction.callee() {
            Some(callee) if callee.is_function() => callee.name(),
            Some(callee) if callee.is_inline_asm() => "asm".to_owned(),
            _ => instruction.to_string().trim().to_owned(),
        };
        self.unsupported_at(self.locate(instruction), &name)
    }
}

/// Refuses intrinsics that start with one of `prefixes`: those of another vendor.
pub(super) fn refuse_intrinsics(
    build: &Build<'_>,
    unit: &Unit<'_>,
    prefixes: &[&str],
) -> Outcome<()> {
    let foreign = unit
        .imports()
        .into_iter()
        .filter(|function| prefixes.iter().any(|prefix| function.name().starts_with(prefix)));
    match foreign.flat_map(Value::calls).next() {
        Some(call) => Err(build.unsupported(call).into()),
        None => Ok(()),
    }
}

/// Whether the source has code that the code generator may die of. Our own preludes and the
/// vendors' libraries use only what every chip has, so this is asked before they are linked.
pub(super) fn may_abort(unit: &Unit<'_>) -> bool {
    let is_vendors = |callee: Value<'_>| {
        let name = callee.name();
        callee.is_inline_asm()
            || [NVVM, AMDGCN, "llvm.stacksave"].iter().any(|prefix| name.starts_with(prefix))
    };
    unit.instructions().into_iter().any(|instruction| match instruction.opcode() {
        Some(LLVMOpcode::LLVMAlloca) => !instruction.is_static_alloca(),
        Some(LLVMOpcode::LLVMFence) => true,
        _ => instruction.callee().is_some_and(is_vendors),
    })
}

/// Generates code, and leaves the unit and this process whole whatever happens.
pub(super) fn emit_copy(
    machine: &Machine,
    unit: &Unit<'_>,
    output: Output,
) -> Result<Vec<u8>, String> {
    isolated(|| machine.emit(unit.session().parse(&unit.bitcode())?, output))
}

/// Turns the code generator's `error` into one that names the operation, by trying each intrinsic
/// and each piece of inline assembly on its own.
pub(super) fn explain(
    build: &Build<'_>,
    machine: &Machine,
    unit: &Unit<'_>,
    error: &str,
) -> Vec<Diagnostic> {
    // Only the making of an object reads inline assembly, and NVIDIA's back end makes none.
    let is_nvidia = build.target().chip().backend() == Backend::Nvvm;
    let output = if is_nvidia { Output::Assembly } else { Output::Object };
    let mut tried = HashSet::new();
    let culprit = unit.instructions().into_iter().find(|&instruction| {
        probe(instruction).is_some_and(|probe| {
            tried.insert(probe.clone())
                && unit.session().parse(probe.as_bytes()).is_ok_and(|mut alone| {
                    machine.claim(&mut alone);
                    isolated(|| machine.emit(alone, output)).is_err()
                })
        })
    });
    culprit.map_or_else(|| build.failure(error), |call| build.unsupported(call).into())
}

/// IR for a function that does nothing but this call, on values that LLVM cannot see through.
fn probe(call: Value<'_>) -> Option<String> {
    let callee = call.callee()?;
    let callee = match callee.is_inline_asm() {
        true => callee.to_string().trim_start_matches("ptr ").to_owned(),
        false => format!("@{}", callee.is_intrinsic().then(|| callee.name())?),
    };
    let mut text = String::from("define void @probe(ptr %memory) {\n");
    let mut arguments = Vec::new();
    for (index, argument) in call.arguments().into_iter().enumerate() {
        let ty = argument.ty();
        if argument.is_constant() && ty.address_space().is_none() {
            arguments.push(argument.to_string());
        } else {
            writeln!(text, "%a{index} = load volatile {ty}, ptr %memory").ok()?;
            arguments.push(format!("{ty} %a{index}"));
        }
    }
    let (ty, arguments) = (call.ty(), arguments.join(", "));
    Some(match ty.is_void() {
        true => format!("{text}call void {callee}({arguments})\nret void\n}}"),
        false => format!(
            "{text}%r = call {ty} {callee}({arguments})\nstore volatile {ty} %r, ptr %memory\nret void\n}}"
        ),
    })
}
