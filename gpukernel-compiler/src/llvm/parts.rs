//! The Rust side of `parts.cpp`.

use std::ffi::c_void;

use inkwell::llvm_sys::prelude::{LLVMModuleRef, LLVMValueRef};

use super::{Unit, Value};

unsafe extern "C" {
    fn gpukernel_forget_struct_names(module: LLVMModuleRef);
    fn gpukernel_extract(
        module: LLVMModuleRef,
        roots: *mut LLVMValueRef,
        count: usize,
        list: *mut c_void,
        visit: extern "C" fn(*mut c_void, u32, u32),
    ) -> LLVMModuleRef;
    fn gpukernel_has_no_identity(variable: LLVMValueRef) -> bool;
    fn gpukernel_is_indivisible(module: LLVMModuleRef) -> bool;
}

impl Value<'_> {
    /// Whether this is a variable that nothing can tell from a copy of it by its address.
    pub(crate) fn has_no_identity(self) -> bool {
        // SAFETY: it is a variable.
        self.is_variable() && unsafe { gpukernel_has_no_identity(self.0) }
    }
}

impl<'s> Unit<'s> {
    /// Whether it has what only makes sense in all of it, such as an alias or a constructor.
    pub(crate) fn is_indivisible(&self) -> bool {
        // SAFETY: the module is alive.
        unsafe { gpukernel_is_indivisible(self.module.as_mut_ptr()) }
    }

    /// For each list of this unit's globals, the bitcode of a unit with those and all that they
    /// reach. Its lines count from 1 into the lines and columns that come with it.
    pub(crate) fn extract(&self, lists: &[Vec<Value<'_>>]) -> Vec<(Vec<u8>, Vec<[u32; 2]>)> {
        extern "C" fn push(list: *mut c_void, line: u32, column: u32) {
            // SAFETY: it is the list below, which nothing else uses meanwhile.
            unsafe { &mut *list.cast::<Vec<[u32; 2]>>() }.push([line, column]);
        }
        assert!(!self.is_indivisible());
        let module = self.module.as_mut_ptr();
        // SAFETY: the module is alive, and no type is freed.
        unsafe { gpukernel_forget_struct_names(module) };
        let part = |roots: &Vec<Value<'_>>| {
            let mut roots = Vec::from_iter(roots.iter().map(|it| it.0));
            let mut positions = Vec::<[u32; 2]>::new();
            let list = (&raw mut positions).cast();
            // SAFETY: the roots are alive and go with their number, `push` gets the list that it
            // expects, and the new module is of this unit's context.
            let part = unsafe {
                self.llvm.adopt(|_| {
                    gpukernel_extract(module, roots.as_mut_ptr(), roots.len(), list, push)
                })
            };
            (part.expect("there is always a module").bitcode(), positions)
        };
        lists.iter().map(part).collect()
    }
}
