//! What can be passed to a kernel.

use std::marker::PhantomData;

use crate::access::{Aliased, Exclusive, Shared, Variable};
use crate::element::ElementType;
use crate::slice::Region;
use crate::view::Arrangement;
use crate::{Buffer, Element, Global, Pinned, Slice, View};
pub(crate) use sealed::Sealed;

/// An argument whose type is checked at the launch, for
/// [`LoadedModule::launch`](crate::LoadedModule::launch).
#[derive(Debug)]
pub struct Argument<'a>(pub(crate) Kind<'a>);

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "a launch allocates nothing")]
pub(crate) enum Kind<'a> {
    /// Not a slice, since a value's padding is undefined.
    Value {
        start: *const u8,
        element: ElementType,
        borrow: PhantomData<&'a ()>,
    },
    Bytes(&'a [u8]),
    Memory(Memory<'a>),
}

#[derive(Debug)]
pub(crate) struct Memory<'a> {
    pub(crate) region: Region<'a>,
    pub(crate) arrangement: Arrangement,
    pub(crate) writable: bool,
}

impl<'a> Argument<'a> {
    /// A number, array or struct. MLIR's `index` is a `usize`, whatever its width.
    pub fn value<T: Element>(value: &'a T) -> Self {
        plain(value)
    }

    /// A buffer, slice or view, for a pointer or a memref.
    pub fn memory(memory: impl Readable + 'a) -> Self {
        memory.into_argument()
    }

    /// The bytes of the machine code's parameters that carry one parameter of the source, one
    /// after the other. Only their number is checked.
    pub fn bytes(bytes: &'a [u8]) -> Self {
        Self(Kind::Bytes(bytes))
    }

    #[inline]
    fn new(region: Region<'a>, arrangement: Arrangement, writable: bool) -> Self {
        Self(Kind::Memory(Memory { region, arrangement, writable }))
    }

    #[inline]
    pub(crate) fn region(&self) -> Option<&Region<'a>> {
        if let Kind::Memory(memory) = &self.0 { Some(&memory.region) } else { None }
    }
}

/// A value for a Rust kernel, whose type need not be an [`Element`].
pub fn plain<T: 'static>(value: &T) -> Argument<'_> {
    let start = std::ptr::from_ref(value).cast();
    Argument(Kind::Value { start, element: ElementType::of::<T>(), borrow: PhantomData })
}

/// Whether the part of a `T` that the function picks has this size and alignment.
pub const fn has_layout<T, Part>(_: fn(T) -> Part, size: usize, align: usize) -> bool {
    size_of::<Part>() == size && align_of::<Part>() == align
}

mod sealed {
    pub trait Sealed {
        fn into_argument<'a>(self) -> super::Argument<'a>
        where
            Self: 'a;
    }
}

/// Device memory that a kernel can read: `&Buffer`, a [`Slice`], a [`View`], or a reference to one
/// of cudarc's slices.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not device memory that a kernel can take",
    note = "pass a buffer as `&buffer` or `&mut buffer`; `Device::upload` makes one"
)]
pub trait Readable: Sealed {
    /// The type of its elements.
    type Element: Element;
}

/// Device memory that a kernel can write: `&mut Buffer`, or a slice or view that is mutable or raw.
#[diagnostic::on_unimplemented(
    message = "the kernel may write to this argument, but `{Self}` does not allow that",
    note = "pass `&mut buffer`, `slice_mut` or `shaped_mut`; or declare the parameter read-only in \
            the kernel's source"
)]
pub trait Writable: Readable {}

/// Device memory whose borrow Rust checks, which is any but a [`RawSlice`](crate::RawSlice). A safe
/// kernel takes no other.
#[diagnostic::on_unimplemented(
    message = "a safe kernel cannot take `{Self}`",
    note = "a raw slice may overlap others, or lead anywhere; pass a buffer or a slice of one"
)]
pub trait Borrowed: Readable {}

/// Memory that a copy can overwrite: `&mut Buffer`, `&mut Pinned`, a mutable slice, or a [`Global`].
#[diagnostic::on_unimplemented(
    message = "a copy cannot overwrite `{Self}`",
    note = "pass `&mut buffer` or `buffer.slice_mut(..)`"
)]
pub trait Destination: Writable {}

impl<T: Element> Destination for &mut Buffer<T> {}
impl<T: Element> Destination for &mut Pinned<T> {}
impl<T: Element> Destination for Slice<'_, T, Exclusive> {}
impl<T: Element> Destination for &mut Slice<'_, T, Exclusive> {}
impl<T: Element> Destination for Global<'_, T> {}

/// Device memory with a size in each of `RANK` dimensions.
#[diagnostic::on_unimplemented(
    message = "this argument needs a shape of rank {RANK}, which `{Self}` does not have",
    note = "give it one with `shaped`, `shaped_mut`, `strided` or `strided_mut`"
)]
pub trait Shaped<const RANK: usize>: Readable {}

/// Makes each type an argument, from its region and arrangement.
macro_rules! memory {
    ($($access:ident [$($generics:tt)*] $type:ty: |$it:pat_param| $parts:expr;)*) => {$(
        impl<T: Element, $($generics)*> Readable for $type {
            type Element = T;
        }

        impl<T: Element, $($generics)*> Sealed for $type {
            #[inline]
            fn into_argument<'a>(self) -> Argument<'a> where Self: 'a {
                let $it = self;
                let (region, arrangement) = $parts;
                Argument::new(region, arrangement, memory!(@is $access))
            }
        }

        memory!(@impl $access [$($generics)*] $type);
    )*};
    (@is read) => { false };
    (@is write) => { true };
    (@impl read $generics:tt $type:ty) => {};
    (@impl write [$($generics:tt)*] $type:ty) => {
        impl<T: Element, $($generics)*> Writable for $type {}
    };
}

memory! {
    read [] &Buffer<T>: |buffer| (buffer.region(), Arrangement::Flat);
    write [] &mut Buffer<T>: |buffer| (Buffer::region(buffer), Arrangement::Flat);
    read [] &Pinned<T>: |pinned| (pinned.0.region(), Arrangement::Flat);
    write [] &mut Pinned<T>: |pinned| (pinned.0.region(), Arrangement::Flat);

    read [] Slice<'_, T, Shared>: |slice| (slice.region, Arrangement::Flat);
    write [] Slice<'_, T, Exclusive>: |slice| (slice.region, Arrangement::Flat);
    write [] Slice<'_, T, Aliased>: |slice| (slice.region, Arrangement::Flat);
    write [] Slice<'_, T, Variable>: |slice| (slice.region, Arrangement::Flat);
    read [A] &Slice<'_, T, A>: |slice| (slice.region, Arrangement::Flat);
    write [] &mut Slice<'_, T, Exclusive>: |slice| (slice.region, Arrangement::Flat);

    read [const N: usize] View<'_, T, N, Shared>: |view| (view.slice.region, view.arrangement());
    write [const N: usize] View<'_, T, N, Exclusive>: |view| (view.slice.region, view.arrangement());
    write [const N: usize] View<'_, T, N, Aliased>: |view| (view.slice.region, view.arrangement());
    write [const N: usize] View<'_, T, N, Variable>: |view| (view.slice.region, view.arrangement());
    read [const N: usize, A] &View<'_, T, N, A>: |view| (view.slice.region, view.arrangement());
    write [const N: usize] &mut View<'_, T, N, Exclusive>:
        |view| (view.slice.region, view.arrangement());
}

#[cfg(feature = "cuda")]
mod cudarc_slices {
    use cudarc::driver::{CudaSlice, CudaView, CudaViewMut};

    use super::*;

    memory! {
        read [] &CudaSlice<T>: |it| (Slice::from_cudarc(it).region, Arrangement::Flat);
        read [] &CudaView<'_, T>: |it| (Slice::from_cudarc(it).region, Arrangement::Flat);
        read [] &CudaViewMut<'_, T>: |it| (Slice::from_cudarc(it).region, Arrangement::Flat);
        write [] &mut CudaSlice<T>: |it| (Slice::from_cudarc_mut(it).region, Arrangement::Flat);
        write [] &mut CudaViewMut<'_, T>:
            |it| (Slice::from_cudarc_mut(it).region, Arrangement::Flat);
    }

    impl<T: Element> Borrowed for &CudaSlice<T> {}
    impl<T: Element> Borrowed for &CudaView<'_, T> {}
    impl<T: Element> Borrowed for &CudaViewMut<'_, T> {}
    impl<T: Element> Borrowed for &mut CudaSlice<T> {}
    impl<T: Element> Borrowed for &mut CudaViewMut<'_, T> {}
}

impl<T: Element> Borrowed for &Buffer<T> {}
impl<T: Element> Borrowed for &mut Buffer<T> {}
impl<T: Element> Borrowed for &Pinned<T> {}
impl<T: Element> Borrowed for &mut Pinned<T> {}

macro_rules! borrowed {
    ($($access:ty),*) => {$(
        impl<T: Element> Borrowed for Slice<'_, T, $access> {}
        impl<T: Element> Borrowed for &Slice<'_, T, $access> {}
        impl<T: Element, const N: usize> Borrowed for View<'_, T, N, $access> {}
        impl<T: Element, const N: usize> Borrowed for &View<'_, T, N, $access> {}
    )*};
}

borrowed!(Shared, Exclusive);
impl<T: Element> Borrowed for &mut Slice<'_, T, Exclusive> {}
impl<T: Element, const N: usize> Borrowed for &mut View<'_, T, N, Exclusive> {}

impl<T, const N: usize, A> Shaped<N> for View<'_, T, N, A> where Self: Readable {}
impl<T: Element, const N: usize, A> Shaped<N> for &View<'_, T, N, A> {}
impl<T: Element, const N: usize> Shaped<N> for &mut View<'_, T, N, Exclusive> {}
