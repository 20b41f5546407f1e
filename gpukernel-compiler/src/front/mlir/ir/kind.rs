//! What a type that is no vector and no memref is.

use super::Type;
use super::sys::*;
use crate::interface::Float;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::front::mlir) enum Kind<'c> {
    Index,
    Integer {
        bits: u32,
        is_unsigned: bool,
    },
    Float(Float),
    /// A float of this width that no chip computes in.
    OtherFloat(u32),
    Complex(Type<'c>),
    Pointer {
        address_space: u32,
    },
    /// Any other type of the LLVM dialect.
    Llvm,
    TensorMap,
    Other,
}

impl<'c> Kind<'c> {
    pub(crate) fn of(ty: Type<'c>) -> Self {
        let raw = ty.to_raw();
        // SAFETY: the type is alive, and each accessor is for the kind asked before it.
        unsafe {
            match () {
                () if ty.is_index() => Self::Index,
                () if ty.is_integer() => Self::Integer {
                    bits: mlirIntegerTypeGetWidth(raw),
                    is_unsigned: mlirIntegerTypeIsUnsigned(raw),
                },
                () if mlirTypeIsAF16(raw) => Self::Float(Float::F16),
                () if mlirTypeIsABF16(raw) => Self::Float(Float::Bf16),
                () if mlirTypeIsAF32(raw) => Self::Float(Float::F32),
                () if mlirTypeIsAF64(raw) => Self::Float(Float::F64),
                () if ty.is_float() => Self::OtherFloat(mlirFloatTypeGetWidth(raw)),
                () if mlirTypeIsAComplex(raw) => {
                    Self::Complex(Type::from_raw(mlirComplexTypeGetElementType(raw)))
                }
                () if mlirTypeIsALLVMPointerType(raw) => {
                    Self::Pointer { address_space: mlirLLVMPointerTypeGetAddressSpace(raw) }
                }
                () if mlirTypeIsANVGPUTensorMapDescriptorType(raw) => Self::TensorMap,
                () if mlirDialectEqual(
                    mlirTypeGetDialect(raw),
                    mlirContextGetOrLoadDialect(mlirTypeGetContext(raw), "llvm".into()),
                ) =>
                {
                    Self::Llvm
                }
                () => Self::Other,
            }
        }
    }
}
