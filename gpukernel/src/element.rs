//! What a launch knows of the type of an argument.

use std::any::{TypeId, type_name};

use gpukernel_device::{Element, bf16, f16};
use gpukernel_model::{self as model, Scalar};

/// An [`Element`] of which every pattern of bits is a value, so that memory can be
/// [cast](crate::Slice::cast) to it and from it.
///
/// # Safety
///
/// It has no padding, and no part, such as a `bool`, of which some patterns are invalid.
pub unsafe trait Plain: Element {}

macro_rules! plain {
    ($($number:ty),*) => {$(
        // SAFETY: it is a number.
        unsafe impl Plain for $number {}
    )*};
}

plain!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f16, bf16, f32, f64);

// SAFETY: an array has nothing between its elements.
unsafe impl<T: Plain, const N: usize> Plain for [T; N] {}

pub(crate) fn is_number<T: 'static>() -> bool {
    scalar(TypeId::of::<T>()).is_some()
}

#[inline]
fn scalar(id: TypeId) -> Option<Scalar> {
    macro_rules! among {
        ($($type:ty => $scalar:ident),*) => {
            $(if id == TypeId::of::<$type>() { Some(Scalar::$scalar) } else)* { None }
        };
    }
    among! {
        bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16,
        u32 => U32, u64 => U64, usize => Index64, f16 => F16, bf16 => Bf16, f32 => F32, f64 => F64
    }
}

/// What is left of an [`Element`] type in an argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ElementType {
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    pub(crate) scalar: Option<Scalar>,
}

impl ElementType {
    pub(crate) fn of<T: 'static>() -> Self {
        Self { name: type_name::<T>(), size: size_of::<T>(), scalar: scalar(TypeId::of::<T>()) }
    }

    /// Checks that this can stand for `wanted`. Integers have no sign in MLIR and LLVM, so their
    /// signs may differ.
    #[inline]
    pub(crate) fn check(self, wanted: &model::Element) -> Result<(), String> {
        let class = |scalar| match scalar {
            Scalar::Bool | Scalar::F16 | Scalar::Bf16 | Scalar::F32 | Scalar::F64 => Some(scalar),
            _ => None,
        };
        let Self { name, size, scalar } = self;
        match (scalar, wanted) {
            (Some(given), &model::Element::Scalar(wanted)) if class(given) != class(wanted) => {
                let wanted = format!("{wanted:?}").to_lowercase();
                Err(format!("has the type `{name}`, where the kernel takes `{wanted}`"))
            }
            _ if size as u64 != wanted.size() => Err(format!(
                "has the type `{name}` of {size} bytes, where the kernel takes one of {}",
                wanted.size()
            )),
            _ => Ok(()),
        }
    }
}
