//! Inserting, replacing and removing instructions.

use std::ptr;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::debuginfo::{LLVMInstructionGetDebugLoc, LLVMInstructionSetDebugLoc};
use inkwell::llvm_sys::prelude::*;
use inkwell::llvm_sys::{LLVMGEPFlagNUW, LLVMOpcode};

use super::Editor;
use crate::llvm::{Type, Value};

impl<'u> Editor<'u> {
    /// The builder, placed before `instruction` and with its source position.
    pub(super) fn before(&self, instruction: Value<'u>) -> LLVMBuilderRef {
        assert!(instruction.parent().is_some());
        let builder = self.builder.as_mut_ptr();
        // SAFETY: it is an instruction in a block.
        unsafe {
            LLVMPositionBuilderBefore(builder, instruction.0);
            LLVMSetCurrentDebugLocation2(builder, LLVMInstructionGetDebugLoc(instruction.0));
        }
        builder
    }

    pub(super) fn function_type(
        result: Type<'u>,
        params: impl Iterator<Item = Type<'u>>,
    ) -> LLVMTypeRef {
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

    /// Has each function that uses `variable` use what `make` puts before its first instruction.
    pub(crate) fn replace_in_functions(
        &self,
        variable: Value<'u>,
        make: impl Fn(Value<'u>) -> Value<'u>,
    ) {
        crate::llvm::expand_constant_users(variable);
        let mut made = std::collections::HashMap::new();
        for user in variable.users() {
            let Some(function) = user.parent() else { continue };
            let own = *made.entry(function).or_insert_with(|| make(function.first_instruction()));
            self.replace_operand(user, variable, own);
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

    /// Takes `nuw` off an instruction, if it is one that addresses are computed with.
    pub(crate) fn allow_unsigned_wrap(&self, instruction: Value<'u>) {
        match instruction.opcode() {
            // SAFETY: both kinds have the flag.
            Some(LLVMOpcode::LLVMAdd | LLVMOpcode::LLVMMul) => unsafe {
                LLVMSetNUW(instruction.0, 0);
            },
            // SAFETY: this kind has these flags.
            Some(LLVMOpcode::LLVMGetElementPtr) => unsafe {
                let flags = LLVMGEPGetNoWrapFlags(instruction.0) & !LLVMGEPFlagNUW;
                LLVMGEPSetNoWrapFlags(instruction.0, flags);
            },
            _ => {}
        }
    }

    /// Inserts an `alloca`, and gives its address as a `pointer`.
    pub(crate) fn alloca_before(
        &self,
        instruction: Value<'u>,
        ty: Type<'u>,
        count: Value<'u>,
        align: u64,
        pointer: Type<'u>,
    ) -> Value<'u> {
        // SAFETY: the builder is placed, and takes the address space from the unit's layout.
        unsafe {
            let builder = self.before(instruction);
            let alloca = LLVMBuildArrayAlloca(builder, ty.0, count.0, c"".as_ptr());
            LLVMSetAlignment(alloca, align.max(1) as u32);
            Value::new(LLVMBuildPointerCast(builder, alloca, pointer.0, c"".as_ptr()))
        }
    }

    /// Gives a call of inline assembly another text.
    pub(crate) fn set_assembly(&self, call: Value<'u>, text: &str) {
        let old = call.callee().filter(|it| it.is_inline_asm()).expect("it is such a call");
        let (_, constraints) = old.assembly_parts().unwrap_or_default();
        // SAFETY: it is inline assembly, and the strings go with their lengths.
        let new = Value::new(unsafe {
            LLVMGetInlineAsm(
                LLVMGetInlineAsmFunctionType(old.0),
                text.as_ptr().cast(),
                text.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                LLVMGetInlineAsmHasSideEffects(old.0),
                LLVMGetInlineAsmNeedsAlignedStack(old.0),
                LLVMGetInlineAsmDialect(old.0),
                LLVMGetInlineAsmCanUnwind(old.0),
            )
        });
        self.replace_operand(call, old, new);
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
