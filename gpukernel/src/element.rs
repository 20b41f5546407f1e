//! The Rust types that can lie in device memory or be passed to a kernel.

use gpukernel_model::{self as model, Scalar};
use half::{bf16, f16};

/// Plain data, which means the same on the host and on a device.
///
/// # Safety
///
/// The type must have a defined layout, hold no reference, and be valid with all bytes zero.
pub unsafe trait Element: Copy + Send + Sync + 'static {
    #[doc(hidden)]
    const SCALAR: Option<Scalar> = None;

    /// The value whose bytes are all zero.
    fn zeroed() -> Self {
        // SAFETY: the trait requires this value to be valid.
        unsafe { std::mem::zeroed() }
    }
}

macro_rules! scalars {
    ($($type:ty => $scalar:ident),*) => {$(
        // SAFETY: a number, of which zero is valid.
        unsafe impl Element for $type {
            const SCALAR: Option<Scalar> = Some(Scalar::$scalar);
        }
    )*};
}

scalars! {
    bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32,
    u64 => U64, usize => Index64, f16 => F16, bf16 => Bf16, f32 => F32, f64 => F64
}

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}

/// What is left of an [`Element`] type in an argument.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ElementType {
    pub(crate) name: &'static str,
    pub(crate) size: usize,
    pub(crate) scalar: Option<Scalar>,
}

impl ElementType {
    pub(crate) fn of<T: Element>() -> Self {
        Self { name: std::any::type_name::<T>(), size: size_of::<T>(), scalar: T::SCALAR }
    }

    /// Checks that this can stand for `wanted`. Integers have no sign in MLIR and LLVM, so their
    /// signs may differ.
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
