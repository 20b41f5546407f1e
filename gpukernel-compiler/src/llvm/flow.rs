//! The order in which a function's instructions can run.

use std::collections::HashSet;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMValueRef;

use super::Value;

#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Backwards,
    Forwards,
}

impl<'u> Value<'u> {
    /// The instruction after this one in its block.
    pub(crate) fn next(self) -> Option<Self> {
        self.neighbours(Direction::Forwards).pop().filter(|_| !self.is(LLVMIsATerminatorInst))
    }

    /// The basic block that an instruction is in.
    pub(crate) fn block(self) -> Self {
        assert!(self.parent().is_some());
        // SAFETY: it is an instruction in a block.
        Self::new(unsafe { LLVMBasicBlockAsValue(LLVMGetInstructionParent(self.0)) })
    }

    /// The last instruction of a basic block.
    pub(crate) fn terminator(self) -> Self {
        assert!(self.is(LLVMIsABasicBlock));
        // SAFETY: it is a block, and so not empty.
        Self::new(unsafe { LLVMGetLastInstruction(LLVMValueAsBasicBlock(self.0)) })
    }

    /// The first instruction of a basic block.
    pub(crate) fn first_in_block(self) -> Self {
        assert!(self.is(LLVMIsABasicBlock));
        // SAFETY: it is a block, and so not empty.
        Self::new(unsafe { LLVMGetFirstInstruction(LLVMValueAsBasicBlock(self.0)) })
    }

    /// Where a function starts.
    pub(crate) fn first_instruction(self) -> Self {
        assert!(self.is_function() && !self.is_declaration());
        // SAFETY: it has a block, which is not empty.
        Self::new(unsafe { LLVMGetFirstInstruction(LLVMGetEntryBasicBlock(self.0)) })
    }

    /// The blocks that an instruction can jump to.
    pub(crate) fn successors(self) -> Vec<Self> {
        let is_jump = self.is(LLVMIsATerminatorInst);
        self.operands().into_iter().filter(|it| is_jump && it.is(LLVMIsABasicBlock)).collect()
    }

    /// Each value of a `phi`, with the block that it comes from.
    pub(crate) fn incoming(self) -> Vec<(Self, Self)> {
        assert!(self.is(LLVMIsAPHINode));
        // SAFETY: it is a `phi`, which has a block for each operand.
        let block =
            |at| Self::new(unsafe { LLVMBasicBlockAsValue(LLVMGetIncomingBlock(self.0, at)) });
        self.operands().into_iter().zip((0..).map(block)).collect()
    }

    /// The instructions that can run just before or just after this one.
    fn neighbours(self, direction: Direction) -> Vec<Self> {
        assert!(self.parent().is_some());
        let one = |raw: LLVMValueRef| (!raw.is_null()).then(|| vec![Self::new(raw)]);
        // SAFETY: it is an instruction in a block. The last of a block is a terminator, whose
        // successors are read below their number.
        unsafe {
            match direction {
                Direction::Backwards => {
                    one(LLVMGetPreviousInstruction(self.0)).unwrap_or_else(|| {
                        let block =
                            Self::new(LLVMBasicBlockAsValue(LLVMGetInstructionParent(self.0)));
                        block.users().into_iter().filter(|user| user.parent().is_some()).collect()
                    })
                }
                Direction::Forwards => one(LLVMGetNextInstruction(self.0)).unwrap_or_else(|| {
                    let blocks =
                        (0..LLVMGetNumSuccessors(self.0)).map(|at| LLVMGetSuccessor(self.0, at));
                    blocks.map(|block| Self::new(LLVMGetFirstInstruction(block))).collect()
                }),
            }
        }
    }

    /// The instructions that can run before this one.
    pub(crate) fn earlier(self) -> HashSet<Self> {
        let (mut seen, mut pending) = (HashSet::new(), vec![self]);
        while let Some(instruction) = pending.pop() {
            let neighbours = instruction.neighbours(Direction::Backwards);
            pending.extend(neighbours.into_iter().filter(|&it| seen.insert(it)));
        }
        seen
    }
}
