//! The Rust side of `registers.cpp`.

use inkwell::llvm_sys::prelude::LLVMModuleRef;

use super::Unit;

unsafe extern "C" {
    fn gpukernel_recompute_addresses(module: LLVMModuleRef);
    fn gpukernel_allows_short_pointers(module: LLVMModuleRef) -> bool;
}

impl Unit<'_> {
    /// Has each loop that keeps too many addresses in registers compute them again in every round.
    pub(crate) fn recompute_addresses(&mut self) {
        // SAFETY: the module is alive, and none of its values is borrowed.
        unsafe { gpukernel_recompute_addresses(self.module.as_mut_ptr()) }
    }

    /// Whether it means the same, and is as good, with 32 bits for its shared, constant and local pointers.
    pub(crate) fn allows_short_pointers(&self) -> bool {
        // SAFETY: the module is alive.
        unsafe { gpukernel_allows_short_pointers(self.module.as_mut_ptr()) }
    }
}
