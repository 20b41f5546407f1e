//! The Rust side of `shim.cpp`, `debug_info.cpp` and `variables.cpp`.

use std::ffi::{CStr, CString, c_char, c_void};

use inkwell::llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef};
use inkwell::llvm_sys::target_machine::LLVMTargetMachineRef;
use inkwell::module::Module;
use inkwell::targets::TargetMachine;

use super::{Declaration, Item, Type, Unit, Value, copy_text, take_message};

unsafe extern "C" {
    fn gpukernel_lld(arguments: *const *const c_char, count: usize) -> *mut c_char;
    pub(super) fn gpukernel_parse(
        context: LLVMContextRef,
        bytes: *const u8,
        length: usize,
        message: &mut *mut c_char,
        position: &mut [u32; 2],
    ) -> LLVMModuleRef;
    fn gpukernel_intrinsic_name(function: LLVMValueRef, length: &mut usize) -> *const c_char;
    fn gpukernel_is_target_intrinsic(function: LLVMValueRef) -> bool;
    fn gpukernel_may_synchronize(instruction: LLVMValueRef) -> bool;
    fn gpukernel_zero_undefined_operands(instruction: LLVMValueRef);
    fn gpukernel_allow_undefined_values(module: LLVMModuleRef);
    fn gpukernel_origins(
        pointer: LLVMValueRef,
        list: *mut c_void,
        visit: extern "C" fn(*mut c_void, LLVMValueRef),
    );
    pub(super) fn gpukernel_copy_function(function: LLVMValueRef) -> LLVMValueRef;
    pub(super) fn gpukernel_split_block(instruction: LLVMValueRef);
    fn gpukernel_steps(
        value: LLVMValueRef,
        module: LLVMModuleRef,
        list: *mut c_void,
        visit: extern "C" fn(*mut c_void, LLVMValueRef, i64),
    ) -> bool;
    fn gpukernel_fold(instruction: LLVMValueRef, operands: *mut LLVMValueRef) -> LLVMValueRef;
    fn gpukernel_pin_variables(function: LLVMValueRef);
    fn gpukernel_show(place: LLVMValueRef, name: *const c_char, param: u32, target: LLVMTypeRef);
    fn gpukernel_demangle(symbol: *const u8, length: usize) -> *mut c_char;
    fn gpukernel_isolate_call(call: LLVMValueRef) -> LLVMModuleRef;
    fn gpukernel_emit_amdgpu_printf(call: LLVMValueRef);
    fn gpukernel_link_needed(module: LLVMModuleRef, library: LLVMModuleRef) -> bool;
    fn gpukernel_expand_constant_users(constant: LLVMValueRef);
    fn gpukernel_construct_first(function: LLVMValueRef);
    fn gpukernel_switch(name: *const c_char, is_on: bool) -> bool;
    fn gpukernel_use_init_array(machine: LLVMTargetMachineRef);
    fn gpukernel_unpack_pointers(function: LLVMValueRef);
    fn gpukernel_take_range(call: LLVMValueRef) -> u64;
    fn gpukernel_knows_feature(machine: LLVMTargetMachineRef, name: *const c_char) -> bool;
    fn gpukernel_declaration(function: LLVMValueRef) -> *mut c_char;
    fn gpukernel_items(module: LLVMModuleRef) -> *mut c_char;
    fn gpukernel_release_constants(module: LLVMModuleRef);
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
        // It has put all of them back to their defaults.
        super::machine::set_options();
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

/// Has a function that takes nothing run as the program starts, before any C++ constructor.
pub(crate) fn construct_first(function: Value<'_>) {
    assert!(function.is_function());
    // SAFETY: it is a function, in a module.
    unsafe { gpukernel_construct_first(function.0) }
}

/// Runs `work` with some options of LLVM's command line set against their defaults.
pub(super) fn with_switches<T>(switches: &[(&CStr, bool)], work: impl FnOnce() -> T) -> T {
    let set = |is_at_work: bool| {
        for &(name, value) in switches {
            let is_on = value == is_at_work;
            // SAFETY: the name is a C string, and no pass is running.
            assert!(unsafe { gpukernel_switch(name.as_ptr(), is_on) }, "LLVM has no {name:?}");
        }
    };
    set(true);
    let result = work();
    set(false);
    result
}

pub(super) fn use_init_array(machine: &TargetMachine) {
    // SAFETY: the machine is alive, and is generating no code.
    unsafe { gpukernel_use_init_array(machine.as_mut_ptr()) }
}

/// Whether the machine's architecture has a feature of this name.
pub(super) fn knows_feature(machine: &TargetMachine, name: &str) -> bool {
    // SAFETY: the machine and the string are alive for the call.
    CString::new(name)
        .is_ok_and(|name| unsafe { gpukernel_knows_feature(machine.as_mut_ptr(), name.as_ptr()) })
}

/// Inserts HIP's protocol for `printf` before a call that has a constant format and the values,
/// each an `i32`, an `i64`, a `double` or a flat pointer, as its arguments.
pub(crate) fn emit_amdgpu_printf(call: Value<'_>) {
    assert!(call.parent().is_some() && !call.arguments().is_empty());
    // SAFETY: it is a call in a function, and has a format.
    unsafe { gpukernel_emit_amdgpu_printf(call.0) }
}

/// A symbol as its source spells it, if it is mangled.
pub(crate) fn demangle(symbol: &str) -> String {
    // SAFETY: the symbol goes with its length, and the result is a message that is now ours.
    unsafe { take_message(gpukernel_demangle(symbol.as_ptr(), symbol.len())) }
}

impl Value<'_> {
    /// Puts zeros in the place of whatever is undefined or poison in an instruction's operands.
    pub(crate) fn zero_undefined_operands(self) {
        assert!(self.opcode().is_some());
        // SAFETY: it is an instruction.
        unsafe { gpukernel_zero_undefined_operands(self.0) }
    }

    /// The parameters, variables and other values that a pointer can be derived from.
    pub(crate) fn origins(self) -> Vec<Self> {
        extern "C" fn push(list: *mut c_void, origin: LLVMValueRef) {
            // SAFETY: it is the list below, which nothing else uses meanwhile.
            unsafe { &mut *list.cast::<Vec<LLVMValueRef>>() }.push(origin);
        }
        let mut list = Vec::<LLVMValueRef>::new();
        // SAFETY: the value is alive, and `push` gets the list that it expects.
        unsafe { gpukernel_origins(self.0, (&raw mut list).cast(), push) };
        list.into_iter().map(Self::new).collect()
    }

    /// What an instruction would give for other operands, if those are constants and LLVM can tell.
    pub(crate) fn fold(self, operands: &[Self]) -> Option<Self> {
        let is_like = |(new, old): (&Self, Self)| new.is_constant() && new.ty() == old.ty();
        assert!(self.parent().is_some() && operands.len() == self.operands().len());
        operands.iter().zip(self.operands()).all(is_like).then_some(())?;
        let mut raw: Vec<_> = operands.iter().map(|it| it.0).collect();
        // SAFETY: it is an instruction in a function, and each operand has a constant of its type.
        let folded = unsafe { gpukernel_fold(self.0, raw.as_mut_ptr()) };
        (!folded.is_null()).then(|| Self::new(folded))
    }

    /// Has a function use its pointers directly, where they pass through a struct such as a slice.
    pub(crate) fn unpack_pointers(self) {
        assert!(self.is_function());
        // SAFETY: it is a function.
        unsafe { gpukernel_unpack_pointers(self.0) }
    }

    /// Keeps each of a function's variables in memory, where a debugger finds it after any pass.
    pub(crate) fn pin_variables(self) {
        assert!(self.is_function());
        // SAFETY: it is a function.
        unsafe { gpukernel_pin_variables(self.0) }
    }

    /// Has a debugger know an `alloca` as `name`: the parameter `param`, from 1, or for 0 a variable
    /// that inlined functions see too. A pointer in it points at a `target`.
    pub(crate) fn show(self, name: &str, param: u32, target: Option<Type<'_>>) {
        assert!(self.is_static_alloca());
        let (name, target) = (CString::new(name).unwrap_or_default(), target.map(|it| it.0));
        // SAFETY: it is an `alloca` in a function, and the type is alive or null.
        unsafe { gpukernel_show(self.0, name.as_ptr(), param, target.unwrap_or_default()) }
    }

    /// The name of an intrinsic, without the types that it is overloaded for: `llvm.sqrt`.
    pub(crate) fn intrinsic(self) -> Option<String> {
        let mut length = 0;
        // SAFETY: it is an intrinsic, whose name is a constant of the length given.
        self.is_intrinsic()
            .then(|| unsafe { copy_text(gpukernel_intrinsic_name(self.0, &mut length), length) })
    }

    /// Whether this is an intrinsic of one architecture.
    pub(crate) fn is_target_intrinsic(self) -> bool {
        // SAFETY: it is a function.
        self.is_function() && unsafe { gpukernel_is_target_intrinsic(self.0) }
    }

    /// Whether, for all that LLVM knows, threads can synchronise through this instruction.
    pub(crate) fn may_synchronize(self) -> bool {
        // SAFETY: it is an instruction.
        self.opcode().is_some() && unsafe { gpukernel_may_synchronize(self.0) }
    }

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

impl<'s> Unit<'s> {
    /// What a `getelementptr` adds to its pointer: indices, and `None` for 1, each with the bytes
    /// that it counts.
    pub(crate) fn steps<'u>(&'u self, pointer: Value<'u>) -> Option<Vec<(Option<Value<'u>>, i64)>> {
        extern "C" fn push(list: *mut c_void, index: LLVMValueRef, bytes: i64) {
            // SAFETY: it is the list below, which nothing else uses meanwhile.
            unsafe { &mut *list.cast::<Vec<(LLVMValueRef, i64)>>() }.push((index, bytes));
        }
        let mut list = Vec::<(LLVMValueRef, i64)>::new();
        // SAFETY: the value and the module are alive, and `push` gets the list that it expects.
        unsafe {
            gpukernel_steps(pointer.0, self.module.as_mut_ptr(), (&raw mut list).cast(), push)
        }
        .then(|| {
            list.into_iter()
                .map(|(it, bytes)| ((!it.is_null()).then(|| Value::new(it)), bytes))
                .collect()
        })
    }

    /// Takes `noundef` off everything but the parameters of kernels.
    pub(crate) fn allow_undefined_values(&self) {
        // SAFETY: the module is alive, and none of its values is freed.
        unsafe { gpukernel_allow_undefined_values(self.module.as_mut_ptr()) }
    }

    /// A unit that has nothing but this instruction, if it calls an intrinsic or inline assembly.
    pub(crate) fn isolate(&self, call: Value<'_>) -> Option<Unit<'s>> {
        call.callee().filter(|it| it.is_intrinsic() || it.is_inline_asm())?;
        assert!(call.parent().is_some_and(|function| self.functions().contains(&function)));
        // SAFETY: it is such a call, in this unit, and so the new module is of this context.
        unsafe { self.llvm.adopt(|_| gpukernel_isolate_call(call.0)) }
    }

    /// What the debug information says of the types and variables in the user's files.
    pub(crate) fn items(&self) -> Vec<Item> {
        // SAFETY: the module is alive, and the result is a message that is now ours.
        let json = unsafe { take_message(gpukernel_items(self.module.as_mut_ptr())) };
        serde_json::from_str(&json).unwrap_or_default()
    }

    /// Lets the optimiser drop the source's own variables that nothing uses.
    pub(crate) fn release_constants(&mut self) {
        // SAFETY: the module is alive, and no value of it is borrowed.
        unsafe { gpukernel_release_constants(self.module.as_mut_ptr()) }
    }

    /// Drops all debug information but the lines, which come out as tables or as bare directives.
    pub(crate) fn keep_only_lines(&mut self, as_directives: bool) {
        // SAFETY: the module is alive, and none of its values is borrowed.
        unsafe { gpukernel_keep_only_lines(self.module.as_mut_ptr(), as_directives) }
    }
}
