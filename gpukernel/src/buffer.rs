//! Owned arrays in device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;

use crate::access::Exclusive;
use crate::allocation::{Allocation, Owner};
use crate::slice::Region;
use crate::{Device, Element, RawSlice, Result, Slice, SliceMut, View};

/// An array in a device's memory, made by [`Device::upload`] or [`Device::zeros`].
///
/// Pass it to a kernel as `&buffer` or `&mut buffer`. Downloading or dropping it waits for the
/// launches that use it, on any stream.
pub struct Buffer<T> {
    allocation: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    fn undefined(device: &Device, len: usize) -> Result<Self> {
        Ok(Self { allocation: Allocation::new::<T>(device, len)?, len, element: PhantomData })
    }

    pub(crate) fn with_values(device: &Device, values: &[T]) -> Result<Self> {
        let mut buffer = Self::undefined(device, values.len())?;
        buffer.copy_from(values)?;
        Ok(buffer)
    }

    pub(crate) fn zeroed(device: &Device, len: usize) -> Result<Self> {
        let mut buffer = Self::undefined(device, len)?;
        buffer.fill_zeros()?;
        Ok(buffer)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    /// The address of the first element on the device, for a pointer inside a struct or for
    /// another library. The buffer does not wait for work that reaches it this way.
    pub fn address(&self) -> u64 {
        self.allocation.address
    }

    /// Copies the elements to the host.
    pub fn download(&self) -> Result<Vec<T>> {
        self.slice(..).download()
    }

    /// Copies the elements into `values`, which must be as long.
    pub fn download_into(&self, values: &mut [T]) -> Result<()> {
        self.slice(..).download_into(values)
    }

    /// Overwrites the elements with `values`, which must be as long.
    pub fn copy_from(&mut self, values: &[T]) -> Result<()> {
        self.slice_mut(..).copy_from(values)
    }

    /// Overwrites the elements with zeros.
    pub fn fill_zeros(&mut self) -> Result<()> {
        self.slice_mut(..).fill_zeros()
    }

    /// A range of the elements, to read. One that is out of bounds is an error where it is used.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        Slice::new(self.region()).slice(range)
    }

    /// A range of the elements, to write. One that is out of bounds is an error where it is used.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        Slice::new(self.region()).slice(range)
    }

    /// All the elements, in a form that one launch can take several times, and write through.
    pub fn raw(&self) -> RawSlice<'_, T> {
        Slice::new(self.region())
    }

    /// The elements as rows of this shape, to read.
    pub fn shaped<const RANK: usize>(&self, shape: [usize; RANK]) -> View<'_, T, RANK> {
        self.slice(..).shaped(shape)
    }

    /// The elements as rows of this shape, to write.
    pub fn shaped_mut<const RANK: usize>(
        &mut self,
        shape: [usize; RANK],
    ) -> View<'_, T, RANK, Exclusive> {
        self.slice_mut(..).shaped(shape)
    }

    /// The elements at `offset` plus each index times its stride, to read.
    pub fn strided<const RANK: usize>(
        &self,
        offset: usize,
        shape: [usize; RANK],
        strides: [isize; RANK],
    ) -> View<'_, T, RANK> {
        self.slice(..).strided(offset, shape, strides)
    }

    /// The elements at `offset` plus each index times its stride, to write.
    pub fn strided_mut<const RANK: usize>(
        &mut self,
        offset: usize,
        shape: [usize; RANK],
        strides: [isize; RANK],
    ) -> View<'_, T, RANK, Exclusive> {
        self.slice_mut(..).strided(offset, shape, strides)
    }

    fn region(&self) -> Region<'_> {
        Region::new::<T>(Owner::Buffer(&self.allocation), self.address(), self.len)
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({:?} on {})", self.region(), self.device())
    }
}
