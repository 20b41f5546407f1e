//! LLVM's types, and their sizes on a target.

use std::fmt;
use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::{LLVMTypeRef, LLVMValueRef};
use inkwell::llvm_sys::target::*;
use inkwell::module::Module;
use inkwell::targets::TargetData;

use super::{Value, take_message};

/// A type. Its `Display` is its spelling in LLVM IR.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Type<'u>(pub(super) LLVMTypeRef, PhantomData<&'u ()>);

/// A type, one level deep.
pub(crate) enum TypeKind<'u> {
    Void,
    Integer { bits: u32 },
    Half,
    BFloat,
    Float,
    Double,
    Pointer { address_space: u32 },
    Vector { element: Type<'u>, lanes: u32 },
    Array { element: Type<'u>, length: u64 },
    Struct { name: Option<String>, fields: Vec<Type<'u>>, is_packed: bool },
    Function { result: Type<'u>, params: Vec<Type<'u>>, is_variadic: bool },
    Other,
}

impl<'u> Type<'u> {
    pub(super) fn new(raw: LLVMTypeRef) -> Self {
        Self(raw, PhantomData)
    }

    pub(crate) fn kind(self) -> TypeKind<'u> {
        let raw = self.0;
        // SAFETY: types live as long as their context, and each accessor is for the kind matched.
        unsafe {
            let element = || Self::new(LLVMGetElementType(raw));
            match LLVMGetTypeKind(raw) {
                LLVMVoidTypeKind => TypeKind::Void,
                LLVMIntegerTypeKind => TypeKind::Integer { bits: LLVMGetIntTypeWidth(raw) },
                LLVMHalfTypeKind => TypeKind::Half,
                LLVMBFloatTypeKind => TypeKind::BFloat,
                LLVMFloatTypeKind => TypeKind::Float,
                LLVMDoubleTypeKind => TypeKind::Double,
                LLVMPointerTypeKind => {
                    TypeKind::Pointer { address_space: LLVMGetPointerAddressSpace(raw) }
                }
                LLVMVectorTypeKind => {
                    TypeKind::Vector { element: element(), lanes: LLVMGetVectorSize(raw) }
                }
                LLVMArrayTypeKind => {
                    TypeKind::Array { element: element(), length: LLVMGetArrayLength2(raw) }
                }
                LLVMFunctionTypeKind => {
                    let mut params = vec![std::ptr::null_mut(); LLVMCountParamTypes(raw) as usize];
                    LLVMGetParamTypes(raw, params.as_mut_ptr());
                    TypeKind::Function {
                        result: Self::new(LLVMGetReturnType(raw)),
                        params: params.into_iter().map(Self::new).collect(),
                        is_variadic: LLVMIsFunctionVarArg(raw) != 0,
                    }
                }
                LLVMStructTypeKind => {
                    let name = (LLVMIsLiteralStruct(raw) == 0).then(|| LLVMGetStructName(raw));
                    let name = name.filter(|name| !name.is_null());
                    let fields = 0..LLVMCountStructElementTypes(raw);
                    TypeKind::Struct {
                        name: name.map(|name| {
                            std::ffi::CStr::from_ptr(name).to_string_lossy().into_owned()
                        }),
                        fields: fields
                            .map(|index| Self::new(LLVMStructGetTypeAtIndex(raw, index)))
                            .collect(),
                        is_packed: LLVMIsPackedStruct(raw) != 0,
                    }
                }
                _ => TypeKind::Other,
            }
        }
    }

    /// The type of each lane and their number, where a scalar has `None` lanes.
    pub(crate) fn lanes(self) -> (Self, Option<u32>) {
        match self.kind() {
            TypeKind::Vector { element, lanes } => (element, Some(lanes)),
            _ => (self, None),
        }
    }

    /// The type of the same shape whose lanes, or which itself, is `lane`.
    pub(crate) fn with_lane(self, lane: Self) -> Self {
        // SAFETY: the type is alive.
        self.lanes().1.map_or(lane, |lanes| Self::new(unsafe { LLVMVectorType(lane.0, lanes) }))
    }

    /// An integer of this type, in every lane.
    pub(crate) fn constant(self, number: u64) -> Value<'u> {
        let lane = self.lanes().0;
        assert!(matches!(lane.kind(), TypeKind::Integer { .. }));
        // SAFETY: it is an integer type.
        self.splat(unsafe { LLVMConstInt(lane.0, number, 0) })
    }

    /// A float of this type, in every lane.
    pub(crate) fn float(self, number: f64) -> Value<'u> {
        let lane = self.lanes().0;
        assert!(matches!(
            lane.kind(),
            TypeKind::Half | TypeKind::BFloat | TypeKind::Float | TypeKind::Double
        ));
        // SAFETY: it is a float type.
        self.splat(unsafe { LLVMConstReal(lane.0, number) })
    }

    fn splat(self, lane: LLVMValueRef) -> Value<'u> {
        Value::new(self.lanes().1.map_or(lane, |lanes| {
            // SAFETY: the list has as many constants as it is said to.
            unsafe { LLVMConstVector(vec![lane; lanes as usize].as_mut_ptr(), lanes) }
        }))
    }

    pub(crate) fn address_space(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Pointer { address_space } => Some(address_space),
            _ => None,
        }
    }

    /// What tells a function for this type from its overloads for other numbers: `i32`, `v4float`.
    pub(crate) fn suffix(self) -> String {
        match self.lanes() {
            (lane, Some(lanes)) => format!("v{lanes}{lane}"),
            (scalar, None) => scalar.to_string(),
        }
    }

    /// Whether two types differ at most in the names of their structs, which LLVM changes when a
    /// context has them already.
    pub(crate) fn is_like(self, other: Self) -> bool {
        let are_alike = |ours: &[Self], theirs: &[Self]| {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, &b)| a.is_like(b))
        };
        use TypeKind::{Array, Function, Struct};
        match (self.kind(), other.kind()) {
            (Array { element: a, length }, Array { element: b, length: other }) => {
                length == other && a.is_like(b)
            }
            (Struct { fields: a, is_packed, .. }, Struct { fields: b, is_packed: other, .. }) => {
                is_packed == other && are_alike(&a, &b)
            }
            (
                Function { result: a, params: ours, is_variadic },
                Function { result: b, params: theirs, is_variadic: other },
            ) => is_variadic == other && a.is_like(b) && are_alike(&ours, &theirs),
            _ => self == other,
        }
    }

    pub(crate) fn is_void(self) -> bool {
        matches!(self.kind(), TypeKind::Void)
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the type is alive, and the message is ours.
        f.write_str(&unsafe { take_message(LLVMPrintTypeToString(self.0)) })
    }
}

/// A unit's data layout. Types without a size, such as opaque structs, take no room in it.
#[derive(Clone, Copy)]
pub(crate) struct Layout<'u>(LLVMTargetDataRef, PhantomData<&'u ()>);

impl<'u> Layout<'u> {
    pub(super) fn of(module: &'u Module<'_>) -> Self {
        // SAFETY: the module is alive, and keeps the layout that it lends.
        Self(unsafe { LLVMGetModuleDataLayout(module.as_mut_ptr()) }, PhantomData)
    }

    /// The distance between two values of `ty` in an array.
    pub(crate) fn size(self, ty: Type<'u>) -> u64 {
        // SAFETY: both are alive, and the type has a size.
        unsafe { if LLVMTypeIsSized(ty.0) == 0 { 0 } else { LLVMABISizeOfType(self.0, ty.0) } }
    }

    /// The bits of a number or a vector.
    pub(crate) fn bits(self, ty: Type<'u>) -> u32 {
        // SAFETY: a type that takes room has a size.
        if self.size(ty) == 0 { 0 } else { (unsafe { LLVMSizeOfTypeInBits(self.0, ty.0) }) as u32 }
    }

    /// The bytes that a store of a `ty` writes.
    pub(crate) fn stored_size(self, ty: Type<'u>) -> u64 {
        // SAFETY: a type that takes room has a size.
        if self.size(ty) == 0 { 0 } else { unsafe { LLVMStoreSizeOfType(self.0, ty.0) } }
    }

    pub(crate) fn align(self, ty: Type<'u>) -> u64 {
        // SAFETY: both are alive, and the type has a size.
        unsafe {
            if LLVMTypeIsSized(ty.0) == 0 { 1 } else { LLVMABIAlignmentOfType(self.0, ty.0).into() }
        }
    }

    pub(crate) fn field_offset(self, ty: Type<'u>, field: usize) -> u64 {
        assert!(matches!(ty.kind(), TypeKind::Struct { fields, .. } if field < fields.len()));
        // SAFETY: both are alive, and the type is a struct with this field.
        unsafe { LLVMOffsetOfElement(self.0, ty.0, field as u32) }
    }

    /// The struct in `ty`, if any, whose size or offsets would be others under the layout `other`.
    pub(crate) fn moved_struct(self, ty: Type<'u>, other: &TargetData) -> Option<Type<'u>> {
        match ty.kind() {
            TypeKind::Array { element, .. } => self.moved_struct(element, other),
            TypeKind::Struct { fields, .. } if self.size(ty) > 0 => {
                let theirs = Self(other.as_mut_ptr(), PhantomData);
                let moves = |at| self.field_offset(ty, at) != theirs.field_offset(ty, at);
                let differs = self.size(ty) != theirs.size(ty) || (0..fields.len()).any(moves);
                let inner = fields.into_iter().find_map(|it| self.moved_struct(it, other));
                inner.or(differs.then_some(ty))
            }
            _ => None,
        }
    }

    pub(crate) fn pointer_size(self) -> u32 {
        // SAFETY: the layout is alive.
        unsafe { LLVMPointerSize(self.0) }
    }
}
