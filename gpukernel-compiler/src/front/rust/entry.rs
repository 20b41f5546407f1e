//! Makes a kernel of the entry function that `#[kernel]` writes.

use gpukernel_model::{Access, Diagnostic, LaunchBounds, Layout, Memref, ParamType, Pointee, Role};
use inkwell::llvm_sys::LLVMCallConv::LLVMPTXKernelCallConv;
use inkwell::llvm_sys::LLVMIntPredicate::LLVMIntULT;
use inkwell::llvm_sys::LLVMLinkage::LLVMExternalLinkage;

use super::description::{Description, Instance, Parameter, Passing, too_new};
use super::{location, types};
use crate::Outcome;
use crate::interface::{Function, Position};
use crate::llvm::{Place, SourceType, Unit, Value};
use crate::program::{DeclaredParam, Signature};

/// Gives the entry its name and attributes, and says how it is launched.
pub(super) fn adopt(
    unit: &Unit<'_>,
    kernel: &Description,
    name: String,
    own_crates: &[&str],
) -> Outcome<(Signature, Instance)> {
    let strange = || too_new(&format!("the entry of `{name}`"));
    let entry = unit.function(&kernel.entry).ok_or_else(strange)?;
    let lowered = entry.declaration().ok_or_else(strange)?.params;
    let (editor, location) = (unit.editor(), location(entry.position()));
    let (mut params, mut layouts, mut index) = (Vec::new(), Vec::new(), 0);
    for Parameter { name: param, passing, .. } in &kernel.params {
        let Some(SourceType::Pointer { target }) = lowered.get(index).map(|it| &it.ty) else {
            return Err(too_new(&format!("the parameter `{param}`")));
        };
        let refuse = |problem: &str| {
            let ty = types::names(target).0;
            let message =
                format!("the kernel `{name}` cannot take `{param}`, since `{ty}` {problem}");
            Diagnostic::error(message).at(location.clone())
        };
        let both = types::element(target).zip(types::layout(target, own_crates));
        let (element, layout) = both.ok_or_else(|| refuse("is too large"))?;
        if kernel.is_safe && types::has_address(target) {
            return Err(refuse("holds a reference or a pointer")
                .help("pass the memory as a parameter of its own, written out as `&[T]` or `Split<T>`; or make the kernel an `unsafe fn`")
                .into());
        }
        if layout.size == 0 && !matches!(passing, Passing::Pointer { .. }) {
            return Err(refuse("has no size").help("make it a generic parameter").into());
        }

        let access = |writes| if writes { Access::ReadWrite } else { Access::Read };
        let (ty, roles) = match *passing {
            Passing::Value => {
                editor.pass_by_value(entry, index, layout.size);
                editor.set_param_attribute(entry, index, "align", layout.align);
                (ParamType::Value(element), vec![Role::Value])
            }
            Passing::Pointer { writes } => {
                let element = Some(element).filter(|_| layout.size > 0);
                let pointee = Pointee { access: access(writes), ..Pointee::default() };
                (ParamType::Pointer { element, pointee }, vec![Role::Pointer])
            }
            Passing::Memory { writes, rank } => {
                // `promise_no_aliases` comes to those that are written.
                let attributes: &[_] =
                    if writes { &["nonnull"] } else { &["nonnull", "noalias", "readonly"] };
                for attribute in attributes {
                    editor.set_param_attribute(entry, index, attribute, 0);
                }
                let pointee = Pointee {
                    access: access(writes),
                    noalias: true,
                    nonnull: true,
                    ..Pointee::default()
                };
                let shape = vec![None; rank as usize];
                let memref = Memref { element, shape, layout: Layout::Contiguous, pointee };
                let roles = [Role::Pointer].into_iter().chain((0..rank).map(Role::Size));
                (ParamType::Memref(memref), roles.collect())
            }
        };
        index += roles.len();
        params.push(DeclaredParam { name: Some(param.clone()), ty: Some(ty), roles });
        layouts.push(layout);
    }

    // A kernel may have the name of a function that `core` calls.
    let is_reserved = ["memcpy", "memmove", "memset"].contains(&&*name);
    editor.rename(entry, &if is_reserved { format!("{name}_") } else { name.clone() });
    editor.set_linkage(entry, LLVMExternalLinkage);
    editor.set_calling_convention(entry, LLVMPTXKernelCallConv as u32);
    let (function, bounds) = (entry.name(), kernel.bounds.clone());
    let signature = Signature {
        name: name.clone(),
        function,
        location,
        params,
        bounds,
        index_bits: 64,
        is_vendors: false,
    };
    Ok((signature, Instance { kernel: name, types: layouts, shape: kernel.shape }))
}

/// Says that a kernel's memory is its own. Only a back end knows where that must not be taken to
/// mean that no other thread writes it, so no pass may run in between.
pub(super) fn promise_no_aliases(unit: &Unit<'_>, kernel: &Signature) {
    let Some(function) = unit.function(&kernel.function) else { return };
    let mut index = 0;
    for param in &kernel.params {
        if let Some(ParamType::Memref(_)) = param.ty {
            unit.editor().set_param_attribute(function, index, "noalias", 0);
        }
        index += param.roles.len();
    }
}

/// Marks for inlining all that leads to a position, so that [`fold_positions`] finds them in the
/// kernels.
pub(super) fn inline_positions(unit: &Unit<'_>) {
    let (editor, kernels) = (unit.editor(), unit.kernels());
    let symbols = Position::each_axis().map(|(of, axis)| Function::Position(of, axis).symbol());
    let mut readers: Vec<_> = symbols.filter_map(|symbol| unit.function(&symbol)).collect();
    let mut next = 0;
    while let Some(&callee) = readers.get(next) {
        for caller in callee.calls().into_iter().filter_map(Value::parent) {
            if !readers.contains(&caller)
                && !kernels.contains(&caller)
                && !caller.has_attribute(Place::Function, "noinline")
            {
                editor.set_attribute(caller, "alwaysinline", "");
                readers.push(caller);
            }
        }
        next += 1;
    }
}

/// Has a kernel read each position once, and not at all where its bounds say what it is.
pub(super) fn fold_positions<'u>(unit: &'u Unit<'_>, kernel: Value<'u>, bounds: &LaunchBounds) {
    let editor = unit.editor();
    let is_code = |it: &Value<'_>| !it.is_static_alloca();
    for (position, axis) in Position::each_axis() {
        let function = Function::Position(position, axis);
        let mut calls = function.calls(unit);
        calls.retain(|call| call.parent() == Some(kernel));
        let Some(start) =
            kernel.instructions().into_iter().find(is_code).filter(|_| !calls.is_empty())
        else {
            continue;
        };
        let (exact, most) = match position.is_of_grid() {
            true => (bounds.grid, bounds.max_grid),
            false => (bounds.block, bounds.max_block),
        };
        let [exact, most] = [exact, most].map(|sizes| sizes.map(|it| it[axis as usize]));
        let value = match (exact.or(most.filter(|&it| it == 1)), position.is_size()) {
            (Some(size), true) => editor.i32(size),
            (Some(1), false) => editor.i32(0),
            (size, _) => {
                let read = editor.call_before(start, &function.symbol(), &[], editor.integer(32));
                if let Some(size) = size {
                    let is_below = editor.at(start).compare(LLVMIntULT, read, editor.i32(size));
                    editor.at(start).intrinsic("llvm.assume", &[], &[is_below]);
                }
                read
            }
        };
        calls.into_iter().for_each(|call| editor.replace(call, value));
    }
}
