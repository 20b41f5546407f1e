//! Streams: queues of work that a device does in order.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use gpukernel_model::Kernel;

use crate::driver::{Queue, Space};
use crate::transfer::Span;
use crate::{Destination, Readable, Result, graph, host};

/// A queue of launches and copies, which run in order. Name one with [`Launch::on`](crate::Launch::on).
///
/// Launches on different streams may overlap, unless one writes a buffer that the other uses: then
/// the later waits for the earlier's stream. Dropping a stream waits for its work. On the CPU a
/// launch ends before it returns, so streams change nothing there.
pub struct Stream(Arc<StreamState>);

/// A stream as the buffers that were used on it remember it.
pub(crate) struct StreamState {
    pub(crate) queue: Box<dyn Queue>,
    pub(crate) space: Space,
    last_kernel: AtomicPtr<Kernel>,
    finished: AtomicBool,
}

impl Stream {
    pub(crate) fn new(queue: Box<dyn Queue>, space: Space) -> Self {
        let (last_kernel, finished) = Default::default();
        Self(Arc::new(StreamState { queue, space, last_kernel, finished }))
    }

    /// Waits for everything on the stream.
    pub fn synchronize(&self) -> Result<()> {
        graph::refuse_waiting("a wait for a stream")?;
        host::unheard().and(self.0.synchronize())
    }

    /// Copies between buffers, slices, [`Pinned`](crate::Pinned) memory and a module's variables,
    /// which must be as long. This must be a stream of one side's device.
    ///
    /// It returns at once, unless the two sides are on different kinds of device.
    pub fn copy<T>(
        &self,
        from: impl Readable<Element = T>,
        to: impl Destination<Element = T>,
    ) -> Result<()> {
        Span::of(to)?.copy_from(Span::of(from)?, &self.0)
    }

    /// Overwrites each element with `value`.
    pub fn fill<D: Destination>(&self, memory: D, value: D::Element) -> Result<()> {
        Span::of(memory)?.fill(value, &self.0)
    }

    /// The stream as a launcher in a CUDA or HIP source takes it: a `cudaStream_t` or a `hipStream_t`.
    ///
    /// Buffers do not know of work that reaches them this way, so synchronize before they are read
    /// on another stream, or dropped.
    pub fn handle(&self) -> *mut std::ffi::c_void {
        std::ptr::with_exposed_provenance_mut(self.0.queue.handle())
    }

    #[inline]
    pub(crate) fn state(&self) -> &Arc<StreamState> {
        &self.0
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // After a failure the buffers keep the stream, and report it when they are read.
        self.0.finished.store(self.0.synchronize().is_ok(), Ordering::Release);
    }
}

impl fmt::Debug for Stream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Stream({})", self.0.space.kind)
    }
}

impl StreamState {
    pub(crate) fn synchronize(&self) -> Result<()> {
        self.blame_last_kernel(self.queue.synchronize())
    }

    /// Holds later work back until `other`, of the same kind of device, has done what it has now.
    pub(crate) fn join(&self, other: &Self) -> Result<()> {
        self.queue.wait_for(&*other.queue.mark(false)?)
    }

    /// A GPU reports a kernel's crash from whatever call comes next.
    pub(crate) fn blame_last_kernel<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            // SAFETY: it is null, or comes from a static reference.
            let last = unsafe { self.last_kernel.load(Ordering::Acquire).as_ref() };
            error.explained(|error| error.kernel = last.map(|it| it.name.clone()))
        })
    }

    #[inline]
    pub(crate) fn note_launch(&self, kernel: &'static Kernel) {
        self.last_kernel.store(std::ptr::from_ref(kernel).cast_mut(), Ordering::Release);
    }

    /// Whether the stream is dropped and all its work is done.
    pub(crate) fn is_finished(&self) -> bool {
        self.finished.load(Ordering::Acquire)
    }
}
