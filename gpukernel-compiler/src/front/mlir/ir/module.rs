//! A top-level module: parsing, passes and translation.

use std::cell::{Cell, RefCell};

use super::interned::printed;
use super::sys::*;
use super::{Context, Op};
use crate::Outcome;
use crate::llvm::{LlvmContext, Unit};

/// A `builtin.module` that nothing else contains.
pub(in crate::front::mlir) struct Module<'c> {
    context: &'c Context,
    raw: MlirModule,
    /// Operations that are in no block, and that handles may still point into.
    detached: RefCell<Vec<MlirOperation>>,
    numbers: Cell<usize>,
}

impl<'c> Module<'c> {
    fn new(context: &'c Context, raw: MlirModule) -> Self {
        Self { context, raw, detached: RefCell::default(), numbers: Cell::default() }
    }

    /// Reads and verifies text or bytecode. Locations in it have no file name.
    pub(crate) fn parse(context: &'c Context, bytes: &[u8]) -> Outcome<Self> {
        let terminated = [bytes, &[0]].concat();
        let text = MlirStringRef { data: terminated.as_ptr().cast(), length: bytes.len() };
        // SAFETY: the bytes outlive the call and end in the NUL that the lexer looks for. The result
        // is null or a module that is now ours.
        let raw = unsafe { mlirModuleCreateParse(context.raw, text) };
        match raw.ptr.is_null() {
            true => Err(context.take_errors("this is not MLIR that MLIR 22 can read")),
            false => Ok(Self::new(context, raw)),
        }
    }

    pub(crate) fn empty(context: &'c Context) -> Self {
        // SAFETY: the location is alive, and the module is ours.
        Self::new(context, unsafe { mlirModuleCreateEmpty(context.nowhere().to_raw()) })
    }

    pub(crate) fn context(&self) -> &'c Context {
        self.context
    }

    pub(crate) fn root(&self) -> Op<'_> {
        // SAFETY: the module is alive.
        Op::new(unsafe { mlirModuleGetOperation(self.raw) }, self)
    }

    /// A number that no earlier call gave.
    pub(crate) fn fresh_number(&self) -> usize {
        self.numbers.replace(self.numbers.get() + 1)
    }

    /// Takes charge of an operation that is in no block.
    pub(super) fn keep(&self, raw: MlirOperation) -> Op<'_> {
        self.detached.borrow_mut().push(raw);
        Op::new(raw, self)
    }

    /// A copy of an operation of any module in this context, in no block.
    pub(crate) fn copy(&self, op: Op<'_>) -> Op<'_> {
        // SAFETY: the operation is alive.
        self.keep(unsafe { mlirOperationClone(op.raw) })
    }

    /// Parses more IR, whose operations can be moved into this module.
    pub(crate) fn parse_more(&self, text: &str) -> Outcome<Op<'_>> {
        let more = std::mem::ManuallyDrop::new(Self::parse(self.context, text.as_bytes())?);
        Ok(self.keep(more.root().raw))
    }

    fn sweep(&mut self) {
        let mut detached = self.detached.take();
        detached.sort_by_key(|raw| raw.ptr);
        detached.dedup_by_key(|raw| raw.ptr);
        // SAFETY: all are alive. Those in no block are ours alone, and `&mut self` shows that no
        // handle to them is left. Their uses of each other end before any is freed.
        unsafe {
            detached.retain(|&raw| mlirOperationGetBlock(raw).ptr.is_null());
            detached.iter().for_each(|&raw| Op::new(raw, self).drop_operands());
            detached.into_iter().for_each(|raw| mlirOperationDestroy(raw));
        }
    }

    /// Runs passes, written as inside `builtin.module(…)` for `mlir-opt --pass-pipeline`.
    pub(crate) fn run(&mut self, passes: &str) -> Outcome<()> {
        self.sweep();
        let pipeline = format!("builtin.module({passes})");
        // SAFETY: the module is alive, `&mut self` shows that no handle into it is left, and the
        // manager is freed after its one use.
        let result = unsafe {
            let manager = mlirPassManagerCreate(self.context.raw);
            // Verifying costs as much as most passes, and `verify` sees their result in the end.
            mlirPassManagerEnableVerifier(manager, false);
            let said = printed(|write, to| {
                let own = mlirPassManagerGetAsOpPassManager(manager);
                mlirParsePassPipeline(own, pipeline.as_str().into(), write, to);
            });
            assert!(
                said.is_empty(),
                "`{passes}` is no pipeline: {}",
                String::from_utf8_lossy(&said)
            );
            let result = mlirPassManagerRunOnOp(manager, self.root().raw);
            mlirPassManagerDestroy(manager);
            result
        };
        match result.value {
            0 => Err(self.context.take_errors("one of MLIR's passes failed")),
            _ => Ok(()),
        }
    }

    /// Applies pattern sets that MLIR offers through its transform dialect alone.
    pub(crate) fn apply(&mut self, script: &Module<'c>) -> Outcome<()> {
        self.sweep();
        let sequence = script.root().children()[0];
        // SAFETY: all three operations are alive, and the options are freed after their one use.
        let result = unsafe {
            let options = mlirTransformOptionsCreate();
            mlirTransformOptionsEnableExpensiveChecks(options, false);
            let result = mlirTransformApplyNamedSequence(
                self.root().raw,
                sequence.raw,
                script.root().raw,
                options,
            );
            mlirTransformOptionsDestroy(options);
            result
        };
        if result.value == 0 {
            Err(self.context.take_errors("one of MLIR's patterns failed"))
        } else {
            Ok(())
        }
    }

    /// Lowers `vector.step` and the strided slices.
    pub(crate) fn lower_steps_and_slices(&mut self) {
        self.sweep();
        // SAFETY: the module is alive, and `&mut self` shows that no handle into it is left.
        unsafe { super::shim::gpukernel_mlir_lower_steps_and_slices(self.root().raw) }
    }

    pub(crate) fn verify(&mut self) -> Outcome<()> {
        self.sweep();
        // SAFETY: the module is alive.
        if unsafe { mlirOperationVerify(self.root().raw) } {
            Ok(())
        } else {
            Err(self.context.take_errors("this is not valid MLIR"))
        }
    }

    /// The IR without its locations.
    pub(crate) fn text(&self) -> String {
        // SAFETY: the module is alive, and the callback gets its own data.
        let bytes = printed(|write, to| unsafe { mlirOperationPrint(self.root().raw, write, to) });
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub(crate) fn bytecode(&self) -> Vec<u8> {
        // SAFETY: as for its text.
        printed(|write, to| unsafe { mlirOperationWriteBytecode(self.root().raw, write, to) })
    }

    /// Translates `op`, a module of the LLVM dialect, to LLVM IR.
    pub(crate) fn translate<'s>(&self, op: Op<'_>, llvm: &'s LlvmContext) -> Outcome<Unit<'s>> {
        // SAFETY: the operation is alive, and the result is null or a new module in that context.
        let unit = unsafe { llvm.adopt(|context| mlirTranslateModuleToLLVMIR(op.raw, context)) };
        unit.ok_or_else(|| {
            self.context.take_errors("MLIR's translation gave LLVM IR that is not valid")
        })
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // After an error, live operations may still use detached ones.
        self.root().drop_operands();
        self.sweep();
        // SAFETY: it is ours, and no handle into it is left.
        unsafe { mlirModuleDestroy(self.raw) }
    }
}
