//! Gives a meaning to what `core` and `gpukernel-device` leave undefined.

use gpukernel_model::{Backend, Diagnostic, Target};
use inkwell::llvm_sys::LLVMLinkage::LLVMInternalLinkage;
use inkwell::llvm_sys::LLVMOpcode::{LLVMLoad, LLVMStore};

use super::description::too_new;
use super::location;
use crate::Outcome;
use crate::interface::{Function, SHARED};
use crate::llvm::{Place, Unit, Value, demangle};

pub(super) const PREFIX: &str = "__gpukernel_rust_";
pub(super) const TOGETHER: &str = "__gpukernel_rust_together";
pub(super) const SUBGROUP_SIZE: &str = "__gpukernel_rust_subgroup_size";

/// How the names start of the variables that [`place_shared`] has yet to move.
const UNPLACED: &str = "unplaced.";

/// What `core` takes from a C library, and ours in its place.
const FROM_C: [(&str, &str); 5] = [
    ("memcmp", "__gpukernel_rust_memcmp"),
    ("bcmp", "__gpukernel_rust_memcmp"),
    ("strlen", "__gpukernel_rust_strlen"),
    ("cbrt", "__gpukernel_math_cbrt_f64"),
    ("cbrtf", "__gpukernel_math_cbrt_f32"),
];

/// Functions that do in software what chips have an instruction for, with the same result. Ours are
/// in `support.ll`.
const IN_SOFTWARE: [(&str, &str); 7] = [
    ("half::binary16::arch::f16_to_f32_fallback", "from_f16"),
    ("half::binary16::arch::f32_to_f16_fallback", "to_f16"),
    ("half::bfloat::convert::f32_to_bf16", "to_bf16"),
    ("libm::math::sqrt::sqrtf", "sqrt_f32"),
    ("libm::math::sqrt::sqrt", "sqrt_f64"),
    ("libm::math::fma::fmaf", "fma_f32"),
    ("libm::math::fma::fma", "fma_f64"),
];

/// Sends the calls of a function to another.
fn redirect<'u>(unit: &'u Unit<'_>, function: Value<'u>, to: &str) {
    let editor = unit.editor();
    for call in function.calls() {
        editor.replace_with_call(call, to, &call.arguments());
    }
}

/// Does what is the same for every chip.
pub(super) fn provide(unit: &mut Unit<'_>) -> Outcome<()> {
    for function in unit.functions() {
        let name = demangle(&function.name());
        if let Some((_, ours)) = FROM_C.iter().find(|it| it.0 == name && function.is_declaration())
        {
            redirect(unit, function, ours);
        } else if let Some((_, ours)) = IN_SOFTWARE.iter().find(|it| it.0 == name) {
            redirect(unit, function, &format!("{PREFIX}{ours}"));
        }
    }
    unit.define_needed(include_str!("support.ll"))?;

    let editor = unit.editor();
    let calls = |name| unit.function(&format!("{PREFIX}{name}")).into_iter().flat_map(Value::calls);
    for call in calls("shared") {
        let numbers: Option<Vec<_>> = call.arguments().into_iter().map(Value::as_integer).collect();
        let Some(&[size, align]) = numbers.as_deref() else {
            return Err(too_new("the size of a shared array"));
        };
        editor.replace(call, editor.variable(&format!("{UNPLACED}shared"), size.max(1), align, 0));
    }
    let mut dynamic = None;
    for call in calls("dynamic_shared") {
        let new = || editor.variable(&format!("{UNPLACED}dynamic_shared"), 0, 16, 0);
        editor.replace(call, *dynamic.get_or_insert_with(new));
    }
    // That of `black_box`, which promises nothing.
    let is_empty = |it: &Value<'_>| {
        it.callee().and_then(Value::assembly).as_deref() == Some("") && it.ty().is_void()
    };
    unit.instructions().into_iter().filter(is_empty).for_each(|call| editor.remove(call));
    Ok(())
}

/// Moves shared variables to their address space. LLVM no longer knows then that they are not null,
/// which every `Option` of a reference asks.
pub(super) fn place_shared(unit: &Unit<'_>) {
    let editor = unit.editor();
    for variable in unit.variables() {
        if let Some(name) = variable.name().strip_prefix(UNPLACED) {
            let bytes = unit.layout().size(variable.content_type());
            editor
                .replace_uses(variable, editor.variable(name, bytes, variable.alignment(), SHARED));
            editor.remove_variable(variable);
        }
    }
}

/// Drops the barriers that nothing comes before, as the first of a kernel's first `fill`.
pub(super) fn drop_idle_barriers(unit: &Unit<'_>) {
    let (editor, kernels) = (unit.editor(), unit.kernels());
    let is_idle = |it: &Value<'_>| match it.callee() {
        Some(callee) => {
            callee.intrinsic().as_deref() == Some("llvm.assume")
                || matches!(Function::of(callee), Some(Function::Position(..)))
        }
        None => it.ordering().is_none() && !matches!(it.opcode(), Some(LLVMLoad | LLVMStore)),
    };
    for barrier in Function::Barrier.calls(unit) {
        if barrier.parent().is_some_and(|it| kernels.contains(&it))
            && barrier.earlier().iter().all(is_idle)
        {
            editor.remove(barrier);
        }
    }
}

/// Tells LLVM what the functions of the device interface do, for the passes before a back end's.
pub(super) fn declare(unit: &Unit<'_>) {
    let editor = unit.editor();
    for function in unit.functions().into_iter().filter(|it| !it.is_intrinsic()) {
        let waits = Function::of(function).map(|it| it.definition().waits_for.is_some());
        if waits != Some(false) {
            editor.set_attribute(function, "convergent", "");
        }
    }
}

/// Refuses what no kernel can have, and only Rust's names would not explain.
pub(super) fn check(unit: &Unit<'_>) -> Outcome<()> {
    let mut all = unit.undefined();
    all.sort_by_key(|it| it.name().contains("dealloc"));
    for undefined in all {
        let name = demangle(&undefined.name());
        if name.starts_with("__rustc::__rust_") && name.contains("alloc") {
            return Err(Diagnostic::error("this allocates memory, and a kernel has no allocator")
                .at(location(undefined.position_of_use()))
                .help("use an array, or take a buffer as a parameter")
                .into());
        }
        if name.starts_with(PREFIX) && ![TOGETHER, SUBGROUP_SIZE].contains(&&*name) {
            return Err(too_new(&format!("`{name}`")));
        }
    }
    Ok(())
}

/// The calls that start a panic. Each is followed by `unreachable`.
pub(super) fn panics<'u>(unit: &'u Unit<'_>) -> Vec<Value<'u>> {
    let starts_one = |function: &Value<'_>| {
        let name = || demangle(&function.name());
        let is_cold = function.has_attribute(Place::Function, "cold");
        function.has_attribute(Place::Function, "noreturn")
            && (is_cold && name().starts_with("core::") || name() == "__rustc::rust_begin_unwind")
    };
    unit.functions().into_iter().filter(starts_one).flat_map(Value::calls).collect()
}

/// Makes everything but the kernels the unit's own, so that what they do not reach can go.
pub(super) fn internalize(unit: &Unit<'_>, exports: &[String]) {
    let (editor, kernels) = (unit.editor(), unit.kernels());
    for global in unit.functions().into_iter().chain(unit.variables()) {
        if global.name().starts_with("llvm.") && global.is_variable() {
            editor.remove_variable(global);
        } else if !global.is_declaration()
            && !kernels.contains(&global)
            && !exports.contains(&global.name())
        {
            editor.set_linkage(global, LLVMInternalLinkage);
        }
    }
}

/// Does what differs by chip.
pub(super) fn fit_to_target(unit: &Unit<'_>, target: &Target) {
    let editor = unit.editor();
    let calls = |name| unit.function(name).into_iter().flat_map(Value::calls);
    calls(SUBGROUP_SIZE).for_each(|call| editor.replace(call, editor.i32(target.subgroup_size())));
    // rustc's atomics are for the whole system, which costs a GPU more.
    let scope = match target.chip().backend() {
        Backend::Nvvm => "device",
        Backend::Rocdl => "agent",
        Backend::Cpu => "",
    };
    for atomic in unit.instructions().into_iter().filter(|it| it.has_scope("")) {
        editor.set_scope(atomic, scope);
    }
}
