//! Borrowed ranges of device memory, and copies to and from them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use crate::allocation::Owner;
use crate::element::ElementType;
use crate::transfer::Span;
use crate::{Element, Error, Plain, Readable, Result, View};
use access::{Aliased, Exclusive, Shared, Variable};

/// The ways in which a [`Slice`] or a [`View`] borrows its memory.
pub mod access {
    /// As `&` does: kernels only read it.
    #[derive(Clone, Copy, Debug)]
    pub enum Shared {}

    /// As `&mut` does.
    #[derive(Debug)]
    pub enum Exclusive {}

    /// As a raw pointer does: it can be copied, and kernels may write through it.
    #[derive(Clone, Copy, Debug)]
    pub enum Aliased {}

    /// As a `static` with a lock is shared: it can be copied, and the host may overwrite it.
    #[derive(Clone, Copy, Debug)]
    pub enum Variable {}
}

/// A range of elements in device memory. `A` is one of the types in [`access`].
#[derive(Clone, Copy)]
pub struct Slice<'a, T, A = Shared> {
    pub(crate) region: Region<'a>,
    marker: PhantomData<(T, A)>,
}

/// A [`Slice`] that kernels may write.
pub type SliceMut<'a, T> = Slice<'a, T, Exclusive>;

/// A [`Slice`] that kernels may write, and that may overlap with others: a device pointer with a
/// length.
pub type RawSlice<'a, T> = Slice<'a, T, Aliased>;

/// A variable of a loaded module, from `kernels.globals()`. An array's elements lie row by row.
///
/// Copies to and from it are in order with the module's launches, on every stream.
pub type Global<'a, T> = Slice<'a, T, Variable>;

/// Why a slice cannot be used.
#[derive(Clone, Copy)]
pub(crate) enum Flaw {
    /// The start and end of a range that was out of bounds, and the length that it was taken from.
    Range([usize; 3]),
    /// The name of a variable that the loaded image lacks.
    Absent(&'static str),
}

/// A slice without its types.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub(crate) owner: Owner<'a>,
    pub(crate) element: ElementType,
    pub(crate) address: u64,
    pub(crate) len: usize,
    pub(crate) flaw: Option<Flaw>,
}

impl<'a> Region<'a> {
    #[inline]
    pub(crate) fn new<T: Element>(owner: Owner<'a>, address: u64, len: usize) -> Self {
        Self { owner, element: ElementType::of::<T>(), address, len, flaw: None }
    }

    #[inline]
    pub(crate) fn check(&self) -> Result<(), String> {
        match self.flaw {
            Some(Flaw::Range([start, end, len])) => {
                Err(format!("is the range {start}..{end} of {len} elements"))
            }
            Some(Flaw::Absent(name)) => Err(format!("is `{name}`, which the loaded image lacks")),
            None => Ok(()),
        }
    }

    /// The address of the element at `index`.
    #[inline]
    pub(crate) fn address_of(&self, index: usize) -> u64 {
        self.address.saturating_add((index as u64).saturating_mul(self.element.size as u64))
    }

    fn narrowed(self, range: impl RangeBounds<usize>) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        if start <= end && end <= self.len {
            Self { address: self.address_of(start), len: end - start, ..self }
        } else {
            Self { len: 0, flaw: self.flaw.or(Some(Flaw::Range([start, end, self.len]))), ..self }
        }
    }
}

/// Declares the methods that overwrite all of a `self.region()`, with `&self` or `&mut self`.
macro_rules! overwriting {
    ($($mut:ident)?) => {
        /// Overwrites the elements with `values`, which must be as long.
        pub fn copy_from(&$($mut)? self, values: &[T]) -> Result<()> {
            Span::new(&self.region())?.write(values)
        }

        /// Overwrites the elements with those of a buffer or slice on any device, which must be as
        /// long. It is [`Stream::copy`](crate::Stream::copy) on this device's default stream.
        pub fn copy_from_device(&$($mut)? self, from: impl Readable<Element = T>) -> Result<()> {
            let to = Span::new(&self.region())?;
            to.copy_from(Span::of(from)?, to.stream())
        }

        /// Overwrites each element with `value`.
        pub fn fill(&$($mut)? self, value: T) -> Result<()> {
            Span::new(&self.region()).and_then(|span| span.fill(value, span.stream()))
        }

        /// Overwrites the elements with zeros.
        pub fn fill_zeros(&$($mut)? self) -> Result<()> {
            Span::new(&self.region()).and_then(|span| span.zero(span.stream()))
        }
    };
}
pub(crate) use overwriting;

impl<'a, T: Element, A> Slice<'a, T, A> {
    pub(crate) fn new(region: Region<'a>) -> Self {
        Self { region, marker: PhantomData }
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.region.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The address of the first element on the device.
    pub fn address(&self) -> u64 {
        self.region.address
    }

    /// A range of the elements. One that is out of bounds is an error where it is used.
    pub fn slice(self, range: impl RangeBounds<usize>) -> Self {
        Self::new(self.region.narrowed(range))
    }

    /// The elements before `middle`, and the others.
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        (Self::new(self.region.narrowed(..middle)), Self::new(self.region.narrowed(middle..)))
    }

    /// The same elements, in a form that one launch can take several times, and write through.
    pub fn raw(self) -> RawSlice<'a, T> {
        Slice::new(self.region)
    }

    /// The elements as rows of this shape. The launch checks that there are enough.
    pub fn shaped<const RANK: usize>(self, shape: [usize; RANK]) -> View<'a, T, RANK, A> {
        View::new(self, shape, None)
    }

    /// The elements at `offset` plus each index times its stride. The launch checks that they all
    /// lie in the slice.
    pub fn strided<const RANK: usize>(
        self,
        offset: usize,
        shape: [usize; RANK],
        strides: [isize; RANK],
    ) -> View<'a, T, RANK, A> {
        View::new(self, shape, Some((offset, strides)))
    }

    /// The same bytes as elements of another type. They must start where one of those can, and be
    /// a whole number of them.
    ///
    /// ```
    /// let mut arena = gpukernel::Device::cpu()?.zeros::<u8>(64)?;
    /// arena.slice_mut(16..32).cast::<f32>()?.fill(1.0)?;
    /// assert!(arena.slice(1..5).cast::<f32>().is_err());
    /// # Ok::<(), gpukernel::Error>(())
    /// ```
    pub fn cast<U: Plain>(self) -> Result<Slice<'a, U, A>>
    where
        T: Plain,
    {
        let (Region { owner, address, len, .. }, to) = (self.region, ElementType::of::<U>());
        let refuse = |reason| Error::Memory {
            reason: format!("cannot cast to `{}`: the slice {reason}", to.name),
        };
        self.region.check().map_err(refuse)?;
        let (bytes, align) = (len.saturating_mul(size_of::<T>()), align_of::<U>());
        if !address.is_multiple_of(align as u64) {
            Err(refuse(format!("is at {address:#x}, which is no multiple of {align}")))
        } else if bytes.checked_rem(to.size) != Some(0) {
            Err(refuse(format!("has {bytes} bytes, which is no multiple of {}", to.size)))
        } else {
            Ok(Slice::new(Region::new::<U>(owner, address, bytes / to.size)))
        }
    }

    /// Copies the elements to the host, once the work that uses their buffer has ended.
    pub fn download(&self) -> Result<Vec<T>> {
        let span = Span::new(&self.region)?;
        let mut values = vec![T::zeroed(); self.len()];
        span.read(&mut values)?;
        Ok(values)
    }

    /// Copies the elements into `values`, which must be as long.
    pub fn download_into(&self, values: &mut [T]) -> Result<()> {
        Span::new(&self.region)?.read(values)
    }

    fn region(&self) -> Region<'a> {
        self.region
    }
}

impl<T: Element> Global<'_, T> {
    overwriting!();
}

impl<T: Element> SliceMut<'_, T> {
    /// A range of the elements, leaving this slice for later use.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        Slice::new(self.region.narrowed(range))
    }

    /// The elements as rows of this shape, leaving this slice for later use.
    pub fn shaped_mut<const RANK: usize>(
        &mut self,
        shape: [usize; RANK],
    ) -> View<'_, T, RANK, Exclusive> {
        self.slice_mut(..).shaped(shape)
    }

    overwriting!(mut);
}

macro_rules! cast_signed {
    ($($unsigned:ty => $signed:ty),*) => {$(
        impl<'a, A> Slice<'a, $unsigned, A> {
            /// The same bits as signed integers, which is what MLIR's and LLVM's count as.
            pub fn cast_signed(self) -> Slice<'a, $signed, A> {
                Slice::new(self.region)
            }
        }
    )*};
}

cast_signed!(u8 => i8, u16 => i16, u32 => i32, u64 => i64);

impl<T: Element> RawSlice<'static, T> {
    /// The `len` elements at a device address that came from elsewhere. Whoever launches with it
    /// vouches for the memory, and for the order of the work on it.
    pub fn from_address(address: u64, len: usize) -> Self {
        Self::new(Region::new::<T>(Owner::Unknown, address, len))
    }

    /// The null pointer.
    pub fn null() -> Self {
        Self::from_address(0, 0)
    }
}

impl fmt::Debug for Region<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}; {}] at {:#x}", self.element.name, self.len, self.address)
    }
}

impl<T, A> fmt::Debug for Slice<'_, T, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Slice({:?})", self.region)
    }
}
