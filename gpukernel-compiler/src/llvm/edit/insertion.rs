//! Single instructions, for rewrites that are too small or too frequent to be written as text.
//!
//! Operands that do not suit an instruction are the verifier's to find.

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMBuilderRef;
use inkwell::llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMInlineAsmDialect, LLVMIntPredicate, LLVMOpcode,
    LLVMRealPredicate,
};

use super::Editor;
use crate::llvm::{Type, Value};

/// The place before an instruction. What is inserted there gets its source position.
#[derive(Clone, Copy)]
pub(crate) struct Insertion<'e, 'u> {
    editor: &'e Editor<'u>,
    place: Value<'u>,
}

impl<'u> Editor<'u> {
    pub(crate) fn at(&self, place: Value<'u>) -> Insertion<'_, 'u> {
        Insertion { editor: self, place }
    }
}

impl<'u> Insertion<'_, 'u> {
    pub(super) fn builder(self) -> LLVMBuilderRef {
        self.editor.before(self.place)
    }

    /// A cast, unless `value` has that type already.
    pub(crate) fn cast(self, cast: LLVMOpcode, value: Value<'u>, to: Type<'u>) -> Value<'u> {
        // SAFETY: the builder is placed, and the operands are alive.
        Value::new(unsafe { LLVMBuildCast(self.builder(), cast, value.0, to.0, c"".as_ptr()) })
    }

    pub(crate) fn binary(self, opcode: LLVMOpcode, a: Value<'u>, b: Value<'u>) -> Value<'u> {
        // SAFETY: the builder is placed, and the operands are alive.
        Value::new(unsafe { LLVMBuildBinOp(self.builder(), opcode, a.0, b.0, c"".as_ptr()) })
    }

    pub(crate) fn compare(self, how: LLVMIntPredicate, a: Value<'u>, b: Value<'u>) -> Value<'u> {
        // SAFETY: the builder is placed, and the operands are alive.
        Value::new(unsafe { LLVMBuildICmp(self.builder(), how, a.0, b.0, c"".as_ptr()) })
    }

    pub(crate) fn compare_floats(
        self,
        how: LLVMRealPredicate,
        a: Value<'u>,
        b: Value<'u>,
    ) -> Value<'u> {
        // SAFETY: the builder is placed, and the operands are alive.
        Value::new(unsafe { LLVMBuildFCmp(self.builder(), how, a.0, b.0, c"".as_ptr()) })
    }

    pub(crate) fn select(self, condition: Value<'u>, yes: Value<'u>, no: Value<'u>) -> Value<'u> {
        // SAFETY: the builder is placed, and the operands are alive.
        Value::new(unsafe {
            LLVMBuildSelect(self.builder(), condition.0, yes.0, no.0, c"".as_ptr())
        })
    }

    /// A call of the intrinsic `name`, in its overload for `types`.
    pub(crate) fn intrinsic(
        self,
        name: &str,
        types: &[Type<'u>],
        arguments: &[Value<'u>],
    ) -> Value<'u> {
        let mut types: Vec<_> = types.iter().map(|ty| ty.0).collect();
        // SAFETY: the lists go with their lengths, and the intrinsic is known to exist.
        let callee = Value::new(unsafe {
            let id = LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len());
            assert_ne!(id, 0, "`{name}` is no intrinsic");
            LLVMGetIntrinsicDeclaration(self.editor.module, id, types.as_mut_ptr(), types.len())
        });
        self.call(callee, callee.content_type(), arguments)
    }

    /// Inline assembly that stays where it is, and may touch any memory.
    pub(crate) fn assembly(
        self,
        text: &str,
        operands: &[&str],
        arguments: &[Value<'u>],
        result: Type<'u>,
    ) -> Value<'u> {
        let ty = Editor::function_type(result, arguments.iter().map(|argument| argument.ty()));
        let constraints = [operands, &["~{memory}"]].concat().join(",");
        // SAFETY: the type is a function's, and the strings go with their lengths.
        let callee = Value::new(unsafe {
            LLVMGetInlineAsm(
                ty,
                text.as_ptr().cast(),
                text.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                1,
                0,
                LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
                0,
            )
        });
        let call = self.call(callee, Type::new(ty), arguments);
        self.editor.set_call_attribute(call, "nounwind");
        call
    }

    fn call(self, callee: Value<'u>, ty: Type<'u>, arguments: &[Value<'u>]) -> Value<'u> {
        let mut raw: Vec<_> = arguments.iter().map(|argument| argument.0).collect();
        // SAFETY: the builder is placed, `ty` is the callee's, and the list goes with its length.
        Value::new(unsafe {
            LLVMBuildCall2(
                self.builder(),
                ty.0,
                callee.0,
                raw.as_mut_ptr(),
                raw.len() as u32,
                c"".as_ptr(),
            )
        })
    }

    pub(crate) fn zero_memory(self, pointer: Value<'u>, bytes: u64, align: u64) {
        let zero = self.editor.integer(8).constant(0);
        let bytes = self.editor.integer(64).constant(bytes);
        // SAFETY: the builder is placed, and the operands are alive.
        unsafe { LLVMBuildMemSet(self.builder(), pointer.0, zero.0, bytes.0, align as u32) };
    }

    /// The address `bytes` after `pointer`.
    pub(crate) fn offset(self, pointer: Value<'u>, mut bytes: Value<'u>) -> Value<'u> {
        let byte = self.editor.integer(8).0;
        // SAFETY: the builder is placed, and there is one index.
        Value::new(unsafe {
            LLVMBuildGEP2(self.builder(), byte, pointer.0, &raw mut bytes.0, 1, c"".as_ptr())
        })
    }

    pub(crate) fn load(self, ty: Type<'u>, pointer: Value<'u>, align: u64) -> Value<'u> {
        // SAFETY: the builder is placed, and what it makes is a load.
        unsafe {
            let load = LLVMBuildLoad2(self.builder(), ty.0, pointer.0, c"".as_ptr());
            LLVMSetAlignment(load, align as u32);
            Value::new(load)
        }
    }

    pub(crate) fn store(self, value: Value<'u>, pointer: Value<'u>, align: u64) -> Value<'u> {
        // SAFETY: the builder is placed, and what it makes is a store.
        unsafe {
            let store = LLVMBuildStore(self.builder(), value.0, pointer.0);
            LLVMSetAlignment(store, align as u32);
            Value::new(store)
        }
    }

    /// A store that no pass removes.
    pub(crate) fn keep(self, value: Value<'u>, pointer: Value<'u>) {
        // SAFETY: it is a store.
        unsafe { LLVMSetVolatile(self.store(value, pointer, 1).0, 1) }
    }

    pub(crate) fn copy_memory(self, to: Value<'u>, from: Value<'u>, bytes: u64) {
        // SAFETY: the builder is placed, and the operands are alive.
        unsafe { LLVMBuildMemCpy(self.builder(), to.0, 1, from.0, 1, self.editor.i64(bytes).0) };
    }

    pub(crate) fn field(self, aggregate: Value<'u>, index: u32) -> Value<'u> {
        // SAFETY: the builder is placed, and the operand is alive.
        Value::new(unsafe {
            LLVMBuildExtractValue(self.builder(), aggregate.0, index, c"".as_ptr())
        })
    }

    /// An integer in another width.
    pub(crate) fn resize(self, value: Value<'u>, bits: u32, is_signed: bool) -> Value<'u> {
        let to = self.editor.integer(bits).0;
        // SAFETY: the builder is placed, and the operand is alive.
        Value::new(unsafe {
            LLVMBuildIntCast2(self.builder(), value.0, to, is_signed.into(), c"".as_ptr())
        })
    }

    /// A local variable, if this is in a function's first block.
    pub(crate) fn local(self, ty: Type<'u>, align: u64) -> Value<'u> {
        self.editor.alloca_before(self.place, ty, self.editor.i32(1), align, self.editor.pointer(0))
    }

    /// An instruction like `original`, with other operands.
    pub(crate) fn copy(self, original: Value<'u>, operands: &[Value<'u>]) -> Value<'u> {
        assert!(original.opcode().is_some());
        // SAFETY: it is an instruction, and the builder is placed.
        let copy = Value::new(unsafe {
            let copy = LLVMInstructionClone(original.0);
            LLVMInsertIntoBuilder(self.builder(), copy);
            copy
        });
        operands
            .iter()
            .enumerate()
            .for_each(|(index, &it)| self.editor.set_operand(copy, index, it));
        copy
    }

    /// A relaxed atomic update.
    pub(crate) fn update(
        self,
        how: LLVMAtomicRMWBinOp,
        address: Value<'u>,
        value: Value<'u>,
    ) -> Value<'u> {
        let relaxed = LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
        // SAFETY: the builder is placed, and the operands are alive.
        Value::new(unsafe {
            LLVMBuildAtomicRMW(self.builder(), how, address.0, value.0, relaxed, 0)
        })
    }

    /// A fence among the threads that `atomic` is atomic for.
    pub(crate) fn fence(self, ordering: LLVMAtomicOrdering, atomic: Value<'u>) {
        assert!(atomic.ordering().is_some());
        // SAFETY: the builder is placed, and the instruction is atomic.
        unsafe {
            let scope = LLVMGetAtomicSyncScopeID(atomic.0);
            LLVMBuildFenceSyncScope(self.builder(), ordering, scope, c"".as_ptr());
        }
    }
}
