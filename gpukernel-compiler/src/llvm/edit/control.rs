//! Changing the ways through a function.

use inkwell::llvm_sys::core::*;

use super::Editor;
use super::insertion::Insertion;
use crate::llvm::{Type, Value, shim};

impl<'u> Editor<'u> {
    /// Has a new block start at `instruction`, and the old one jump to it.
    pub(crate) fn split_block(&self, instruction: Value<'u>) {
        assert!(instruction.parent().is_some() && !instruction.is(LLVMIsAPHINode));
        // SAFETY: it is an instruction at which a block can start.
        unsafe { shim::gpukernel_split_block(instruction.0) }
    }

    /// A block like one whose instructions do not use each other.
    pub(crate) fn copy_block(&self, block: Value<'u>) -> Value<'u> {
        let first = block.first_in_block();
        // SAFETY: it is a block, and each copy is an instruction that is in none yet.
        unsafe {
            let copy = LLVMInsertBasicBlockInContext(
                self.context,
                LLVMValueAsBasicBlock(block.0),
                c"".as_ptr(),
            );
            LLVMPositionBuilderAtEnd(self.builder.as_mut_ptr(), copy);
            for instruction in std::iter::successors(Some(first), |it| it.next()) {
                LLVMInsertIntoBuilder(
                    self.builder.as_mut_ptr(),
                    LLVMInstructionClone(instruction.0),
                );
            }
            Value::new(LLVMBasicBlockAsValue(copy))
        }
    }

    pub(crate) fn set_operand(&self, user: Value<'u>, index: usize, with: Value<'u>) {
        assert!(user.opcode().is_some() && user.operands()[index].ty() == with.ty());
        // SAFETY: the instruction has this operand, which keeps its type.
        unsafe { LLVMSetOperand(user.0, index as u32, with.0) }
    }

    /// Has a `phi` give `value` after `block`.
    pub(crate) fn add_incoming(&self, phi: Value<'u>, mut value: Value<'u>, block: Value<'u>) {
        assert!(phi.is(LLVMIsAPHINode) && block.is(LLVMIsABasicBlock) && phi.ty() == value.ty());
        // SAFETY: each is what it should be.
        unsafe { LLVMAddIncoming(phi.0, &raw mut value.0, &mut LLVMValueAsBasicBlock(block.0), 1) }
    }
}

impl<'u> Insertion<'_, 'u> {
    pub(crate) fn phi(self, ty: Type<'u>) -> Value<'u> {
        // SAFETY: the builder is placed, and the type is alive.
        Value::new(unsafe { LLVMBuildPhi(self.builder(), ty.0, c"".as_ptr()) })
    }

    pub(crate) fn jump(self, block: Value<'u>) {
        assert!(block.is(LLVMIsABasicBlock));
        // SAFETY: the builder is placed, and it is a block.
        unsafe { LLVMBuildBr(self.builder(), LLVMValueAsBasicBlock(block.0)) };
    }

    pub(crate) fn give_back(self, result: Value<'u>) {
        // SAFETY: the builder is placed, and the value is alive.
        unsafe { LLVMBuildRet(self.builder(), result.0) };
    }

    /// A jump to the block that stands beside the value of `choice`, or else to the first.
    pub(crate) fn switch(self, choice: Value<'u>, cases: &[(Value<'u>, Value<'u>)]) {
        assert!(
            cases
                .iter()
                .all(|(value, block)| value.as_integer().is_some() && block.is(LLVMIsABasicBlock))
        );
        // SAFETY: the builder is placed, and each case is a number and a block.
        unsafe {
            let otherwise = LLVMValueAsBasicBlock(cases[0].1.0);
            let switch = LLVMBuildSwitch(self.builder(), choice.0, otherwise, cases.len() as u32);
            cases[1..].iter().for_each(|(value, block)| {
                LLVMAddCase(switch, value.0, LLVMValueAsBasicBlock(block.0))
            });
        }
    }
}
