//! Changing functions, variables and instructions.
//!
//! New code is written as text and linked in (see `Unit::define`), so all that is needed here is to
//! point existing code at it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::ptr;

use inkwell::builder::Builder;
use inkwell::context::Context;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMLinkage, LLVMOpcode, LLVMVisibility};

use super::value::attribute_kind;
use super::{Place, Type, TypeKind, Value};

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

    /// The builder, placed before `instruction` and with its source position.
    fn before(&self, instruction: Value<'u>) -> LLVMBuilderRef {
        assert!(instruction.parent().is_some());
        let builder = self.builder.as_mut_ptr();
        // SAFETY: it is an instruction in a block.
        unsafe {
            LLVMPositionBuilderBefore(builder, instruction.0);
            LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction.0));
        }
        builder
    }

    fn function_type(result: Type<'u>, params: impl Iterator<Item = Type<'u>>) -> LLVMTypeRef {
        let mut params: Vec<_> = params.map(|ty| ty.0).collect();
        // SAFETY: the types are alive, and the list is passed with its length.
        unsafe { LLVMFunctionType(result.0, params.as_mut_ptr(), params.len() as u32, 0) }
    }

    /// Inserts a call of the function `name`, and declares that if it is new.
    pub(crate) fn call_before(
        &self,
        instruction: Value<'u>,
        name: &str,
        arguments: &[Value<'u>],
        result: Type<'u>,
    ) -> Value<'u> {
        let ty = Self::function_type(result, arguments.iter().map(|argument| argument.ty()));
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        // SAFETY: the call's type is made from its arguments, and lists go with their lengths.
        Value::new(unsafe {
            let callee = LLVMGetOrInsertFunction(self.module, name.as_ptr().cast(), name.len(), ty);
            LLVMBuildCall2(
                self.before(instruction),
                ty,
                callee,
                arguments.as_mut_ptr(),
                arguments.len() as u32,
                c"".as_ptr(),
            )
        })
    }

    /// Replaces an instruction by a call of the function `name`.
    pub(crate) fn replace_with_call(
        &self,
        instruction: Value<'u>,
        name: &str,
        arguments: &[Value<'u>],
    ) {
        self.replace(instruction, self.call_before(instruction, name, arguments, instruction.ty()));
    }

    /// Removes an instruction, and has its users use `with`.
    pub(crate) fn replace(&self, instruction: Value<'u>, with: Value<'u>) {
        self.replace_uses(instruction, with);
        self.remove(instruction);
    }

    pub(crate) fn replace_uses(&self, of: Value<'u>, with: Value<'u>) {
        if !of.ty().is_void() {
            assert!(of.ty() == with.ty());
            // SAFETY: both are alive and of one type.
            unsafe { LLVMReplaceAllUsesWith(of.0, with.0) }
        }
    }

    /// Has one instruction use `with` wherever it uses `of`.
    pub(crate) fn replace_operand(&self, user: Value<'u>, of: Value<'u>, with: Value<'u>) {
        assert!(user.opcode().is_some() && of.ty() == with.ty());
        for (index, _) in (0..).zip(user.operands()).filter(|&(_, operand)| operand == of) {
            // SAFETY: the instruction has this operand, which keeps its type.
            unsafe { LLVMSetOperand(user.0, index, with.0) }
        }
    }

    /// Removes an instruction that nothing uses.
    pub(crate) fn remove(&self, instruction: Value<'u>) {
        assert!(instruction.parent().is_some() && instruction.users().is_empty());
        // SAFETY: it is an instruction in a block. Poison keeps each operand's type while ending
        // the use, and `drop` frees the instruction.
        unsafe {
            LLVMInstructionRemoveFromParent(instruction.0);
            for (index, operand) in (0..).zip(instruction.operands()) {
                if !operand.is(LLVMIsAMDNode) && !operand.is(LLVMIsABasicBlock) {
                    LLVMSetOperand(instruction.0, index, LLVMGetPoison(operand.ty().0));
                }
            }
        }
        self.removed.borrow_mut().push(instruction.0);
    }

    /// Inserts an `alloca` in `address_space`, and gives a flat pointer to it.
    pub(crate) fn alloca_before(
        &self,
        instruction: Value<'u>,
        ty: Type<'u>,
        count: Value<'u>,
        align: u64,
    ) -> Value<'u> {
        // SAFETY: the builder is placed, and takes the address space from the unit's layout.
        unsafe {
            let builder = self.before(instruction);
            let alloca = LLVMBuildArrayAlloca(builder, ty.0, count.0, c"".as_ptr());
            LLVMSetAlignment(alloca, align.max(1) as u32);
            Value::new(LLVMBuildPointerCast(builder, alloca, self.pointer(0).0, c"".as_ptr()))
        }
    }

    /// Gives a by-value parameter AMD's form: a reference into the argument segment, from which
    /// the kernel makes its own copy.
    pub(crate) fn copy_byval_params(
        &self,
        kernel: Value<'u>,
        layout: super::Layout<'u>,
        segment: u32,
    ) {
        let byval = |index| kernel.type_attribute(Place::Param(index), "byval");
        let types: Vec<_> = (0..kernel.params().len()).map(byval).collect();
        if types.iter().all(Option::is_none) {
            return;
        }
        let old_params = kernel.params();
        let params = old_params
            .iter()
            .zip(&types)
            .map(|(param, ty)| ty.map_or(param.ty(), |_| self.pointer(segment)));
        let new = self.retype(kernel, self.void(), &params.collect::<Vec<_>>());
        let start = new.instructions()[0];
        for (index, ty) in types.into_iter().enumerate() {
            let Some(ty) = ty else { continue };
            let place = Place::Param(index);
            let align = new.number_attribute(place, "align").unwrap_or(layout.align(ty));
            let copy = self.alloca_before(start, ty, self.i32(1), align);
            self.replace_uses(old_params[index], copy);
            self.remove_attribute(new, place, "byval");
            // SAFETY: `new` is a function with this parameter, and both pointers are to a `ty`.
            unsafe {
                LLVMAddAttributeAtIndex(
                    new.0,
                    place.index(),
                    LLVMCreateTypeAttribute(self.context, attribute_kind("byref"), ty.0),
                );
                LLVMBuildMemCpy(
                    self.before(start),
                    copy.0,
                    align as u32,
                    new.params()[index].0,
                    align as u32,
                    self.i32(layout.size(ty) as u32).0,
                );
            }
        }
    }

    /// Has a function return nothing.
    pub(crate) fn drop_result(&self, function: Value<'u>) {
        let params: Vec<_> = function.params().into_iter().map(Value::ty).collect();
        for instruction in self.retype(function, self.void(), &params).instructions() {
            if instruction.opcode() == Some(LLVMOpcode::LLVMRet) {
                // SAFETY: the builder is placed.
                unsafe { LLVMBuildRetVoid(self.before(instruction)) };
                self.remove(instruction);
            }
        }
    }

    /// Moves a function's name, body, attributes and uses to a new one of another type. Parameters
    /// that keep their type keep their uses; calls and the other parameters are left to the caller.
    pub(crate) fn retype(
        &self,
        old: Value<'u>,
        result: Type<'u>,
        params: &[Type<'u>],
    ) -> Value<'u> {
        let name = old.name();
        let old_params = old.params();
        self.rename(old, "");
        // SAFETY: both are functions of this unit. The blocks move one by one, attribute and
        // metadata lists are read below their lengths, and `drop` frees the old function.
        let new = unsafe {
            let new = LLVMAddFunction(
                self.module,
                c"".as_ptr(),
                Self::function_type(result, params.iter().copied()),
            );
            LLVMSetLinkage(new, LLVMGetLinkage(old.0));
            LLVMSetFunctionCallConv(new, LLVMGetFunctionCallConv(old.0));
            let same_result = matches!(old.content_type().kind(), TypeKind::Function { result: was } if was == result);
            for index in (u32::from(!same_result)..=old_params.len() as u32)
                .chain([LLVMAttributeFunctionIndex])
            {
                let mut attributes =
                    vec![ptr::null_mut(); LLVMGetAttributeCountAtIndex(old.0, index) as usize];
                LLVMGetAttributesAtIndex(old.0, index, attributes.as_mut_ptr());
                attributes
                    .into_iter()
                    .for_each(|attribute| LLVMAddAttributeAtIndex(new, index, attribute));
            }
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(old.0, &mut count);
            for index in 0..count as u32 {
                LLVMGlobalSetMetadata(
                    new,
                    LLVMValueMetadataEntriesGetKind(entries, index),
                    LLVMValueMetadataEntriesGetMetadata(entries, index),
                );
            }
            LLVMDisposeValueMetadataEntries(entries);
            LLVMGlobalClearMetadata(old.0);
            while let Some(block) = ptr::NonNull::new(LLVMGetFirstBasicBlock(old.0)) {
                LLVMRemoveBasicBlockFromParent(block.as_ptr());
                LLVMAppendExistingBasicBlock(new, block.as_ptr());
            }
            Value::new(new)
        };
        self.rename(new, &name);
        self.replace_uses(old, new);
        for (was, is) in old_params.into_iter().zip(new.params()) {
            self.rename(is, &was.name());
            if was.ty() == is.ty() {
                self.replace_uses(was, is);
            }
        }
        self.removed.borrow_mut().push(old.0);
        new
    }

    /// Turns a definition into a declaration.
    pub(crate) fn forget_body(&self, function: Value<'u>) {
        let name = function.name();
        self.rename(function, "");
        // SAFETY: the new function has the old one's type, and takes all its uses.
        let declaration = Value::new(unsafe {
            LLVMAddFunction(self.module, c"".as_ptr(), function.content_type().0)
        });
        self.rename(declaration, &name);
        self.replace_uses(function, declaration);
        self.removed.borrow_mut().push(function.0);
    }

    /// Has a call pass one more argument.
    pub(crate) fn append_argument(&self, call: Value<'u>, argument: Value<'u>) {
        let callee = call.callee().expect("only a call has arguments");
        let arguments: Vec<_> = call.arguments().into_iter().chain([argument]).collect();
        let ty = Self::function_type(call.ty(), arguments.iter().map(|argument| argument.ty()));
        let mut raw: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        // SAFETY: both are calls, the new one's type is made from its arguments, and attribute
        // lists are as long as LLVM says.
        let new = unsafe {
            let new = LLVMBuildCall2(
                self.before(call),
                ty,
                callee.0,
                raw.as_mut_ptr(),
                raw.len() as u32,
                c"".as_ptr(),
            );
            LLVMSetInstructionCallConv(new, LLVMGetInstructionCallConv(call.0));
            LLVMInstructionSetDebugLoc(new, LLVMInstructionGetDebugLoc(call.0));
            for index in 0..raw.len() as u32 {
                let mut attributes =
                    vec![ptr::null_mut(); LLVMGetCallSiteAttributeCount(call.0, index) as usize];
                LLVMGetCallSiteAttributes(call.0, index, attributes.as_mut_ptr());
                attributes
                    .into_iter()
                    .for_each(|attribute| LLVMAddCallSiteAttribute(new, index, attribute));
            }
            new
        };
        self.replace(call, Value::new(new));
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
