//! The options that make floating-point math less exact.

use gpukernel_model::Target;
use inkwell::llvm_sys::LLVMOpcode;

use crate::llvm::{FastMath, Unit, Value};
use crate::program::EXACT;

/// What a target lets math get away with. `fast-math` implies all but flushing.
pub(super) struct Liberties {
    pub(super) finite_only: bool,
    pub(super) unsafe_math: bool,
    pub(super) approximate_sqrt: bool,
    pub(super) flush_denormals: bool,
}

impl Liberties {
    pub(super) fn of(target: &Target) -> Self {
        let options = target.options();
        let fast = options.fast_math == Some(true);
        Self {
            finite_only: fast || options.finite_only == Some(true),
            unsafe_math: fast || options.unsafe_math == Some(true),
            approximate_sqrt: fast || options.correct_sqrt == Some(false),
            flush_denormals: options.ftz.or(options.daz) == Some(true),
        }
    }
}

/// Puts the target's liberties on each instruction. Libraries are linked after this, since their
/// algorithms rely on exact steps; the vendors' have switches of their own.
pub(super) fn relax(unit: &Unit<'_>, target: &Target, steps_through_nan: bool) {
    let liberties = Liberties::of(target);
    let editor = unit.editor();
    let functions = unit.functions().into_iter();
    let relaxed = functions.filter(|function| !function.name().starts_with(EXACT));
    for instruction in relaxed.flat_map(Value::instructions) {
        if liberties.finite_only && !steps_through_nan {
            editor.add_fast_math(instruction, FastMath::FINITE);
        }
        if liberties.unsafe_math {
            editor.add_fast_math(instruction, FastMath::UNSAFE);
        }
        if liberties.approximate_sqrt && instruction.opcode() == Some(LLVMOpcode::LLVMCall) {
            let name = instruction.callee().map(|callee| callee.name()).unwrap_or_default();
            if name.starts_with("llvm.sqrt.") && name.ends_with("f32") {
                // OpenCL's bound, which is what clang states for the same switch.
                editor.allow_error(instruction, 3.0);
            }
        }
    }
}

/// Gives every function, the libraries' too, the target's treatment of f32 denormals.
pub(super) fn set_denormal_mode(unit: &Unit<'_>, target: &Target) {
    let flush = Liberties::of(target).flush_denormals;
    let editor = unit.editor();
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        let is_open =
            |name| function.text_attribute(name).is_some_and(|mode| mode.contains("dynamic"));
        if is_open("denormal-fp-math") {
            editor.set_attribute(function, "denormal-fp-math", "ieee,ieee");
        }
        if flush {
            editor.set_attribute(function, "denormal-fp-math-f32", "preserve-sign,preserve-sign");
        } else if is_open("denormal-fp-math-f32") {
            editor.set_attribute(function, "denormal-fp-math-f32", "ieee,ieee");
        }
    }
}
