//! Finds the operation in the source that a chip cannot run.

use std::collections::HashSet;

use gpukernel_model::{Diagnostic, Location};
use inkwell::llvm_sys::LLVMOpcode;

use super::Build;
use crate::Outcome;
use crate::llvm::{Machine, Unit, Value};
use crate::unsupported::unsupported;

impl Build<'_> {
    /// Where an instruction comes from.
    pub(super) fn locate(&self, instruction: Value<'_>) -> Option<Location> {
        match instruction.blamed_position() {
            Some((file, line, column)) => Some(self.location(&file, line, column)),
            None => self.program.mentions.get(&instruction.callee()?.name()).cloned(),
        }
    }

    /// The error for something at `location` that the chip lacks. `name` stands in where the source
    /// has no name for it.
    pub(super) fn unsupported_at(&self, location: Option<Location>, name: &str) -> Diagnostic {
        let operation =
            location.as_ref().and_then(|location| self.program.operations.get(location));
        unsupported(operation.map_or(name, String::as_str), self.target().chip()).at(location)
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

/// Refuses the intrinsics of other architectures.
pub(super) fn refuse_foreign_intrinsics(build: &Build<'_>, unit: &Unit<'_>) -> Outcome<()> {
    let is_own =
        |it: Value<'_>| build.traits.intrinsics.iter().any(|own| it.name().starts_with(own));
    let foreign = unit.imports().into_iter().filter(|&it| it.is_target_intrinsic() && !is_own(it));
    match foreign.flat_map(Value::calls).next() {
        Some(call) => Err(build.unsupported(call).into()),
        None => Ok(()),
    }
}

/// Whether the source has code that the code generator may die of. Our own preludes and the
/// vendors' libraries use only what every chip has, so this is asked before they are linked.
pub(super) fn may_abort(unit: &Unit<'_>) -> bool {
    let is_vendors = |callee: Value<'_>| {
        callee.is_inline_asm()
            || callee.is_target_intrinsic()
            || callee.intrinsic().as_deref() == Some("llvm.stacksave")
    };
    unit.instructions().into_iter().any(|instruction| match instruction.opcode() {
        Some(LLVMOpcode::LLVMAlloca) => !instruction.is_static_alloca(),
        Some(LLVMOpcode::LLVMFence) => true,
        _ => instruction.callee().is_some_and(is_vendors),
    })
}

/// Turns the code generator's `error` into one that names the operation, by trying each intrinsic
/// and each piece of inline assembly on its own.
pub(super) fn explain(
    build: &Build<'_>,
    machine: &Machine,
    unit: &Unit<'_>,
    error: &str,
) -> Vec<Diagnostic> {
    let mut tried = HashSet::new();
    let culprit = unit.instructions().into_iter().find(|&instruction| {
        unit.isolate(instruction).is_some_and(|mut alone| {
            machine.claim(&mut alone);
            tried.insert(alone.bitcode())
                && machine.emit_apart(&alone, build.traits.output).is_err()
        })
    });
    culprit.map_or_else(|| build.failure(error), |call| build.unsupported(call).into())
}
