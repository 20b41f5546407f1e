//! How `#[kernel]` makes a kernel's arguments of what a launch passes, and tells the bindings
//! their types.
//!
//! The macro knows a type only by its name. Each trait here repeats what it concluded, so a type
//! that is imported under another's name does not compile.

use core::marker::PhantomData;
use core::slice;
use core::sync::atomic::{AtomicI32, AtomicI64, AtomicU32, AtomicU64, AtomicUsize};

use crate::interface::{dynamic_shared, dynamic_shared_bytes, shared_variable};
use crate::split::Span;
use crate::*;

/// Its argument in a kernel, and nothing on the host.
#[cfg(target_os = "cuda")]
#[doc(hidden)]
#[macro_export]
macro_rules! __in_kernels {
    ($($items:tt)*) => { $($items)* };
}

/// Its argument in a kernel, and nothing on the host.
#[cfg(not(target_os = "cuda"))]
#[doc(hidden)]
#[macro_export]
macro_rules! __in_kernels {
    ($($items:tt)*) => {};
}

/// A local variable of the entry, whose borrow keeps arguments from outliving the launch.
pub struct Scope;

/// A parameter for which the host passes memory with elements of type `T`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not what its name says to `#[kernel]`")]
pub trait Memory<'a, T, const WRITES: bool, const RANK: usize> {
    /// # Safety
    ///
    /// The launch has borrowed these elements, and each thread calls this once.
    unsafe fn new(scope: &'a Scope, start: *mut T, shape: [usize; RANK]) -> Self;
}

macro_rules! memory {
    ($($writes:literal $rank:literal [$($generics:tt)*] $type:ty, $element:ty: |$start:ident, $shape:pat_param| $new:expr;)*) => {$(
        impl<'a, $($generics)*> Memory<'a, $element, $writes, $rank> for $type {
            #[inline(always)]
            unsafe fn new(_: &'a Scope, $start: *mut $element, $shape: [usize; $rank]) -> Self {
                $new
            }
        }
    )*};
}

memory! {
    // SAFETY: the caller's promise. What is `Copy` has no cell that could be written through.
    false 1 [T: Copy] &'a [T], T: |start, [len]| unsafe { slice::from_raw_parts(start, len) };
    // SAFETY: as above.
    false 2 [T: Copy] Matrix<'a, T>, T: |start, shape| unsafe { Matrix::with_stride(start, shape, shape[1]) };
    true 1 [T: Copy] Split<'a, T>, T: |start, [len]| Self(Span::new(start, len));
    true 1 [T: Copy] PerBlock<'a, T>, T: |start, [len]| Self(Span::new(start, len));
    true 1 [T: Copy, const N: usize] Chunks<'a, T, N>, T: |start, [len]| Self(Span::new(start, len));
    true 2 [T: Copy] Rows<'a, T>, T: |start, shape| Self(Span::new(start, shape[0] * shape[1]), shape);
    true 2 [T: Copy] BlockRows<'a, T>, T: |start, shape| Self(Span::new(start, shape[0] * shape[1]), shape);
    true 2 [T: Copy, const R: usize, const C: usize] Tiles<'a, T, R, C>, T:
        |start, shape| Self(Span::new(start, shape[0] * shape[1]), shape);
}

macro_rules! atomics {
    ($([$($generics:tt)*] $atomic:ty: $value:ty),*) => {
        memory! {$(
            // SAFETY: the caller's promise, and on a device an atomic has the layout of its value.
            true 1 [$($generics)*] &'a [$atomic], $value: |start, [len]| unsafe { slice::from_raw_parts(start.cast(), len) };
        )*}
    };
}

atomics! {
    [T: AtomicValue] Atomic<T>: T,
    [] AtomicU32: u32, [] AtomicI32: i32, [] AtomicU64: u64, [] AtomicI64: i64, [] AtomicUsize: usize
}

/// A parameter that the block's shared memory stands behind.
#[diagnostic::on_unimplemented(message = "`{Self}` is not what its name says to `#[kernel]`")]
pub trait OfBlock<'a, const IS_DYNAMIC: bool> {
    /// # Safety
    ///
    /// Each thread calls this once for each `KEY`, and once at most for the dynamic memory.
    unsafe fn new<const KEY: usize>(scope: &'a Scope) -> Self;
}

impl<'a, T, const N: usize> OfBlock<'a, false> for Shared<'a, T, N> {
    #[inline(always)]
    unsafe fn new<const KEY: usize>(_: &'a Scope) -> Self {
        Self(Span::new(shared_variable::<[T; N], KEY>().cast(), N))
    }
}

impl<'a, T, const ROWS: usize, const COLUMNS: usize, const STRIDE: usize> OfBlock<'a, false>
    for SharedTile<'a, T, ROWS, COLUMNS, STRIDE>
{
    #[inline(always)]
    unsafe fn new<const KEY: usize>(_: &'a Scope) -> Self {
        Self(shared_variable::<_, KEY>(), PhantomData)
    }
}

impl<'a, T> OfBlock<'a, true> for DynamicShared<'a, T> {
    #[inline(always)]
    unsafe fn new<const KEY: usize>(_: &'a Scope) -> Self {
        const { assert!(align_of::<T>() <= 16, "dynamic shared memory is aligned only to 16") };
        let len = dynamic_shared_bytes() as usize / size_of::<T>().max(1);
        Self(Span::new(dynamic_shared().cast(), len))
    }
}

/// What a kernel can take by value.
#[diagnostic::on_unimplemented(
    message = "a kernel cannot take `{Self}` by value, since it is not `Copy`",
    note = "if it is memory, write its type out: `#[kernel]` does not see through an alias"
)]
pub trait ByValue: Copy {}

#[diagnostic::do_not_recommend]
impl<T: Copy> ByValue for T {}

/// Has the `SHAPE` of `T` if that is an [`Element`], and else that of [`Shapeless`].
pub struct Probe<T>(T);

#[allow(missing_docs)]
impl<T: Element> Probe<T> {
    pub const SHAPE: u64 = T::SHAPE;
}

#[allow(missing_docs)]
pub trait Shapeless {
    const SHAPE: u64 = 0;
}

impl<T> Shapeless for Probe<T> {}

/// A digest of `text` and `parts`. Stored bindings hold such digests, so this must never change.
pub const fn shape(text: &str, mut parts: &[u64]) -> u64 {
    let (mut digest, mut bytes) = (0_u64, text.as_bytes());
    while let [byte, rest @ ..] = bytes {
        (digest, bytes) = ((digest ^ *byte as u64).wrapping_mul(0x100_0000_01b3), rest);
    }
    while let [part, rest @ ..] = parts {
        (digest, parts) = (digest.rotate_left(7) ^ *part, rest);
    }
    digest
}

/// A parameter that is passed by value, of which every thread gets a copy.
///
/// # Safety
///
/// `value` points at one.
#[inline(always)]
pub unsafe fn copy<T: ByValue>(value: *const T) -> T {
    // SAFETY: the caller's promise.
    unsafe { *value }
}

/// Lets rustc's check of foreign functions see any type, arrays too.
#[repr(C)]
pub struct Plain<T>(T);

/// For each type that a constant can have, what stands for one among a kernel's `Arguments`.
#[allow(missing_docs, non_camel_case_types)]
pub mod constants {
    macro_rules! constants {
        ($($type:ident),*) => {$(pub struct $type<const VALUE: core::primitive::$type>;)*};
    }

    constants!(bool, char, i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
}

/// A kernel that is compiled for these generic `Arguments`.
#[diagnostic::on_unimplemented(
    message = "the kernel is not compiled for `{Arguments}`",
    note = "list them in its `#[kernel(instances(…))]`"
)]
pub trait Instance<Arguments> {
    /// Their place in the list.
    const INDEX: usize;
}

/// The reverse of [`Instance`].
pub trait Listed<const INDEX: usize> {
    /// The generic arguments, as a tuple.
    type Arguments;
    /// The [`shape`] of its parameters' types.
    const SHAPE: u64;
}

/// What the host passes as a kernel's parameter at `INDEX`.
pub trait Parameter<Arguments, const INDEX: usize> {
    /// The type of the value, or of the memory's elements.
    type Type;
}
