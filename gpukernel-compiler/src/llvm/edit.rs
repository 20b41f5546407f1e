//! Changing functions, variables and instructions.
//!
//! New code is written as text and linked in (see `Unit::define`), so all that is needed here is to
//! point existing code at it.

mod functions;
mod instructions;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ptr;

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMVisibility};

use super::value::attribute_kind;
use super::{Place, Type, Value};

/// A set of LLVM's fast-math flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FastMath(pub(crate) u32);

impl FastMath {
    pub(crate) const APPROXIMATE: Self = Self(inkwell::llvm_sys::LLVMFastMathApproxFunc);
    pub(crate) const FINITE: Self =
        Self(inkwell::llvm_sys::LLVMFastMathNoNaNs | inkwell::llvm_sys::LLVMFastMathNoInfs);
    /// All but those of [`Self::FINITE`].
    pub(crate) const UNSAFE: Self = Self(inkwell::llvm_sys::LLVMFastMathAll & !Self::FINITE.0);
}

/// Edits one unit. What it removes stays allocated until it is dropped, so that lists of values
/// made before an edit can still be walked; such lists must not outlive it.
pub(crate) struct Editor<'u> {
    context: LLVMContextRef,
    module: LLVMModuleRef,
    builder: Builder<'u>,
    removed: RefCell<Vec<LLVMValueRef>>,
    unit: PhantomData<&'u ()>,
}

impl<'u> Editor<'u> {
    pub(super) fn new(context: &'u Context, module: LLVMModuleRef) -> Self {
        let builder = context.create_builder();
        Self {
            context: context.raw(),
            module,
            builder,
            removed: RefCell::default(),
            unit: PhantomData,
        }
    }

    pub(crate) fn void(&self) -> Type<'u> {
        // SAFETY: the context is alive.
        Type::new(unsafe { LLVMVoidTypeInContext(self.context) })
    }

    pub(crate) fn pointer(&self, address_space: u32) -> Type<'u> {
        // SAFETY: the context is alive.
        Type::new(unsafe { LLVMPointerTypeInContext(self.context, address_space) })
    }

    pub(crate) fn i32(&self, number: u32) -> Value<'u> {
        // SAFETY: the context is alive.
        Value::new(unsafe { LLVMConstInt(LLVMInt32TypeInContext(self.context), number.into(), 0) })
    }

    pub(crate) fn rename(&self, value: Value<'u>, name: &str) {
        // SAFETY: the value is alive, and the name is passed with its length.
        unsafe { LLVMSetValueName2(value.0, name.as_ptr().cast(), name.len()) }
    }

    /// Sets the linkage of a global, and takes it out of any comdat.
    pub(crate) fn set_linkage(&self, global: Value<'u>, linkage: LLVMLinkage) {
        assert!(global.is(LLVMIsAGlobalObject));
        // SAFETY: it is a function or a variable.
        unsafe {
            LLVMSetVisibility(global.0, LLVMVisibility::LLVMDefaultVisibility);
            LLVMSetLinkage(global.0, linkage);
            inkwell::llvm_sys::comdat::LLVMSetComdat(global.0, ptr::null_mut());
        }
    }

    /// Aligns a variable to at least `bytes`, which is a power of two.
    pub(crate) fn raise_alignment(&self, variable: Value<'u>, bytes: u64) {
        let bytes = variable.alignment().max(bytes);
        // SAFETY: `alignment` has checked that it is of a kind that has one.
        unsafe { LLVMSetAlignment(variable.0, bytes as u32) }
    }

    /// Makes a global visible to the loader, but not replaceable by it.
    pub(crate) fn protect(&self, global: Value<'u>) {
        assert!(global.is(LLVMIsAGlobalObject));
        // SAFETY: it is a function or a variable.
        unsafe { LLVMSetVisibility(global.0, LLVMVisibility::LLVMProtectedVisibility) }
    }

    pub(crate) fn set_calling_convention(&self, function: Value<'u>, convention: u32) {
        assert!(function.is_function());
        // SAFETY: it is a function.
        unsafe { LLVMSetFunctionCallConv(function.0, convention) }
    }

    /// Sets one of LLVM's own attributes that take no value, or any other to `value`.
    pub(crate) fn set_attribute(&self, function: Value<'u>, name: &str, value: &str) {
        assert!(function.is_function());
        // SAFETY: it is a function, and the strings are passed with their lengths.
        unsafe {
            let attribute = match attribute_kind(name) {
                0 => LLVMCreateStringAttribute(
                    self.context,
                    name.as_ptr().cast(),
                    name.len() as u32,
                    value.as_ptr().cast(),
                    value.len() as u32,
                ),
                kind => LLVMCreateEnumAttribute(self.context, kind, 0),
            };
            LLVMAddAttributeAtIndex(function.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    /// Gives a parameter an attribute that means nothing to LLVM.
    pub(crate) fn mark_param(&self, function: Value<'u>, index: usize, mark: &str) {
        assert!(index < function.params().len());
        // SAFETY: it is a function with this parameter, and the strings go with their lengths.
        unsafe {
            let attribute = LLVMCreateStringAttribute(
                self.context,
                mark.as_ptr().cast(),
                mark.len() as u32,
                c"".as_ptr(),
                0,
            );
            LLVMAddAttributeAtIndex(function.0, Place::Param(index).index(), attribute);
        }
    }

    /// Sets one of LLVM's own attributes that take no value, on a call.
    pub(crate) fn set_call_attribute(&self, call: Value<'u>, name: &str) {
        assert!(call.callee().is_some());
        // SAFETY: it is a call, and the context is alive.
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.context, attribute_kind(name), 0);
            LLVMAddCallSiteAttribute(call.0, LLVMAttributeFunctionIndex, attribute);
        }
    }

    pub(crate) fn remove_attribute(&self, function: Value<'u>, place: Place, name: &str) {
        assert!(function.is_function());
        // SAFETY: it is a function, and the name is passed with its length.
        unsafe {
            match attribute_kind(name) {
                0 => LLVMRemoveStringAttributeAtIndex(
                    function.0,
                    place.index(),
                    name.as_ptr().cast(),
                    name.len() as u32,
                ),
                kind => LLVMRemoveEnumAttributeAtIndex(function.0, place.index(), kind),
            }
        }
    }

    /// Attaches a list of constants to a function or an instruction.
    fn set_metadata(&self, on: Value<'u>, name: &str, constants: &[LLVMValueRef]) {
        assert!(on.is_function() || on.opcode().is_some());
        // SAFETY: each setter is for the kind checked, and lists are passed with their lengths.
        unsafe {
            let mut operands: Vec<_> =
                constants.iter().map(|&constant| LLVMValueAsMetadata(constant)).collect();
            let node = LLVMMDNodeInContext2(self.context, operands.as_mut_ptr(), operands.len());
            let kind =
                LLVMGetMDKindIDInContext(self.context, name.as_ptr().cast(), name.len() as u32);
            if on.is_function() {
                LLVMGlobalSetMetadata(on.0, kind, node);
            } else {
                LLVMSetMetadata(on.0, kind, LLVMMetadataAsValue(self.context, node));
            }
        }
    }

    pub(crate) fn set_number_metadata(&self, on: Value<'u>, name: &str, numbers: &[u32]) {
        let numbers: Vec<_> = numbers.iter().map(|&number| self.i32(number).0).collect();
        self.set_metadata(on, name, &numbers);
    }

    /// Allows a floating-point instruction an error of this many units in the last place.
    pub(crate) fn allow_error(&self, instruction: Value<'u>, ulps: f64) {
        // SAFETY: the context is alive.
        let ulps = unsafe { LLVMConstReal(LLVMFloatTypeInContext(self.context), ulps) };
        self.set_metadata(instruction, "fpmath", &[ulps]);
    }

    pub(crate) fn has_fast_math(&self, instruction: Value<'u>, flags: FastMath) -> bool {
        // SAFETY: it is an instruction that can have flags.
        instruction.opcode().is_some()
            && unsafe {
                LLVMCanValueUseFastMathFlags(instruction.0) != 0
                    && LLVMGetFastMathFlags(instruction.0) & flags.0 == flags.0
            }
    }

    /// Adds flags to an instruction, if it is one that can have them.
    pub(crate) fn add_fast_math(&self, instruction: Value<'u>, flags: FastMath) {
        if self.has_fast_math(instruction, FastMath(0)) {
            // SAFETY: it is an instruction that can have flags.
            unsafe {
                LLVMSetFastMathFlags(instruction.0, LLVMGetFastMathFlags(instruction.0) | flags.0)
            }
        }
    }
}

impl Drop for Editor<'_> {
    fn drop(&mut self) {
        for raw in self.removed.take() {
            // SAFETY: each was removed once, and nothing uses it.
            unsafe {
                if Value::new(raw).is_function() {
                    LLVMDeleteFunction(raw)
                } else {
                    LLVMDeleteInstruction(raw)
                }
            }
        }
    }
}
