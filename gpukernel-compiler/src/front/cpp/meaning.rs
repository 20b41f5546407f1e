//! Where clang's IR says something else than nvcc's would.

use gpukernel_model::Target;
use inkwell::llvm_sys::LLVMAtomicRMWBinOp::{LLVMAtomicRMWBinOpUMax, LLVMAtomicRMWBinOpUMin};
use inkwell::llvm_sys::LLVMLinkage::LLVMExternalWeakLinkage;
use inkwell::llvm_sys::LLVMOpcode::LLVMTrunc;
use regex::Regex;

use crate::llvm::{Editor, TypeKind, Unit, Value, demangle};

/// The variables that clang's headers declare for the sake of their members, and never define.
const POSITIONS: [&str; 4] = ["threadIdx", "blockIdx", "blockDim", "gridDim"];

/// The header of clang's in which CUDA's `atomicAdd` and its kin end up.
const DEVICE_FUNCTIONS: &str = "/__clang_cuda_device_functions.h";

/// Comes while `unit` has its debug information.
pub(super) fn follow_nvcc(unit: &Unit<'_>, target: &Target) {
    let is_for_nvidia = unit.triple().starts_with("nvptx");
    let editor = unit.editor();
    for variable in unit.variables() {
        // A call that is not inlined is passed the address.
        if variable.linkage() == LLVMExternalWeakLinkage && POSITIONS.contains(&&*variable.name()) {
            editor.define_as_zero(variable);
        }
    }
    for instruction in unit.instructions() {
        // CUDA's are relaxed and for one GPU. clang has them order everything in the system.
        let is_cudas =
            || instruction.position().is_some_and(|(file, ..)| file.ends_with(DEVICE_FUNCTIONS));
        if instruction.has_scope("") && is_cudas() {
            editor.relax(instruction);
            editor.set_scope(instruction, "device");
        }
        if is_for_nvidia {
            mend_atomic(&editor, instruction);
        }
        spell_truth(&editor, instruction);
        convert_through_int(&editor, instruction);
    }
    // clang's headers leave these two exact under `fast-math`.
    for name in ["expf", "powf"].into_iter().filter(|_| target.options().fast_math == Some(true)) {
        for call in unit.function(&format!("__nv_{name}")).into_iter().flat_map(Value::calls) {
            editor.replace_with_call(call, &format!("__nv_fast_{name}"), &call.arguments());
        }
    }
}

/// In IR for NVIDIA, clang drops the scopes of the common core's atomics, and the signs of CUDA's own
/// with a scope. The name of the function that has the instruction still says both.
fn mend_atomic<'u>(editor: &Editor<'u>, instruction: Value<'u>) {
    let function = || {
        let whole = instruction.parent().map(|it| demangle(&it.name())).unwrap_or_default();
        whole
            .split(['<', '('])
            .next()
            .and_then(|it| it.rsplit(' ').next())
            .unwrap_or_default()
            .to_owned()
    };
    let scope = |function: &str| match function.rsplit_once('_') {
        Some((_, "block")) => "block",
        Some((_, "system")) => "",
        _ => "device",
    };
    // Only the core's functions have no lines.
    let is_cores = || ["atomic", "__threadfence"].iter().any(|it| function().starts_with(it));
    if instruction.has_scope("") && instruction.position().is_none() && is_cores() {
        editor.set_scope(instruction, scope(&function()));
    }
    let update = match instruction.callee().and_then(Value::intrinsic).as_deref() {
        Some("llvm.nvvm.atomic.min.gen.i.cta" | "llvm.nvvm.atomic.min.gen.i.sys") => {
            LLVMAtomicRMWBinOpUMin
        }
        Some("llvm.nvvm.atomic.max.gen.i.cta" | "llvm.nvvm.atomic.max.gen.i.sys") => {
            LLVMAtomicRMWBinOpUMax
        }
        _ => return,
    };
    if let [address, value] = *instruction.arguments()
        && function().starts_with("__u")
    {
        let unsigned = editor.at(instruction).update(update, address, value);
        editor.set_scope(unsigned, scope(&function()));
        editor.replace(instruction, unsigned);
    }
}

/// A constant `true` in inline assembly is 1, where LLVM would write -1.
fn spell_truth<'u>(editor: &Editor<'u>, call: Value<'u>) {
    let Some((text, constraints)) = call.callee().and_then(Value::assembly_parts) else { return };
    let kinds = Vec::from_iter(constraints.split(','));
    let results = kinds.iter().filter(|it| it.starts_with('=') && !it.contains('*')).count();
    let (arguments, mut spelled) = (call.arguments(), text.clone());
    for (at, argument) in (results..).zip(arguments) {
        let is_true = argument.ty() == editor.integer(1) && argument.as_integer() == Some(1);
        if is_true && matches!(kinds.get(at), Some(&("n" | "i"))) {
            let operand = Regex::new(&format!(r"\${at}\b")).expect("the pattern is valid");
            spelled = operand.replace_all(&spelled, "1").into_owned();
        }
    }
    if spelled != text {
        editor.set_assembly(call, &spelled);
    }
}

/// A float becomes a `char` or a `short` by way of 32 bits, and saturates only there.
fn convert_through_int<'u>(editor: &Editor<'u>, call: Value<'u>) {
    let intrinsic = call.callee().and_then(Value::intrinsic);
    if let Some(name @ ("llvm.fptosi.sat" | "llvm.fptoui.sat")) = intrinsic.as_deref()
        && let TypeKind::Integer { bits: ..32 } = call.ty().lanes().0.kind()
    {
        let (at, float) = (editor.at(call), call.arguments()[0]);
        let int = call.ty().with_lane(editor.integer(32));
        editor.replace(
            call,
            at.cast(LLVMTrunc, at.intrinsic(name, &[int, float.ty()], &[float]), call.ty()),
        );
    }
}
