//! Memory that a device reaches, and the record of which streams use it.

use std::alloc::Layout;
use std::ptr;
use std::sync::atomic::Ordering::{Acquire, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicUsize, fence};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use crate::driver::{Code, Heap, Space};
use crate::stream::StreamState;
use crate::{Device, Error, Result};

/// The alignment that CUDA and HIP give every allocation.
pub(crate) const ALIGNMENT: usize = 256;

/// The memory behind a buffer, or all the variables of a loaded module.
pub(crate) struct Allocation {
    pub(crate) device: Device,
    pub(crate) address: u64,
    pub(crate) home: Home,
    users: Mutex<Users>,
    /// The stream that has nothing to wait for, to read and to write. It is among the users.
    settled: [AtomicPtr<StreamState>; 2],
    /// Keeps apart the calls that no borrow does; see [`needs_gate`](Self::needs_gate).
    pub(crate) gate: RwLock<()>,
    /// How many slices of it the host holds.
    pub(crate) loans: AtomicUsize,
}

/// Where an allocation comes from.
pub(crate) enum Home {
    Device,
    /// It is made and freed in the order of this stream.
    Ordered(Arc<StreamState>),
    Pinned,
    /// It lies in this code, which stays loaded as long.
    Module {
        _code: Arc<dyn Code>,
    },
}

impl Home {
    fn heap(&self) -> Option<Heap<'_>> {
        match self {
            Self::Device => Some(Heap::Device),
            Self::Ordered(stream) => Some(Heap::Ordered(&*stream.queue)),
            Self::Pinned => Some(Heap::Pinned),
            Self::Module { .. } => None,
        }
    }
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
    pub(crate) fn new<T>(device: &Device, len: usize, home: Home) -> Result<Arc<Self>> {
        // Drivers refuse 0 bytes, and a kernel may assume that an empty buffer is not null.
        let bytes = size_of::<T>().checked_mul(len).map(|bytes| bytes.max(1));
        let layout = bytes
            .and_then(|bytes| Layout::from_size_align(bytes, ALIGNMENT.max(align_of::<T>())).ok());
        let layout = layout.ok_or_else(|| Error::Memory {
            reason: format!("{len} elements of {} bytes fit no address space", size_of::<T>()),
        })?;
        let address = home.heap().map(|heap| device.driver().allocate(layout, heap)).transpose()?;
        let writer = if let Home::Ordered(stream) = &home { Some(stream.clone()) } else { None };
        Ok(Arc::new(Self {
            device: device.clone(),
            address: address.unwrap_or_default(),
            home,
            users: Users { writer, readers: Vec::with_capacity(1) }.into(),
            settled: Default::default(),
            gate: RwLock::default(),
            loans: AtomicUsize::new(0),
        }))
    }

    /// Whether something reaches it that Rust does not see: a graph, or any clone of its module.
    #[inline]
    pub(crate) fn needs_gate(self: &Arc<Self>) -> bool {
        let is_kept = Arc::strong_count(self) > 1;
        // What a graph did comes before whatever follows its drop.
        fence(Acquire);
        is_kept || matches!(self.home, Home::Module { .. })
    }

    /// Makes later work on `stream` wait for the work on other streams that it conflicts with.
    #[inline]
    pub(crate) fn order(&self, stream: &Arc<StreamState>, writes: bool) -> Result<()> {
        match ptr::eq(self.settled[usize::from(writes)].load(SeqCst), &**stream) {
            true => Ok(()),
            false => self.settle(stream, writes),
        }
    }

    fn settle(&self, stream: &Arc<StreamState>, writes: bool) -> Result<()> {
        let Users { writer, readers } = &mut *self.users();
        let is_this = |other: &Arc<StreamState>| Arc::ptr_eq(other, stream);
        readers.retain(|reader| !reader.is_finished());
        if writes || !writer.iter().chain(&*readers).any(is_this) {
            let conflicting = writer.iter().chain(readers.iter().filter(|_| writes));
            for other in conflicting.filter(|other| !is_this(other) && !other.is_finished()) {
                stream.join(other)?;
            }
            if writes {
                readers.clear();
                *writer = Some(stream.clone());
            } else {
                readers.push(stream.clone());
            }
        }
        let this = Arc::as_ptr(stream).cast_mut();
        self.settled[..=usize::from(writes)].iter().for_each(|it| it.store(this, SeqCst));
        Ok(())
    }

    /// Blocks until all work that uses the memory has ended.
    pub(crate) fn wait(&self) -> Result<()> {
        let Users { writer, readers } = &mut *self.users();
        let all = writer.iter().chain(&*readers);
        all.filter(|user| !user.is_finished()).try_for_each(|user| user.synchronize())?;
        *writer = None;
        readers.clear();
        Ok(())
    }

    /// The users, to change. No stream stays settled, and that before any is waited for: work that
    /// another thread then puts on one either comes before the wait, or is noted again.
    fn users(&self) -> MutexGuard<'_, Users> {
        let users = self.users.lock().unwrap_or_else(PoisonError::into_inner);
        self.settled.iter().for_each(|it| it.store(ptr::null_mut(), SeqCst));
        users
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let is_ordered = match &self.home {
            Home::Ordered(stream) => self.order(stream, true).is_ok(),
            _ => false,
        };
        if !is_ordered {
            // A stream that fails has lost its context, and runs nothing more.
            _ = self.wait();
        }
        let Some(heap) = self.home.heap() else { return };
        // SAFETY: `new` got this from the same heap, and all other streams are done with it.
        unsafe { self.device.driver().free(self.address, heap) };
    }
}

/// Whoever keeps memory alive, and orders the work on it.
#[derive(Clone, Copy)]
pub(crate) enum Owner<'a> {
    Ours(&'a Arc<Allocation>),
    #[cfg(feature = "cuda")]
    Cudarc(crate::driver::gpu::cuda::ForeignSlice<'a>),
    /// The caller, who gave only an address.
    Unknown,
}

impl<'a> Owner<'a> {
    #[inline]
    pub(crate) fn space(&self) -> Option<Space> {
        match self {
            Self::Ours(allocation) => Some(allocation.device.space()),
            #[cfg(feature = "cuda")]
            Self::Cudarc(slice) => Some(slice.space),
            Self::Unknown => None,
        }
    }

    #[inline]
    pub(crate) fn allocation(&self) -> Option<&'a Arc<Allocation>> {
        if let Self::Ours(allocation) = self { Some(allocation) } else { None }
    }

    /// Makes `stream` wait for the memory's earlier users, and counts it among them.
    #[inline]
    pub(crate) fn order(&self, stream: &Arc<StreamState>, writes: bool) -> Result<()> {
        match self {
            Self::Ours(allocation) => allocation.order(stream, writes),
            #[cfg(feature = "cuda")]
            Self::Cudarc(slice) => slice.order(&*stream.queue, writes),
            Self::Unknown => Ok(()),
        }
    }
}
