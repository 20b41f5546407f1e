//! The options that make floating-point math less exact.

use gpukernel_model::FastMath;

use super::Build;
use crate::interface::Float;
use crate::llvm::{FloatFlags, Unit, Value};
use crate::program::EXACT;

/// What a target lets math get away with. The plan has set the options that `fast-math` implies
/// only where they are not written.
pub(super) struct Liberties {
    pub(super) finite_only: bool,
    /// Whether any math may be reordered and approximated.
    pub(super) unsafe_math: bool,
    /// Whether f32 math may be approximated.
    pub(super) approximate: bool,
    pub(super) approximate_sqrt: bool,
    pub(super) flush_denormals: bool,
}

impl Liberties {
    pub(super) fn of(build: &Build<'_>) -> Self {
        let options = build.target().options();
        let fast = options.fast_math == Some(true);
        let unsafe_math = (fast && build.program.fast_math == FastMath::Llvm)
            || options.unsafe_math == Some(true);
        Self {
            finite_only: options.finite_only == Some(true),
            unsafe_math,
            approximate: fast || unsafe_math,
            approximate_sqrt: fast || options.correct_sqrt == Some(false),
            flush_denormals: options.ftz.or(options.daz) == Some(true),
        }
    }
}

/// Puts the target's liberties on each instruction. Libraries are linked after this, since their
/// algorithms rely on exact steps; the vendors' have switches of their own.
pub(super) fn relax(build: &Build<'_>, unit: &Unit<'_>) {
    let liberties = Liberties::of(build);
    let editor = unit.editor();
    let functions = unit.functions().into_iter();
    let relaxed = functions.filter(|function| !function.name().starts_with(EXACT));
    for instruction in relaxed.flat_map(Value::instructions) {
        let is_single = Float::of(instruction.ty().lanes().0) == Some(Float::F32);
        if liberties.finite_only && !build.program.steps_through_nan {
            editor.add_fast_math(instruction, FloatFlags::FINITE);
        }
        if liberties.unsafe_math {
            editor.add_fast_math(instruction, FloatFlags::UNSAFE);
        } else if liberties.approximate {
            editor.add_fast_math(instruction, FloatFlags::FUSE);
            if is_single {
                editor.add_fast_math(instruction, FloatFlags::APPROXIMATE);
            }
        }
        let is_root =
            || instruction.callee().and_then(Value::intrinsic).as_deref() == Some("llvm.sqrt");
        if liberties.approximate_sqrt && is_single && is_root() {
            // OpenCL's bound, which is what clang states for the same switch.
            editor.allow_error(instruction, 3.0);
        }
    }
}

/// Gives every function, the libraries' too, the target's treatment of f32 denormals.
pub(super) fn set_denormal_mode(build: &Build<'_>, unit: &Unit<'_>) {
    let flush = Liberties::of(build).flush_denormals;
    let editor = unit.editor();
    for function in unit.functions().into_iter().filter(|function| !function.is_declaration()) {
        let is_open = |name| {
            function
                .text_attribute(name)
                .is_some_and(|mode| mode.split(',').any(|it| it == "dynamic"))
        };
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
