//! Reading and changing what an access promises.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAtomicRMWBinOp};

use super::value::attribute_kind;
use super::{Editor, Value};

impl Value<'_> {
    /// The ordering of an atomic instruction. For a compare-and-swap, it is that of success.
    pub(crate) fn ordering(self) -> Option<LLVMAtomicOrdering> {
        // SAFETY: it is an instruction, and each accessor is for the kind checked.
        unsafe {
            self.opcode().filter(|_| LLVMIsAtomic(self.0) != 0)?;
            Some(match self.is(LLVMIsAAtomicCmpXchgInst) {
                true => LLVMGetCmpXchgSuccessOrdering(self.0),
                false => LLVMGetOrdering(self.0),
            })
        }
    }

    /// Whether this is a load or a store, and volatile.
    pub(crate) fn is_volatile(self) -> bool {
        // SAFETY: both kinds have the flag.
        (self.is(LLVMIsALoadInst) || self.is(LLVMIsAStoreInst))
            && unsafe { LLVMGetVolatile(self.0) } != 0
    }

    /// What an access takes its address to be a multiple of. `operand` is that address.
    pub(crate) fn assumed_alignment(self, operand: usize) -> u64 {
        let kinds =
            [LLVMIsALoadInst, LLVMIsAStoreInst, LLVMIsAAtomicRMWInst, LLVMIsAAtomicCmpXchgInst];
        // SAFETY: each accessor is for the kinds checked, and an attribute is alive or null.
        unsafe {
            if kinds.into_iter().any(|kind| self.is(kind)) {
                return LLVMGetAlignment(self.0).into();
            }
            assert!(self.is(LLVMIsACallInst));
            let stated =
                LLVMGetCallSiteEnumAttribute(self.0, operand as u32 + 1, attribute_kind("align"));
            if stated.is_null() { 1 } else { LLVMGetEnumAttributeValue(stated) }
        }
    }

    /// What an `atomicrmw` does.
    pub(crate) fn update(self) -> Option<LLVMAtomicRMWBinOp> {
        // SAFETY: it is one.
        self.is(LLVMIsAAtomicRMWInst).then(|| unsafe { LLVMGetAtomicRMWBinOp(self.0) })
    }

    /// Whether an atomic instruction has the scope `name`, which is empty for the whole system.
    pub(crate) fn has_scope(self, name: &str) -> bool {
        // SAFETY: it is atomic.
        self.ordering().is_some()
            && unsafe { LLVMGetAtomicSyncScopeID(self.0) } == self.scope_id(name)
    }

    fn scope_id(self, name: &str) -> u32 {
        // SAFETY: the value's context is alive, and the name goes with its length.
        unsafe { LLVMGetSyncScopeID(LLVMGetValueContext(self.0), name.as_ptr().cast(), name.len()) }
    }
}

impl<'u> Editor<'u> {
    /// Has an atomic update or a compare-and-swap order no other access.
    pub(crate) fn relax(&self, atomic: Value<'u>) {
        let relaxed = LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
        // SAFETY: each setter is for the kind checked.
        unsafe {
            if atomic.is(LLVMIsAAtomicCmpXchgInst) {
                LLVMSetCmpXchgSuccessOrdering(atomic.0, relaxed);
                LLVMSetCmpXchgFailureOrdering(atomic.0, relaxed);
            } else if atomic.update().is_some() {
                LLVMSetOrdering(atomic.0, relaxed);
            }
        }
    }

    pub(crate) fn set_scope(&self, atomic: Value<'u>, name: &str) {
        assert!(atomic.ordering().is_some());
        // SAFETY: it is atomic.
        unsafe { LLVMSetAtomicSyncScopeID(atomic.0, atomic.scope_id(name)) }
    }
}
