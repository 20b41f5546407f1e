//! Changing functions, variables and instructions.
//!
//! New code is written as text and linked in (see `Unit::define`), so all that is needed here is to
//! point existing code at it.

mod control;
mod functions;
mod insertion;
mod instructions;

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ptr;

use gpukernel_model::Scalar;
use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMVisibility};

pub(crate) use self::insertion::Insertion;
use super::value::attribute_kind;
use super::{Place, Type, Value};

/// A set of LLVM's fast-math flags.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct FloatFlags(pub(crate) u32);

impl FloatFlags {
    pub(crate) const APPROXIMATE: Self = Self(inkwell::llvm_sys::LLVMFastMathApproxFunc);
    pub(crate) const FUSE: Self = Self(inkwell::llvm_sys::LLVMFastMathAllowContract);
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

    pub(crate) fn integer(&self, bits: u32) -> Type<'u> {
        // SAFETY: the context is alive.
        Type::new(unsafe { LLVMIntTypeInContext(self.context, bits) })
    }

    pub(crate) fn double(&self) -> Type<'u> {
        // SAFETY: the context is alive.
        Type::new(unsafe { LLVMDoubleTypeInContext(self.context) })
    }

    pub(crate) fn i32(&self, number: u32) -> Value<'u> {
        // SAFETY: the context is alive.
        Value::new(unsafe { LLVMConstInt(LLVMInt32TypeInContext(self.context), number.into(), 0) })
    }

    pub(crate) fn i64(&self, number: u64) -> Value<'u> {
        self.integer(64).constant(number)
    }

    pub(crate) fn scalar(&self, scalar: Scalar) -> Type<'u> {
        let float = match scalar {
            Scalar::F16 => LLVMHalfTypeInContext,
            Scalar::Bf16 => LLVMBFloatTypeInContext,
            Scalar::F32 => LLVMFloatTypeInContext,
            Scalar::F64 => LLVMDoubleTypeInContext,
            _ => return self.integer(8 * scalar.size()),
        };
        // SAFETY: the context is alive.
        Type::new(unsafe { float(self.context) })
    }

    pub(crate) fn array(&self, element: Type<'u>, length: u64) -> Type<'u> {
        // SAFETY: the type is alive.
        Type::new(unsafe { LLVMArrayType2(element.0, length) })
    }

    /// A flat pointer to a new constant C string in global memory.
    pub(crate) fn c_string(&self, text: &str) -> Value<'u> {
        // SAFETY: the text goes with its length, and the variable gets a value of its type.
        Value::new(unsafe {
            let bytes =
                LLVMConstStringInContext2(self.context, text.as_ptr().cast(), text.len(), 0);
            let name = c"__gpukernel_text".as_ptr();
            let variable = LLVMAddGlobalInAddressSpace(self.module, LLVMTypeOf(bytes), name, 1);
            LLVMSetInitializer(variable, bytes);
            LLVMSetGlobalConstant(variable, 1);
            LLVMSetLinkage(variable, LLVMLinkage::LLVMPrivateLinkage);
            LLVMConstAddrSpaceCast(variable, self.pointer(0).0)
        })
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

    /// Defines a variable that was only declared, as a constant of zeros whose address means nothing.
    pub(crate) fn define_as_zero(&self, variable: Value<'u>) {
        assert!(variable.is_variable());
        // SAFETY: it is a variable, and the constant has its type.
        unsafe {
            LLVMSetInitializer(variable.0, LLVMConstNull(variable.content_type().0));
            LLVMSetGlobalConstant(variable.0, 1);
            LLVMSetExternallyInitialized(variable.0, 0);
            LLVMSetUnnamedAddress(
                variable.0,
                inkwell::llvm_sys::LLVMUnnamedAddr::LLVMGlobalUnnamedAddr,
            );
        }
        self.set_linkage(variable, LLVMLinkage::LLVMInternalLinkage);
    }

    /// Lets the host find a variable and write it. One that was undefined starts as zeros.
    pub(crate) fn expose(&self, variable: Value<'u>) {
        assert!(variable.is_variable());
        // SAFETY: it is a variable, and the constant has its type.
        unsafe {
            if !variable.has_initial_value() {
                LLVMSetInitializer(variable.0, LLVMConstNull(variable.content_type().0));
            }
            LLVMSetExternallyInitialized(variable.0, 1);
            LLVMSetUnnamedAddress(
                variable.0,
                inkwell::llvm_sys::LLVMUnnamedAddr::LLVMNoUnnamedAddr,
            );
        }
        self.set_linkage(variable, LLVMLinkage::LLVMExternalLinkage);
    }

    /// Takes a variable's first value away, and leaves it a constant of zeros.
    pub(crate) fn take_initial_value(&self, variable: Value<'u>) -> Value<'u> {
        let value = variable.operands()[0];
        self.define_as_zero(variable);
        value
    }

    /// A new constant in memory.
    pub(crate) fn constant(&self, value: Value<'u>) -> Value<'u> {
        assert!(value.is_constant());
        // SAFETY: the module is alive, and the variable gets a constant of its type.
        let variable = Value::new(unsafe {
            let variable = LLVMAddGlobal(self.module, value.ty().0, c"".as_ptr());
            LLVMSetInitializer(variable, value.0);
            LLVMSetGlobalConstant(variable, 1);
            variable
        });
        self.set_linkage(variable, LLVMLinkage::LLVMPrivateLinkage);
        variable
    }

    /// Aligns a variable to at least `bytes`, which is a power of two.
    pub(crate) fn raise_alignment(&self, variable: Value<'u>, bytes: u64) {
        let bytes = variable.alignment().max(bytes);
        // SAFETY: `alignment` has checked that it is of a kind that has one.
        unsafe { LLVMSetAlignment(variable.0, bytes as u32) }
    }

    pub(crate) fn assume_alignment(&self, access: Value<'u>, bytes: u64) {
        assert!(access.is(LLVMIsALoadInst) || access.is(LLVMIsAStoreInst));
        // SAFETY: both kinds have an alignment.
        unsafe { LLVMSetAlignment(access.0, bytes as u32) }
    }

    /// Makes a global visible to the loader, but not replaceable by it.
    pub(crate) fn protect(&self, global: Value<'u>) {
        assert!(global.is(LLVMIsAGlobalObject));
        // SAFETY: it is a function or a variable.
        unsafe { LLVMSetVisibility(global.0, LLVMVisibility::LLVMProtectedVisibility) }
    }

    /// Keeps a global from those who load the linked program.
    pub(crate) fn hide(&self, global: Value<'u>) {
        assert!(global.is(LLVMIsAGlobalObject));
        // SAFETY: it is a function or a variable.
        unsafe { LLVMSetVisibility(global.0, LLVMVisibility::LLVMHiddenVisibility) }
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

    /// Says that a function's result depends on its arguments alone.
    pub(crate) fn set_pure(&self, function: Value<'u>) {
        // For `memory`, no value is `none`.
        ["memory", "nounwind", "willreturn", "nosync"]
            .iter()
            .for_each(|it| self.set_attribute(function, it, ""));
        self.remove_attribute(function, Place::Function, "convergent");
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

    /// Gives a parameter one of LLVM's own attributes. `number` is 0 for one that takes none.
    pub(crate) fn set_param_attribute(
        &self,
        function: Value<'u>,
        index: usize,
        name: &str,
        number: u64,
    ) {
        assert!(index < function.params().len());
        // SAFETY: it is a function with this parameter, and the context is alive.
        unsafe {
            let attribute = LLVMCreateEnumAttribute(self.context, attribute_kind(name), number);
            LLVMAddAttributeAtIndex(function.0, Place::Param(index).index(), attribute);
        }
    }

    /// Has a parameter that stood for a copy point at the original, which it only reads.
    pub(crate) fn pass_by_reference(&self, function: Value<'u>, index: usize) {
        let place = Place::Param(index);
        let ty = function.type_attribute(place, "byval").expect("it stood for a copy");
        ["byval", "readonly", "readnone", "writeonly"]
            .iter()
            .for_each(|it| self.remove_attribute(function, place, it));
        ["noalias", "readonly"]
            .iter()
            .for_each(|it| self.set_param_attribute(function, index, it, 0));
        // SAFETY: the function has this parameter, and the type is alive.
        unsafe {
            let attribute = LLVMCreateTypeAttribute(self.context, attribute_kind("byref"), ty.0);
            LLVMAddAttributeAtIndex(function.0, place.index(), attribute);
        }
    }

    /// Has a pointer parameter stand for a copy of `bytes` bytes.
    pub(crate) fn pass_by_value(&self, function: Value<'u>, index: usize, bytes: u64) {
        assert!(index < function.params().len());
        // SAFETY: it is a function with this parameter, and the context is alive.
        unsafe {
            let ty = LLVMArrayType2(self.integer(8).0, bytes);
            let attribute = LLVMCreateTypeAttribute(self.context, attribute_kind("byval"), ty);
            LLVMAddAttributeAtIndex(function.0, Place::Param(index).index(), attribute);
        }
    }

    /// A flat pointer to a new variable in `address_space`, with no value to start from. One of no
    /// bytes is only declared.
    pub(crate) fn variable(
        &self,
        name: &str,
        bytes: u64,
        align: u64,
        address_space: u32,
    ) -> Value<'u> {
        // SAFETY: the module is alive, and the variable gets a value of its type.
        let variable = Value::new(unsafe {
            let ty = LLVMArrayType2(self.integer(8).0, bytes);
            let variable =
                LLVMAddGlobalInAddressSpace(self.module, ty, c"".as_ptr(), address_space);
            if bytes > 0 {
                LLVMSetInitializer(variable, LLVMGetUndef(ty));
                LLVMSetLinkage(variable, LLVMLinkage::LLVMInternalLinkage);
            }
            variable
        });
        self.rename(variable, name);
        self.raise_alignment(variable, align);
        // SAFETY: it is a constant pointer.
        Value::new(unsafe { LLVMConstPointerCast(variable.0, self.pointer(0).0) })
    }

    /// Removes a variable that nothing uses. No list of values may hold it afterwards.
    pub(crate) fn remove_variable(&self, variable: Value<'u>) {
        assert!(variable.is_variable() && variable.users().is_empty());
        // SAFETY: it is a variable with no use.
        unsafe { LLVMDeleteGlobal(variable.0) }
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

    pub(crate) fn has_fast_math(&self, instruction: Value<'u>, flags: FloatFlags) -> bool {
        // SAFETY: it is an instruction that can have flags.
        instruction.opcode().is_some()
            && unsafe {
                LLVMCanValueUseFastMathFlags(instruction.0) != 0
                    && LLVMGetFastMathFlags(instruction.0) & flags.0 == flags.0
            }
    }

    /// Adds flags to an instruction, if it is one that can have them.
    pub(crate) fn add_fast_math(&self, instruction: Value<'u>, flags: FloatFlags) {
        if self.has_fast_math(instruction, FloatFlags(0)) {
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
