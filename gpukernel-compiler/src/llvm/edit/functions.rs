//! Changing a function's type, which LLVM allows only by making a new function.

use std::ptr;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::{LLVMAttributeFunctionIndex, LLVMOpcode};

use super::Editor;
use crate::llvm::value::attribute_kind;
use crate::llvm::{Layout, Place, Type, TypeKind, Value, shim};

impl<'u> Editor<'u> {
    /// Gives a by-value parameter AMD's form: a reference into the argument segment, from which
    /// the kernel makes its own copy.
    pub(crate) fn copy_byval_params(&self, kernel: Value<'u>, layout: Layout<'u>, segment: u32) {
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
            let copy = self.alloca_before(start, ty, self.i32(1), align, old_params[index].ty());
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

    /// If an argument of a call stands for a copy, makes it a plain pointer, and gives the copy's
    /// type and the alignment that was stated.
    pub(crate) fn take_byval(&self, call: Value<'u>, index: usize) -> Option<(Type<'u>, u64)> {
        assert!(index < call.arguments().len());
        let (place, callee) = (Place::Param(index), call.callee().filter(|it| it.is_function()));
        // SAFETY: it is a call with this argument, and each attribute is read as its kind.
        unsafe {
            // LLVM heeds those of the call, and then those of the function.
            let attribute = |name| {
                let own = LLVMGetCallSiteEnumAttribute(call.0, place.index(), attribute_kind(name));
                (!own.is_null()).then_some(own).or_else(|| callee?.attribute(place, name))
            };
            let ty = Type::new(LLVMGetTypeAttributeValue(attribute("byval")?));
            let align = attribute("align").map_or(1, |it| LLVMGetEnumAttributeValue(it));
            LLVMRemoveCallSiteEnumAttribute(call.0, place.index(), attribute_kind("byval"));
            // A tail call promises not to touch its caller's stack.
            LLVMSetTailCall(call.0, 0);
            Some((ty, align))
        }
    }

    /// A copy of a function that has a body, under a name of its own.
    pub(crate) fn copy_function(&self, function: Value<'u>) -> Value<'u> {
        assert!(function.is_function() && !function.is_declaration());
        // SAFETY: it is a function of this unit.
        Value::new(unsafe { shim::gpukernel_copy_function(function.0) })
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
            let same_result = matches!(old.content_type().kind(), TypeKind::Function { result: was, .. } if was == result);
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
}
