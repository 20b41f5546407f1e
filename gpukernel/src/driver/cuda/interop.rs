//! Lets a program that already uses cudarc bring its own context, streams and slices.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut};

use super::{CudaQueue, failed, open_with, space};
use crate::allocation::Owner;
use crate::driver::{Queue, Space};
use crate::slice::Region;
use crate::{Device, DeviceKind, Element, Result, Slice, SliceMut, Stream};

impl Device {
    /// The device of `stream`'s context, with `stream` as its default one.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        open_with(stream.clone()).map(Self::new)
    }
}

impl Stream {
    /// A further stream of cudarc's, for a device with the same context.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Self {
        Self::new(Box::new(CudaQueue(stream.clone())), space(stream.context()))
    }

    /// The stream as cudarc has it, with its context; `None` on another kind of device.
    pub fn as_cudarc(&self) -> Option<&Arc<CudaStream>> {
        let state = self.state();
        (state.space.kind == DeviceKind::Cuda).then(|| &state.queue.downcast::<CudaQueue>().0)
    }
}

impl<'a, T: Element> Slice<'a, T> {
    /// Borrows one of cudarc's slices, to give it a shape or take a range. Launches keep cudarc's
    /// events up to date, and always count as reads of it.
    pub fn from_cudarc<S: DevicePtr<T> + Sync>(slice: &'a S) -> Self {
        let touch: Touch = |slice, stream, _| {
            // SAFETY: the pointer was made from a reference that is still borrowed.
            drop(unsafe { slice.cast::<S>().as_ref() }.device_ptr(stream));
        };
        let (address, len, space) = locate(slice);
        let slice =
            ForeignSlice { slice: NonNull::from(slice).cast(), touch, space, borrow: PhantomData };
        Self::new(Region::new::<T>(Owner::Cudarc(slice), address, len))
    }
}

impl<'a, T: Element> SliceMut<'a, T> {
    /// Borrows one of cudarc's slices for kernels to write. Launches keep cudarc's events up to
    /// date.
    pub fn from_cudarc_mut<S>(slice: &'a mut S) -> Self
    where
        S: DevicePtr<T> + DevicePtrMut<T> + Send + Sync,
    {
        let touch: Touch = |slice, stream, writes| {
            // Parts of the slice may be on several threads, so they take turns.
            static TURN: std::sync::Mutex<()> = std::sync::Mutex::new(());
            let _turn = TURN.lock();
            // SAFETY: the pointer was made from an exclusive reference that is still borrowed,
            // and the lock keeps this the only reference made from it.
            let slice = unsafe { slice.cast::<S>().as_mut() };
            drop(if writes { slice.device_ptr_mut(stream) } else { slice.device_ptr(stream) });
        };
        let (address, len, space) = locate(slice);
        let slice =
            ForeignSlice { slice: NonNull::from(slice).cast(), touch, space, borrow: PhantomData };
        Self::new(Region::new::<T>(Owner::Cudarc(slice), address, len))
    }
}

fn locate<T>(slice: &impl DevicePtr<T>) -> (u64, usize, Space) {
    let (address, record_use) = slice.device_ptr(slice.stream());
    // Nothing has used the slice yet, and recording that would replace the event of a real use.
    std::mem::forget(record_use);
    (address, slice.len(), space(slice.stream().context()))
}

type Touch = unsafe fn(NonNull<()>, &CudaStream, bool);

/// One of cudarc's slices, without its type.
#[derive(Clone, Copy)]
pub(crate) struct ForeignSlice<'a> {
    slice: NonNull<()>,
    touch: Touch,
    pub(crate) space: Space,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: the constructors ask as much of the slice's type.
unsafe impl Send for ForeignSlice<'_> {}
// SAFETY: as above.
unsafe impl Sync for ForeignSlice<'_> {}

impl ForeignSlice<'_> {
    /// Makes `queue` wait for the slice's events, and then records them on it. A launch does this
    /// before, for the first effect, and after, for the second.
    pub(crate) fn touch(&self, queue: &dyn Queue, writes: bool) -> Result<()> {
        let stream = &queue.downcast::<CudaQueue>().0;
        // SAFETY: `touch` was made for the type of this slice.
        unsafe { (self.touch)(self.slice, stream, writes) };
        stream.context().check_err().map_err(failed("cuStreamWaitEvent"))
    }
}
