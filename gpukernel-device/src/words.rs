//! The values that lanes can exchange.

use half::{bf16, f16};

/// A value that a shuffle can carry, 32 bits at a time: a number, an array or a tuple of them, or a
/// type of your own.
///
/// ```
/// use gpukernel_device::Words;
///
/// #[derive(Clone, Copy)]
/// struct Best { score: f32, index: u32 }
///
/// impl Words for Best {
///     fn map_words(self, f: &mut impl FnMut(u32) -> u32) -> Self {
///         Self { score: self.score.map_words(f), index: self.index.map_words(f) }
///     }
/// }
/// ```
pub trait Words: Copy + Send + Sync + 'static {
    /// Passes each word of the value through `f`. Every value must have as many.
    fn map_words(self, f: &mut impl FnMut(u32) -> u32) -> Self;
}

macro_rules! words {
    ($($($type:ty),+: |$it:ident, $f:ident| $body:expr;)*) => {$($(
        impl Words for $type {
            #[inline(always)]
            fn map_words(self, $f: &mut impl FnMut(u32) -> u32) -> Self {
                let $it = self;
                $body
            }
        }
    )+)*};
}

words! {
    u32: |it, f| f(it);
    bool: |it, f| f(it.into()) != 0;
    u8, i8, u16, i16, i32: |it, f| f(it as u32) as Self;
    u64: |it, f| u64::from(f(it as u32)) | u64::from(f((it >> 32) as u32)) << 32;
    i64, usize, isize: |it, f| (it as u64).map_words(f) as Self;
    u128: |it, f| u128::from((it as u64).map_words(f)) | u128::from(((it >> 64) as u64).map_words(f)) << 64;
    i128: |it, f| (it as u128).map_words(f) as Self;
    f16, bf16, f32, f64: |it, f| Self::from_bits(it.to_bits().map_words(f));
}

impl<T: Words, const N: usize> Words for [T; N] {
    #[inline(always)]
    fn map_words(mut self, f: &mut impl FnMut(u32) -> u32) -> Self {
        for item in &mut self {
            *item = item.map_words(f);
        }
        self
    }
}

macro_rules! tuples {
    ($(($($type:ident $index:tt),*))*) => {$(
        impl<$($type: Words),*> Words for ($($type,)*) {
            #[inline(always)]
            fn map_words(self, f: &mut impl FnMut(u32) -> u32) -> Self {
                ($(self.$index.map_words(f),)*)
            }
        }
    )*};
}

tuples!((A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3));
