//! Owned arrays in device memory.

use std::fmt;
use std::marker::PhantomData;
use std::ops::RangeBounds;
use std::sync::Arc;

use crate::access::Exclusive;
use crate::allocation::{Allocation, Home, Owner};
use crate::slice::Region;
use crate::transfer::Span;
use crate::{Device, Element, RawSlice, Readable, Result, Slice, SliceMut, Stream, View};

/// An array in a device's memory, made by [`Device::upload`], [`Device::zeros`] and their kin.
///
/// Pass it to a kernel as `&buffer` or `&mut buffer`. Downloading or dropping it waits for the
/// work that uses it, on any stream.
pub struct Buffer<T> {
    pub(crate) allocation: Arc<Allocation>,
    len: usize,
    element: PhantomData<T>,
}

impl Device {
    /// Copies `values` into a new buffer.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        let mut buffer = Buffer::undefined(self, values.len(), Home::Device)?;
        buffer.copy_from(values)?;
        Ok(buffer)
    }

    /// Makes a buffer of `len` zeros.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::undefined(self, len, Home::Device)?.zeroed(self.default_stream())
    }

    /// Makes a buffer of `len` zeros in the order of `stream`: neither this nor the buffer's drop
    /// makes the host wait, and later buffers of the stream reuse the memory. That suits those that
    /// live for one step. On a device without memory pools, the drop waits.
    pub fn zeros_on<T: Element>(&self, stream: &Stream, len: usize) -> Result<Buffer<T>> {
        // SAFETY: it is filled before anything else reaches it.
        unsafe { self.alloc_on(stream, len) }?.zeroed(stream)
    }

    /// Makes a buffer of `len` elements, and leaves them undefined.
    ///
    /// # Safety
    ///
    /// No element may be read before it has been written.
    pub unsafe fn alloc<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::undefined(self, len, Home::Device)
    }

    /// The same in the order of `stream`, as [`zeros_on`](Self::zeros_on) has it.
    ///
    /// # Safety
    ///
    /// No element may be read before it has been written.
    pub unsafe fn alloc_on<T: Element>(&self, stream: &Stream, len: usize) -> Result<Buffer<T>> {
        self.require_own(stream.state())?;
        Buffer::undefined(self, len, Home::Ordered(stream.state().clone()))
    }
}

impl<T: Element> Buffer<T> {
    pub(crate) fn undefined(device: &Device, len: usize, home: Home) -> Result<Self> {
        Ok(Self { allocation: Allocation::new::<T>(device, len, home)?, len, element: PhantomData })
    }

    fn zeroed(self, stream: &Stream) -> Result<Self> {
        Span::new(&self.region())?.initialize(stream.state())?;
        Ok(self)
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

    crate::slice::overwriting!(mut);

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

    #[inline]
    pub(crate) fn region(&self) -> Region<'_> {
        Region::new::<T>(Owner::Ours(&self.allocation), self.address(), self.len)
    }
}

impl<T: Element> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({:?} on {})", self.region(), self.device())
    }
}
