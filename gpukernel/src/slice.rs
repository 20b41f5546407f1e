//! Borrowed ranges of device memory, and copies to and from them.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use crate::allocation::{Allocation, Owner};
use crate::element::ElementType;
use crate::{Element, Error, Result, View};
use access::{Aliased, Exclusive, Shared};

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

/// A slice without its types.
#[derive(Clone, Copy)]
pub(crate) struct Region<'a> {
    pub(crate) owner: Owner<'a>,
    pub(crate) element: ElementType,
    pub(crate) address: u64,
    pub(crate) len: usize,
    /// The start and end of a range that was out of bounds, and the length that it was taken from.
    bad_range: Option<[usize; 3]>,
}

impl<'a> Region<'a> {
    pub(crate) fn new<T: Element>(owner: Owner<'a>, address: u64, len: usize) -> Self {
        Self { owner, element: ElementType::of::<T>(), address, len, bad_range: None }
    }

    pub(crate) fn check(&self) -> Result<(), String> {
        match self.bad_range {
            Some([start, end, len]) => {
                Err(format!("is the range {start}..{end} of {len} elements"))
            }
            None => Ok(()),
        }
    }

    /// The address of the element at `index`.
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
            Self { len: 0, bad_range: self.bad_range.or(Some([start, end, self.len])), ..self }
        }
    }

    /// The allocation to copy `len` elements to or from.
    fn for_copy(&self, len: usize) -> Result<&'a Allocation> {
        let refuse = |reason| Error::Memory { reason: format!("cannot copy: the slice {reason}") };
        self.check().map_err(refuse)?;
        match self.owner {
            _ if len != self.len => {
                Err(refuse(format!("has {} elements, and the host's has {len}", self.len)))
            }
            Owner::Buffer(allocation) => Ok(allocation),
            _ => Err(refuse("is not part of a `Buffer`".into())),
        }
    }
}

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

    /// Copies the elements to the host, once the launches that use their buffer have ended.
    pub fn download(&self) -> Result<Vec<T>> {
        self.region.for_copy(self.len())?;
        let mut values = vec![T::zeroed(); self.len()];
        self.download_into(&mut values)?;
        Ok(values)
    }

    /// Copies the elements into `values`, which must be as long.
    pub fn download_into(&self, values: &mut [T]) -> Result<()> {
        let allocation = self.region.for_copy(values.len())?;
        allocation.wait()?;
        let (stream, bytes) = (allocation.device.default_stream().state(), size_of_val(values));
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: both sides have `bytes` bytes, and buffers hold only valid elements.
        let copied =
            unsafe { stream.queue.read(self.address(), values.as_mut_ptr().cast(), bytes) };
        stream.blame_last_kernel(copied)
    }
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

    /// Overwrites the elements with `values`, which must be as long.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        let allocation = self.region.for_copy(values.len())?;
        let (stream, bytes) = (allocation.device.default_stream().state(), size_of_val(values));
        if bytes == 0 {
            return Ok(());
        }
        self.region.owner.order(stream, true)?;
        // SAFETY: both sides have `bytes` bytes, and earlier users of these come first.
        let copied = unsafe { stream.queue.write(self.address(), values.as_ptr().cast(), bytes) };
        stream.blame_last_kernel(copied)
    }

    /// Overwrites the elements with zeros.
    pub fn fill_zeros(&mut self) -> Result<()> {
        let allocation = self.region.for_copy(self.len())?;
        let (stream, bytes) =
            (allocation.device.default_stream().state(), size_of::<T>() * self.len());
        if bytes == 0 {
            return Ok(());
        }
        self.region.owner.order(stream, true)?;
        // SAFETY: the slice has `bytes` bytes, and earlier users of these come first.
        stream.blame_last_kernel(unsafe { stream.queue.zero(self.address(), bytes) })?;
        self.region.owner.order(stream, true)
    }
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
