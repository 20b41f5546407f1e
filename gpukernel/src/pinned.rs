//! Host memory that a device copies to and from by itself.

use std::fmt;
use std::ops::{Deref, DerefMut, RangeBounds};
use std::ptr;
use std::sync::atomic::Ordering::{Relaxed, Release};

use crate::allocation::{Allocation, Home, Owner};
use crate::work::{self, Use};
use crate::{Buffer, Device, Element, Result, Slice, SliceMut, graph};

/// An array in page-locked host memory, made by [`Device::pinned`].
///
/// [`Stream::copy`](crate::Stream::copy) to or from it does not block, and can be part of a graph.
/// Kernels can take it too. Looking at it, or dropping it, waits for all such work.
pub struct Pinned<T>(pub(crate) Buffer<T>);

impl Device {
    /// Makes `len` zeros in pinned memory.
    pub fn pinned<T: Element>(&self, len: usize) -> Result<Pinned<T>> {
        let pinned = Pinned(Buffer::undefined(self, len, Home::Pinned)?);
        // SAFETY: the memory is the host's, and new. Zeros are valid elements.
        unsafe { pinned.elements().cast::<T>().write_bytes(0, len) };
        Ok(pinned)
    }
}

impl<T: Element> Pinned<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The elements, once the work on them has ended.
    pub fn as_slice(&self) -> Result<Loan<'_, &[T]>> {
        self.lend()?;
        // SAFETY: they are valid, and neither a borrow nor a graph can now write them.
        Ok(Loan(unsafe { &*self.elements() }, &self.0.allocation))
    }

    /// The elements to change, once the work on them has ended.
    pub fn as_mut_slice(&mut self) -> Result<Loan<'_, &mut [T]>> {
        self.lend()?;
        // SAFETY: they are valid, and neither a borrow nor a graph can now reach them.
        Ok(Loan(unsafe { &mut *self.elements() }, &self.0.allocation))
    }

    /// A range of the elements, for the device to read.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Slice<'_, T> {
        self.0.slice(range)
    }

    /// A range of the elements, for the device to write.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> SliceMut<'_, T> {
        self.0.slice_mut(range)
    }

    fn elements(&self) -> *mut [T] {
        let start = ptr::with_exposed_provenance_mut(self.0.address() as usize);
        ptr::slice_from_raw_parts_mut(start, self.len())
    }

    fn lend(&self) -> Result<()> {
        graph::refuse_waiting("a look at pinned memory")?;
        let allocation = &self.0.allocation;
        let used = Use { owner: Owner::Ours(allocation), writes: true, is_unborrowed: false };
        work::gated(&[used], || {
            allocation.wait().map(|()| _ = allocation.loans.fetch_add(1, Relaxed))
        })
    }
}

impl<T: Element> fmt::Debug for Pinned<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pinned({:?} for {})", self.0.region(), self.0.device())
    }
}

/// The elements of [`Pinned`] memory, as a slice. While it lives, a graph that uses them refuses to
/// be launched.
pub struct Loan<'a, S>(S, &'a Allocation);

impl<S: Deref> Deref for Loan<'_, S> {
    type Target = S::Target;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl<S: DerefMut> DerefMut for Loan<'_, S> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<S> Drop for Loan<'_, S> {
    fn drop(&mut self) {
        self.1.loans.fetch_sub(1, Release);
    }
}

impl<S: fmt::Debug> fmt::Debug for Loan<'_, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
