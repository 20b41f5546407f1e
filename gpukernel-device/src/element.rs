//! The Rust types that can lie in device memory.

use half::{bf16, f16};

/// Plain data, which means the same on the host and on a device. `#[derive(Element)]`, from
/// `gpukernel-device`, implements it without `unsafe`.
///
/// # Safety
///
/// The type must have a defined layout, hold no reference, and be valid with all bytes zero.
pub unsafe trait Element: Copy + Send + Sync + 'static {
    /// A digest of its variants and fields, which `cfg` may make others in a kernel than on the host.
    #[doc(hidden)]
    const SHAPE: u64 = 0;

    /// The value whose bytes are all zero.
    fn zeroed() -> Self {
        // SAFETY: the trait requires this value to be valid.
        unsafe { core::mem::zeroed() }
    }
}

macro_rules! scalars {
    ($($type:ty),*) => {$(
        // SAFETY: a number, of which zero is valid.
        unsafe impl Element for $type {}
    )*};
}

scalars!(bool, f16, bf16, f32, f64);
scalars!(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);

// SAFETY: an array is its elements and nothing else.
unsafe impl<T: Element, const N: usize> Element for [T; N] {
    const SHAPE: u64 = T::SHAPE;
}
