//! A top-level module: parsing, passes and translation.

use std::cell::{Cell, RefCell};

use melior::StringRef;
use melior::ir::Location;
use melior::ir::operation::{OperationLike, OperationPrintingFlags};
use melior::pass::PassManager;
use melior::utility::parse_pass_pipeline;
use mlir_sys::*;

use super::{Context, Op};
use crate::Outcome;
use crate::llvm::{LlvmContext, Unit};

/// A `builtin.module` that nothing else contains.
pub(in crate::front::mlir) struct Module<'c> {
    context: &'c Context,
    inner: melior::ir::Module<'c>,
    /// Operations that are in no block, and that handles may still point into.
    detached: RefCell<Vec<MlirOperation>>,
    numbers: Cell<usize>,
}

impl<'c> Module<'c> {
    fn new(context: &'c Context, inner: melior::ir::Module<'c>) -> Self {
        Self { context, inner, detached: RefCell::default(), numbers: Cell::default() }
    }

    /// Reads and verifies text or bytecode. Locations in it have no file name.
    pub(crate) fn parse(context: &'c Context, bytes: &[u8]) -> Outcome<Self> {
        let terminated = [bytes, &[0]].concat();
        let text = MlirStringRef { data: terminated.as_ptr().cast(), length: bytes.len() };
        // SAFETY: the bytes outlive the call and end in the NUL that the lexer looks for. The result
        // is null or a module that is now ours.
        let inner = unsafe {
            melior::ir::Module::from_option_raw(mlirModuleCreateParse(context.inner.to_raw(), text))
        };
        let inner =
            inner.ok_or_else(|| context.take_errors("this is not MLIR that MLIR 22 can read"))?;
        Ok(Self::new(context, inner))
    }

    pub(crate) fn empty(context: &'c Context) -> Self {
        Self::new(context, melior::ir::Module::new(Location::unknown(&context.inner)))
    }

    pub(crate) fn context(&self) -> &'c Context {
        self.context
    }

    pub(crate) fn root(&self) -> Op<'_> {
        Op::new(self.inner.as_operation().to_raw(), self)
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
        let manager = PassManager::new(&self.context.inner);
        // Verifying costs as much as most passes, and `verify` sees their result in the end.
        manager.enable_verifier(false);
        parse_pass_pipeline(
            manager.as_operation_pass_manager(),
            &format!("builtin.module({passes})"),
        )
        .unwrap_or_else(|error| panic!("`{passes}` is no pipeline: {error}"));
        manager
            .run(&mut self.inner)
            .map_err(|_| self.context.take_errors("one of MLIR's passes failed"))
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
        if self.inner.as_operation().verify() {
            Ok(())
        } else {
            Err(self.context.take_errors("this is not valid MLIR"))
        }
    }

    /// The IR without its locations.
    pub(crate) fn text(&self) -> String {
        self.inner
            .as_operation()
            .to_string_with_flags(OperationPrintingFlags::new())
            .unwrap_or_default()
    }

    pub(crate) fn bytecode(&self) -> Vec<u8> {
        self.inner.as_operation().write_bytecode()
    }

    /// Translates `op`, a module of the LLVM dialect, to LLVM IR.
    pub(crate) fn translate<'s>(&self, op: Op<'_>, llvm: &'s LlvmContext) -> Outcome<Unit<'s>> {
        // SAFETY: the operation is alive, and the result is null or a new module in that context.
        let unit = unsafe {
            llvm.adopt(|context| mlirTranslateModuleToLLVMIR(op.raw, context.cast()).cast())
        };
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
    }
}

pub(super) fn string_ref(text: &str) -> MlirStringRef {
    StringRef::new(text).to_raw()
}
