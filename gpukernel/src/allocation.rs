//! Device memory, and the record of which streams use it.

use std::alloc::Layout;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::driver::Space;
use crate::stream::StreamState;
use crate::{Device, Error, Result};

/// The alignment that CUDA and HIP give every allocation.
const ALIGNMENT: usize = 256;

/// The memory behind a [`Buffer`](crate::Buffer).
pub(crate) struct Allocation {
    pub(crate) device: Device,
    pub(crate) address: u64,
    layout: Layout,
    users: Mutex<Users>,
}

/// The streams with work on an allocation. They stand in for events, which makes a launch on the
/// same stream as the last one free.
#[derive(Default)]
struct Users {
    writer: Option<Arc<StreamState>>,
    /// Each of these has already waited for the writer.
    readers: Vec<Arc<StreamState>>,
}

impl Allocation {
    /// Allocates `len` elements, and leaves them undefined.
    pub(crate) fn new<T>(device: &Device, len: usize) -> Result<Self> {
        // Drivers refuse 0 bytes, and a kernel may assume that an empty buffer is not null.
        let bytes = size_of::<T>().checked_mul(len).map(|bytes| bytes.max(1));
        let layout = bytes.and_then(|bytes| Layout::from_size_align(bytes, ALIGNMENT).ok());
        let layout = layout.ok_or_else(|| Error::Memory {
            reason: format!("{len} elements of {} bytes fit no address space", size_of::<T>()),
        })?;
        let address = device.driver().allocate(layout)?;
        Ok(Self { device: device.clone(), address, layout, users: Mutex::default() })
    }

    /// Makes later work on `stream` wait for the work on other streams that it conflicts with.
    fn order(&self, stream: &Arc<StreamState>, writes: bool) -> Result<()> {
        let Users { writer, readers } = &mut *self.users();
        let is_this = |other: &Arc<StreamState>| Arc::ptr_eq(other, stream);
        readers.retain(|reader| !reader.is_finished());
        if !writes && writer.iter().chain(&*readers).any(is_this) {
            return Ok(());
        }
        let conflicting = writer.iter().chain(readers.iter().filter(|_| writes));
        for other in conflicting.filter(|other| !is_this(other) && !other.is_finished()) {
            stream.queue.wait_for(&*other.queue)?;
        }
        if writes {
            readers.clear();
            *writer = Some(stream.clone());
        } else {
            readers.push(stream.clone());
        }
        Ok(())
    }

    /// Blocks until every launch that uses the memory has ended.
    pub(crate) fn wait(&self) -> Result<()> {
        let users = &mut *self.users();
        let all = users.writer.iter().chain(&users.readers);
        all.filter(|user| !user.is_finished()).try_for_each(|user| user.synchronize())?;
        *users = Users::default();
        Ok(())
    }

    fn users(&self) -> MutexGuard<'_, Users> {
        self.users.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // A stream that fails has lost its context, and runs nothing more.
        _ = self.wait();
        // SAFETY: `new` got this from the same driver, and no launch uses it any more.
        unsafe { self.device.driver().free(self.address, self.layout) };
    }
}

/// Whoever keeps memory alive, and orders the work on it.
#[derive(Clone, Copy)]
pub(crate) enum Owner<'a> {
    Buffer(&'a Allocation),
    #[cfg(feature = "cuda")]
    Cudarc(crate::driver::cuda::ForeignSlice<'a>),
    /// The caller, who gave only an address.
    Unknown,
}

impl Owner<'_> {
    pub(crate) fn space(&self) -> Option<Space> {
        match self {
            Self::Buffer(allocation) => Some(allocation.device.space()),
            #[cfg(feature = "cuda")]
            Self::Cudarc(slice) => Some(slice.space),
            Self::Unknown => None,
        }
    }

    /// Makes `stream` wait for the memory's earlier users, and counts it among them.
    ///
    /// Call this before work is put on the stream, for the first effect, and again afterwards, for
    /// the second: in between, another thread may have used another part of the memory.
    pub(crate) fn order(&self, stream: &Arc<StreamState>, writes: bool) -> Result<()> {
        match self {
            Self::Buffer(allocation) => allocation.order(stream, writes),
            #[cfg(feature = "cuda")]
            Self::Cudarc(slice) => slice.order(&*stream.queue, writes),
            Self::Unknown => Ok(()),
        }
    }
}
