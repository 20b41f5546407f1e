//! Reading functions, variables and instructions.
//!
//! One handle stands for all three, since what uses a value can be any of them. A method that is
//! for one kind checks the kind first.

use std::collections::HashSet;
use std::fmt;
use std::iter::successors;
use std::marker::PhantomData;

use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMAttributeRef, LLVMValueRef};
use inkwell::llvm_sys::{LLVMAtomicOrdering, LLVMAttributeFunctionIndex, LLVMLinkage, LLVMOpcode};

use super::{Type, TypeKind, copy_text, take_message};

/// A value of a live unit. Its `Display` is its spelling in LLVM IR, with its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Value<'u>(pub(super) LLVMValueRef, PhantomData<&'u ()>);

/// Where an attribute of a function is.
#[derive(Clone, Copy)]
pub(crate) enum Place {
    Function,
    Param(usize),
}

impl Place {
    pub(super) fn index(self) -> u32 {
        match self {
            Self::Function => LLVMAttributeFunctionIndex,
            Self::Param(index) => index as u32 + 1,
        }
    }
}

pub(super) fn attribute_kind(name: &str) -> u32 {
    // SAFETY: the name is passed with its length.
    unsafe { LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()) }
}

fn non_null<T>(pointer: *mut T) -> Option<*mut T> {
    (!pointer.is_null()).then_some(pointer)
}

impl<'u> Value<'u> {
    pub(super) fn new(raw: LLVMValueRef) -> Self {
        Self(raw, PhantomData)
    }

    /// Asks one of LLVM's `LLVMIsA…` questions.
    pub(super) fn is(self, kind: unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef) -> bool {
        // SAFETY: they take any live value.
        !unsafe { kind(self.0) }.is_null()
    }

    pub(crate) fn is_function(self) -> bool {
        self.is(LLVMIsAFunction)
    }

    pub(crate) fn is_variable(self) -> bool {
        self.is(LLVMIsAGlobalVariable)
    }

    pub(crate) fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    pub(crate) fn is_inline_asm(self) -> bool {
        self.is(LLVMIsAInlineAsm)
    }

    /// The text of inline assembly.
    pub(crate) fn assembly(self) -> Option<String> {
        let mut length = 0;
        // SAFETY: it is inline assembly, whose text has the length given.
        self.is_inline_asm()
            .then(|| unsafe { copy_text(LLVMGetInlineAsmAsmString(self.0, &mut length), length) })
    }

    /// That text, and its constraints.
    pub(crate) fn assembly_parts(self) -> Option<(String, String)> {
        let (text, mut length) = (self.assembly()?, 0);
        // SAFETY: it is inline assembly, whose constraints have the length given.
        Some((text, unsafe {
            copy_text(LLVMGetInlineAsmConstraintString(self.0, &mut length), length)
        }))
    }

    pub(crate) fn is_intrinsic(self) -> bool {
        // SAFETY: it is a function.
        self.is_function() && unsafe { LLVMGetIntrinsicID(self.0) } != 0
    }

    pub(crate) fn is_declaration(self) -> bool {
        // SAFETY: it is a global.
        self.is(LLVMIsAGlobalValue) && unsafe { LLVMIsDeclaration(self.0) } != 0
    }

    pub(crate) fn linkage(self) -> LLVMLinkage {
        assert!(self.is(LLVMIsAGlobalValue));
        // SAFETY: it is a global.
        unsafe { LLVMGetLinkage(self.0) }
    }

    /// Whether a loader can find this global by its name.
    pub(crate) fn is_exported(self) -> bool {
        use LLVMLinkage::*;
        matches!(
            self.linkage(),
            LLVMExternalLinkage | LLVMWeakAnyLinkage | LLVMWeakODRLinkage | LLVMCommonLinkage
        )
    }

    pub(crate) fn name(self) -> String {
        let mut length = 0;
        // SAFETY: any value has a name, of the length given.
        unsafe { copy_text(LLVMGetValueName2(self.0, &mut length), length) }
    }

    pub(crate) fn ty(self) -> Type<'u> {
        // SAFETY: any value has a type.
        Type::new(unsafe { LLVMTypeOf(self.0) })
    }

    /// The type of a function, or of what a variable or an `alloca` holds.
    pub(crate) fn content_type(self) -> Type<'u> {
        assert!(self.is(LLVMIsAGlobalValue) || self.is(LLVMIsAAllocaInst));
        // SAFETY: each accessor is for the kind checked.
        Type::new(unsafe {
            if self.is(LLVMIsAAllocaInst) {
                LLVMGetAllocatedType(self.0)
            } else {
                LLVMGlobalGetValueType(self.0)
            }
        })
    }

    /// The type that a variable, an `alloca` or a `getelementptr` lays memory out as.
    pub(crate) fn type_in_memory(self) -> Option<Type<'u>> {
        if self.is(LLVMIsAGetElementPtrInst) {
            // SAFETY: it is one.
            return Some(Type::new(unsafe { LLVMGetGEPSourceElementType(self.0) }));
        }
        (self.is_variable() || self.is(LLVMIsAAllocaInst)).then(|| self.content_type())
    }

    /// The stated alignment of a variable or an `alloca`, or 0.
    pub(crate) fn alignment(self) -> u64 {
        assert!(self.is_variable() || self.is(LLVMIsAAllocaInst));
        // SAFETY: both kinds have an alignment.
        unsafe { LLVMGetAlignment(self.0) }.into()
    }

    pub(crate) fn operands(self) -> Vec<Self> {
        if !self.is(LLVMIsAUser) && !self.is(LLVMIsAMDNode) {
            return Vec::new();
        }
        // SAFETY: users and metadata nodes have operands, and the indices are below their number.
        unsafe {
            let operands =
                (0..LLVMGetNumOperands(self.0) as u32).map(|index| LLVMGetOperand(self.0, index));
            operands.filter_map(non_null).map(Self::new).collect()
        }
    }

    /// Each user once, in the order in which the uses were made.
    pub(crate) fn users(self) -> Vec<Self> {
        // SAFETY: the list of uses is not changed while it is read.
        let mut users: Vec<_> = unsafe {
            let uses =
                successors(non_null(LLVMGetFirstUse(self.0)), |&at| non_null(LLVMGetNextUse(at)));
            uses.map(|at| Self::new(LLVMGetUser(at))).collect()
        };
        users.reverse();
        let mut seen = HashSet::new();
        users.retain(|&user| seen.insert(user));
        users
    }

    /// The direct calls of a function.
    pub(crate) fn calls(self) -> Vec<Self> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    /// The functions from which direct calls lead to this one.
    pub(crate) fn callers(self) -> Vec<Self> {
        let (mut seen, mut found, mut next) = (HashSet::from([self]), vec![self], 0);
        while let Some(&callee) = found.get(next) {
            let callers = callee.calls().into_iter().filter_map(Self::parent);
            found.extend(callers.filter(|&it| seen.insert(it)));
            next += 1;
        }
        found.split_off(1)
    }

    /// What a call calls.
    pub(crate) fn callee(self) -> Option<Self> {
        // SAFETY: it is a call.
        self.is(LLVMIsACallInst).then(|| Self::new(unsafe { LLVMGetCalledValue(self.0) }))
    }

    /// The type of function that a call takes its callee for.
    pub(crate) fn called_type(self) -> Type<'u> {
        assert!(self.is(LLVMIsACallInst));
        // SAFETY: it is a call.
        Type::new(unsafe { LLVMGetCalledFunctionType(self.0) })
    }

    /// What a call passes.
    pub(crate) fn arguments(self) -> Vec<Self> {
        assert!(self.is(LLVMIsACallInst));
        // SAFETY: it is a call.
        let count = unsafe { LLVMGetNumArgOperands(self.0) };
        self.operands().into_iter().take(count as usize).collect()
    }

    pub(crate) fn params(self) -> Vec<Self> {
        assert!(self.is_function());
        // SAFETY: it is a function, and the indices are below its number of parameters.
        unsafe {
            (0..LLVMCountParams(self.0))
                .map(|index| Self::new(LLVMGetParam(self.0, index)))
                .collect()
        }
    }

    /// A function's instructions, in order.
    pub(crate) fn instructions(self) -> Vec<Self> {
        assert!(self.is_function());
        // SAFETY: it is a function, which is not changed while it is read.
        unsafe {
            successors(non_null(LLVMGetFirstBasicBlock(self.0)), |&at| {
                non_null(LLVMGetNextBasicBlock(at))
            })
            .flat_map(|block| {
                successors(non_null(LLVMGetFirstInstruction(block)), |&at| {
                    non_null(LLVMGetNextInstruction(at))
                })
            })
            .map(Self::new)
            .collect()
        }
    }

    pub(crate) fn opcode(self) -> Option<LLVMOpcode> {
        // SAFETY: it is an instruction.
        self.is(LLVMIsAInstruction).then(|| unsafe { LLVMGetInstructionOpcode(self.0) })
    }

    /// The same, also of a constant expression.
    pub(crate) fn operation(self) -> Option<LLVMOpcode> {
        self.opcode().or_else(|| {
            // SAFETY: it is a constant expression.
            self.is(LLVMIsAConstantExpr).then(|| unsafe { LLVMGetConstOpcode(self.0) })
        })
    }

    /// What a cast of one pointer to another casts, be it an instruction or a constant.
    pub(crate) fn uncast(self) -> Option<Self> {
        let opcode = self.operation()?;
        matches!(
            opcode,
            LLVMOpcode::LLVMAddrSpaceCast | LLVMOpcode::LLVMBitCast | LLVMOpcode::LLVMFreeze
        )
        .then(|| self.operands()[0])
    }

    /// The function that this is a parameter of, and its place there.
    pub(crate) fn as_param(self) -> Option<(Self, usize)> {
        // SAFETY: it is a parameter.
        let function =
            self.is(LLVMIsAArgument).then(|| Self::new(unsafe { LLVMGetParamParent(self.0) }))?;
        Some((function, function.params().iter().position(|&it| it == self)?))
    }

    /// Whether this is a variable that is never written.
    pub(crate) fn is_read_only(self) -> bool {
        // SAFETY: it is a variable.
        self.is_variable() && unsafe { LLVMIsGlobalConstant(self.0) } != 0
    }

    /// Whether this is a variable of the unit's own, outside shared memory, that a kernel or the
    /// host may write.
    pub(crate) fn can_change(self) -> bool {
        self.is_variable()
            && !self.is_declaration()
            && matches!(self.ty().address_space(), Some(0 | 1 | 4))
            // SAFETY: it is a variable.
            && (!self.is_read_only() || unsafe { LLVMIsExternallyInitialized(self.0) } != 0)
    }

    /// Whether this is the null pointer, or another constant of zeros.
    pub(crate) fn is_null(self) -> bool {
        // SAFETY: it takes any value.
        unsafe { LLVMIsNull(self.0) != 0 }
    }

    /// A constant, its parts, and all that their addresses lead to, short of any function's body.
    pub(crate) fn data(self) -> Vec<Self> {
        let (mut seen, mut found, mut next) = (HashSet::from([self]), vec![self], 0);
        while let Some(&value) = found.get(next) {
            found.extend(
                value.operands().into_iter().filter(|&it| !it.is_function() && seen.insert(it)),
            );
            next += 1;
        }
        found
    }

    /// The function that an instruction is in.
    pub(crate) fn parent(self) -> Option<Self> {
        // SAFETY: it is an instruction, and one that is in no block has a null parent.
        unsafe {
            let block = non_null(self.opcode().map(|_| LLVMGetInstructionParent(self.0))?)?;
            Some(Self::new(LLVMGetBasicBlockParent(block)))
        }
    }

    /// Whether this is a load that later accesses must stay behind.
    pub(crate) fn is_acquiring_load(self) -> bool {
        // SAFETY: it is a load.
        self.is(LLVMIsALoadInst)
            && unsafe { LLVMGetOrdering(self.0) } as u32
                >= LLVMAtomicOrdering::LLVMAtomicOrderingAcquire as u32
    }

    /// Whether this is a variable that starts with a defined value.
    pub(crate) fn has_initial_value(self) -> bool {
        // A variable's one operand is its initialiser.
        self.is_variable() && self.operands().iter().any(|value| !value.is(LLVMIsAUndefValue))
    }

    /// Whether this is a variable that can be written, and starts as zeros or undefined. Such a one
    /// takes no room in an image.
    pub(crate) fn is_blank(self) -> bool {
        // SAFETY: it is a variable, and its one operand is a constant.
        self.is_variable()
            && unsafe {
                LLVMIsGlobalConstant(self.0) == 0
                    && self
                        .operands()
                        .iter()
                        .all(|it| LLVMIsNull(it.0) != 0 || LLVMIsUndef(it.0) != 0)
            }
    }

    /// Whether this is an `alloca` that runs once and has a constant size.
    pub(crate) fn is_static_alloca(self) -> bool {
        self.is(LLVMIsAAllocaInst)
            && self.operands().iter().all(|count| count.is_constant())
            // SAFETY: it is an instruction, in a function with an entry block.
            && self.parent().is_some_and(|function| unsafe { LLVMGetEntryBasicBlock(function.0) == LLVMGetInstructionParent(self.0) })
    }

    /// The functions and variables that running this function can touch, itself first.
    pub(crate) fn reachable(self) -> Vec<Self> {
        let mut seen = HashSet::from([self]);
        let mut found = vec![self];
        let mut next = 0;
        while let Some(&value) = found.get(next) {
            let users = if value.is_function() { value.instructions() } else { vec![value] };
            let operands = users.into_iter().flat_map(Self::operands);
            found.extend(operands.filter(|&operand| operand.is_constant() && seen.insert(operand)));
            next += 1;
        }
        found.retain(|value| value.is(LLVMIsAGlobalValue));
        found
    }

    pub(crate) fn as_integer(self) -> Option<u64> {
        // SAFETY: it is a constant integer.
        matches!(self.ty().kind(), TypeKind::Integer { bits: ..=64 } if self.is(LLVMIsAConstantInt))
            .then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    /// The same with a sign, which a single bit has not.
    pub(crate) fn as_signed(self) -> Option<i64> {
        let TypeKind::Integer { bits } = self.ty().kind() else { return None };
        let (number, unused) = (self.as_integer()?.cast_signed(), (64 - bits) % 63);
        Some(number << unused >> unused)
    }

    /// The constant C string that this points to, through any casts.
    pub(crate) fn as_c_string(self) -> Option<String> {
        if !self.is_variable() {
            let operands = self.operands();
            let (base, offsets) = operands.split_first()?;
            let is_alias =
                [LLVMIsAConstantExpr, LLVMIsAGetElementPtrInst, LLVMIsAAddrSpaceCastInst]
                    .into_iter()
                    .any(|kind| self.is(kind));
            let stays = offsets.iter().all(|offset| offset.as_integer() == Some(0));
            return if is_alias && stays { base.as_c_string() } else { None };
        }
        let mut length = 0;
        // SAFETY: each accessor is for the kind checked before it.
        let text = unsafe {
            let data = Self::new(
                non_null(LLVMGetInitializer(self.0))
                    .filter(|_| LLVMIsGlobalConstant(self.0) != 0)?,
            );
            if data.is(LLVMIsAConstantAggregateZero) {
                return Some(String::new());
            }
            let is_text =
                data.is(LLVMIsAConstantDataSequential) && LLVMIsConstantString(data.0) != 0;
            is_text.then(|| copy_text(LLVMGetAsString(data.0, &mut length), length))?
        };
        text.split('\0').next().map(str::to_owned)
    }

    pub(crate) fn calling_convention(self) -> u32 {
        assert!(self.is_function());
        // SAFETY: it is a function.
        unsafe { LLVMGetFunctionCallConv(self.0) }
    }

    pub(super) fn attribute(self, place: Place, name: &str) -> Option<LLVMAttributeRef> {
        assert!(self.is_function());
        // SAFETY: it is a function, and the name is passed with its length.
        non_null(unsafe {
            match attribute_kind(name) {
                0 => LLVMGetStringAttributeAtIndex(
                    self.0,
                    place.index(),
                    name.as_ptr().cast(),
                    name.len() as u32,
                ),
                kind => LLVMGetEnumAttributeAtIndex(self.0, place.index(), kind),
            }
        })
    }

    pub(crate) fn has_attribute(self, place: Place, name: &str) -> bool {
        self.attribute(place, name).is_some()
    }

    pub(crate) fn number_attribute(self, place: Place, name: &str) -> Option<u64> {
        let attribute = self.attribute(place, name)?;
        // SAFETY: it is of the kind that has a number.
        unsafe {
            (LLVMIsEnumAttribute(attribute) != 0).then(|| LLVMGetEnumAttributeValue(attribute))
        }
    }

    pub(crate) fn type_attribute(self, place: Place, name: &str) -> Option<Type<'u>> {
        let attribute = self.attribute(place, name)?;
        // SAFETY: it is of the kind that has a type.
        unsafe {
            (LLVMIsTypeAttribute(attribute) != 0)
                .then(|| Type::new(LLVMGetTypeAttributeValue(attribute)))
        }
    }

    pub(crate) fn text_attribute(self, name: &str) -> Option<String> {
        let attribute = self.attribute(Place::Function, name)?;
        let mut length = 0;
        // SAFETY: it is of the kind that has a string, of the length given.
        unsafe {
            (LLVMIsStringAttribute(attribute) != 0).then(|| {
                copy_text(LLVMGetStringAttributeValue(attribute, &mut length), length as usize)
            })
        }
    }

    /// The numbers in a function's metadata of this name.
    pub(crate) fn number_metadata(self, name: &str) -> Option<Vec<u64>> {
        assert!(self.is_function());
        let mut count = 0;
        // SAFETY: it is a function. The entries are read below their number, and then freed.
        let node = unsafe {
            let context = LLVMGetTypeContext(self.ty().0);
            let kind = LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32);
            let entries = LLVMGlobalCopyAllMetadata(self.0, &mut count);
            let index = (0..count as u32)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = index.map(|index| {
                LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, index))
            });
            LLVMDisposeValueMetadataEntries(entries);
            Self::new(node?)
        };
        node.operands().into_iter().map(Self::as_integer).collect()
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the value is alive, and the message is ours.
        f.write_str(&unsafe { take_message(LLVMPrintValueToString(self.0)) })
    }
}
