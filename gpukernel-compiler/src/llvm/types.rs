//! LLVM's types, and their sizes on a target.

use std::fmt;
use std::marker::PhantomData;

use inkwell::llvm_sys::LLVMTypeKind::*;
use inkwell::llvm_sys::core::*;
use inkwell::llvm_sys::prelude::LLVMTypeRef;
use inkwell::llvm_sys::target::*;
use inkwell::module::Module;

use super::take_message;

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
    Struct { name: Option<String>, fields: Vec<Type<'u>> },
    Function { result: Type<'u> },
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
                    TypeKind::Function { result: Self::new(LLVMGetReturnType(raw)) }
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

    pub(crate) fn address_space(self) -> Option<u32> {
        match self.kind() {
            TypeKind::Pointer { address_space } => Some(address_space),
            _ => None,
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

    pub(crate) fn pointer_size(self) -> u32 {
        // SAFETY: the layout is alive.
        unsafe { LLVMPointerSize(self.0) }
    }
}
