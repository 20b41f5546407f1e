//! LLVM, where `inkwell` stops. Every raw LLVM handle is in this module.

mod atomics;
mod blocks;
mod context;
mod declaration;
mod edit;
mod flow;
mod isolate;
mod machine;
mod parts;
mod positions;
mod registers;
mod shim;
mod types;
mod value;

use std::ffi::{CStr, c_char};

use inkwell::llvm_sys::core::LLVMDisposeMessage;

pub(crate) use blocks::Blocks;
pub(crate) use context::{LlvmContext, Unit};
pub(crate) use declaration::{Declaration, Item, Member, Qualifier, SourceArgument, SourceType};
pub(crate) use edit::{Editor, FloatFlags, Insertion};
pub(crate) use flow::Direction;
pub(crate) use machine::{Blueprint, Machine, Output};
pub(crate) use positions::Position;
pub(crate) use shim::{construct_first, demangle, emit_amdgpu_printf, expand_constant_users, lld};
pub(crate) use types::{Layout, Type, TypeKind};
pub(crate) use value::{Place, Value};

/// Copies and frees a string that LLVM allocated.
///
/// # Safety
///
/// `message` is a C string for `LLVMDisposeMessage`, which nothing else will use.
unsafe fn take_message(message: *mut c_char) -> String {
    // SAFETY: the caller's promise.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeMessage(message);
        text
    }
}

/// Copies a string that LLVM keeps. A null pointer is the empty string.
///
/// # Safety
///
/// `start` is null, or points to `length` bytes.
unsafe fn copy_text(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: the caller's promise.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) })
        .into_owned()
}
