//! Lets a program that already uses cudarc bring its own context, streams and slices.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, DriverError};

use super::{GpuQueue, failed, open_with, queue_of, space};
use crate::allocation::Owner;
use crate::driver::{Queue, Space, downcast};
use crate::slice::Region;
use crate::{Device, DeviceKind, Element, Error, Result, Slice, SliceMut, Stream};

/// A buffer waits for its streams from whichever thread drops it, so they must be the same on all.
fn shareable(stream: &Arc<CudaStream>) -> Result<Arc<CudaStream>> {
    const CU_STREAM_PER_THREAD: usize = 2;
    if stream.cu_stream().addr() == CU_STREAM_PER_THREAD {
        let message = "the per-thread stream is another one on each thread; use `new_stream`";
        return Err(Error::driver("from_cudarc", None, message.to_owned()));
    }
    Ok(stream.clone())
}

fn stream_of(queue: &dyn Queue) -> &Arc<CudaStream> {
    let keeper = downcast::<GpuQueue>(queue).keeper.as_deref();
    downcast(keeper.expect("each stream that a program sees is cudarc's"))
}

impl Device {
    /// The device of `stream`'s context, with `stream` as its default one. It cannot be
    /// `per_thread_stream`.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        open_with(shareable(stream)?).map(Self::new)
    }
}

impl Stream {
    /// A further stream of cudarc's, for a device with the same context.
    /// It cannot be `per_thread_stream`.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        Ok(Self::new(Box::new(queue_of(shareable(stream)?)?), space(stream.context())))
    }

    /// The stream as cudarc has it, with its context; `None` on another kind of device.
    pub fn as_cudarc(&self) -> Option<&Arc<CudaStream>> {
        let state = self.state();
        (state.space.kind == DeviceKind::Cuda).then(|| stream_of(&*state.queue))
    }
}

impl<'a, T: Element> Slice<'a, T> {
    /// Borrows one of cudarc's slices, to give it a shape or take a range. Launches keep cudarc's
    /// events up to date, and always count as reads of it.
    pub fn from_cudarc<S: DevicePtr<T> + Sync>(slice: &'a S) -> Self {
        let order: Order = |slice, stream, _| {
            // SAFETY: the pointer was made from a reference that is still borrowed.
            let slice = unsafe { slice.cast::<S>().as_ref() };
            through(slice.stream(), stream, |stream| drop(slice.device_ptr(stream)))
        };
        // SAFETY: the pointer comes from the reference, and `order` is for its type.
        Self::new(unsafe { region(NonNull::from(slice), order) })
    }
}

impl<'a, T: Element> SliceMut<'a, T> {
    /// Borrows one of cudarc's slices for kernels to write. Launches keep cudarc's events up to
    /// date.
    pub fn from_cudarc_mut<S>(slice: &'a mut S) -> Self
    where
        S: DevicePtr<T> + DevicePtrMut<T> + Send + Sync,
    {
        let order: Order = |slice, stream, writes| {
            // Parts of the slice may be on several threads, so they take turns.
            static TURN: Mutex<()> = Mutex::new(());
            let _turn = TURN.lock();
            // SAFETY: the pointer was made from an exclusive reference that is still borrowed,
            // and the lock keeps this the only reference made from it.
            let slice = unsafe { slice.cast::<S>().as_mut() };
            through(&slice.stream().clone(), stream, |stream| {
                drop(if writes { slice.device_ptr_mut(stream) } else { slice.device_ptr(stream) });
            })
        };
        // SAFETY: the pointer comes from the reference, and `order` is for its type.
        Self::new(unsafe { region(NonNull::from(slice), order) })
    }
}

/// # Safety
///
/// `slice` is borrowed for `'a`, and `order` takes a pointer to an `S`.
unsafe fn region<'a, T: Element, S: DevicePtr<T>>(slice: NonNull<S>, order: Order) -> Region<'a> {
    // SAFETY: it is borrowed.
    let borrowed = unsafe { slice.as_ref() };
    let (address, record_use) = borrowed.device_ptr(borrowed.stream());
    // Nothing has used the slice yet, and recording that would replace the event of a real use.
    std::mem::forget(record_use);
    let space = space(borrowed.stream().context());
    let owner = ForeignSlice { slice: slice.cast(), order, space, borrow: PhantomData };
    Region::new::<T>(Owner::Cudarc(owner), address, borrowed.len())
}

/// Has `exchange` wait for a slice's events and record them again, on behalf of `stream`.
///
/// cudarc keeps events only for a `CudaContext` that has several streams, and two of those do not
/// count each other's even if they wrap one context. Then the slice's own stream, `home`, relays.
fn through(
    home: &CudaStream,
    stream: &CudaStream,
    exchange: impl FnOnce(&CudaStream),
) -> Result<(), DriverError> {
    if Arc::ptr_eq(home.context(), stream.context()) {
        exchange(stream);
        return stream.context().check_err();
    }
    home.join(stream)?;
    exchange(home);
    stream.join(home)
}

type Order = unsafe fn(NonNull<()>, &CudaStream, bool) -> Result<(), DriverError>;

/// One of cudarc's slices, without its type.
#[derive(Clone, Copy)]
pub(crate) struct ForeignSlice<'a> {
    slice: NonNull<()>,
    order: Order,
    pub(crate) space: Space,
    borrow: PhantomData<&'a ()>,
}

// SAFETY: the constructors ask as much of the slice's type.
unsafe impl Send for ForeignSlice<'_> {}
// SAFETY: as above.
unsafe impl Sync for ForeignSlice<'_> {}

impl ForeignSlice<'_> {
    /// As [`Owner::order`].
    pub(crate) fn order(&self, queue: &dyn Queue, writes: bool) -> Result<()> {
        let stream = stream_of(queue);
        // SAFETY: `order` was made for the type of this slice.
        unsafe { (self.order)(self.slice, stream, writes) }.map_err(failed("cuStreamWaitEvent"))
    }
}
