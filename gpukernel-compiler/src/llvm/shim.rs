//! The Rust side of `shim.cpp` and `debug_info.cpp`.

use std::ffi::{CString, c_char};

use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;
use inkwell::module::Module;
use inkwell::targets::TargetMachine;

use super::{Declaration, Unit, Value, take_message};

unsafe extern "C" {
    fn gpukernel_lld(arguments: *const *const c_char, count: usize) -> *mut c_char;
    fn gpukernel_link_needed(module: LLVMModuleRef, library: LLVMModuleRef) -> bool;
    fn gpukernel_expand_constant_users(constant: LLVMValueRef);
    fn gpukernel_take_range(call: LLVMValueRef) -> u64;
    fn gpukernel_knows_feature(machine: LLVMTargetMachineRef, name: *const c_char) -> bool;
    fn gpukernel_declaration(function: LLVMValueRef) -> *mut c_char;
    fn gpukernel_keep_only_lines(module: LLVMModuleRef, as_directives: bool);
}

/// Runs LLD's ELF driver in this process. An error is what it printed.
pub(crate) fn lld(arguments: &[&[u8]]) -> Result<(), String> {
    let arguments = arguments.iter().map(|&argument| CString::new(argument));
    let arguments: Vec<_> =
        arguments.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    // SAFETY: the pointers are to C strings that outlive the call, and the result is null or a
    // message that is now ours.
    unsafe {
        let log = gpukernel_lld(pointers.as_ptr(), pointers.len());
        if log.is_null() { Ok(()) } else { Err(take_message(log)) }
    }
}

/// Moves from `library` the definitions that `module` lacks. Gives whether that worked.
pub(super) fn link_needed<'c>(module: &Module<'c>, library: Module<'c>) -> bool {
    let library = std::mem::ManuallyDrop::new(library);
    // SAFETY: both modules are alive. The shim frees `library`, which is not dropped here.
    unsafe { gpukernel_link_needed(module.as_mut_ptr(), library.as_mut_ptr()) }
}

/// Turns the constant expressions that use `global` in functions into instructions.
pub(crate) fn expand_constant_users(global: Value<'_>) {
    assert!(global.is_variable());
    // SAFETY: a global variable is a constant.
    unsafe { gpukernel_expand_constant_users(global.0) }
}

/// Whether the machine's architecture has a feature of this name.
pub(super) fn knows_feature(machine: &TargetMachine, name: &str) -> bool {
    // SAFETY: the machine and the string are alive for the call.
    CString::new(name)
        .is_ok_and(|name| unsafe { gpukernel_knows_feature(machine.as_mut_ptr(), name.as_ptr()) })
}

impl Value<'_> {
    /// Takes the range of its result off a call, and gives the greatest value that it allowed.
    pub(crate) fn take_range(self) -> u64 {
        assert!(self.callee().is_some());
        // SAFETY: it is a call.
        unsafe { gpukernel_take_range(self.0) }
    }

    /// How the source declares a function, if its debug information says.
    pub(crate) fn declaration(self) -> Option<Declaration> {
        assert!(self.is_function());
        // SAFETY: it is a function, and the result is null or a message that is now ours.
        let json = unsafe {
            let json = gpukernel_declaration(self.0);
            (!json.is_null()).then(|| take_message(json))?
        };
        serde_json::from_str(&json).ok()
    }
}

impl Unit<'_> {
    /// Drops all debug information but the lines, which come out as tables or as bare directives.
    pub(crate) fn keep_only_lines(&mut self, as_directives: bool) {
        // SAFETY: the module is alive, and none of its values is borrowed.
        unsafe { gpukernel_keep_only_lines(self.module.as_mut_ptr(), as_directives) }
    }
}
