//! Streams: queues of work that a device does in order.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use crate::Result;
use crate::driver::{Queue, Space};

/// A queue of launches, which run in order. Name one with [`Launch::on`](crate::Launch::on).
///
/// Launches on different streams may overlap, unless one writes a buffer that the other uses: then
/// the later waits for the earlier's stream. Dropping a stream waits for its work. On the CPU a
/// launch ends before it returns, so streams change nothing there.
pub struct Stream(Arc<StreamState>);

/// A stream as the buffers that were used on it remember it.
pub(crate) struct StreamState {
    pub(crate) queue: Box<dyn Queue>,
    pub(crate) space: Space,
    last_kernel: Mutex<Option<Arc<str>>>,
    finished: AtomicBool,
}

impl Stream {
    pub(crate) fn new(queue: Box<dyn Queue>, space: Space) -> Self {
        let (last_kernel, finished) = Default::default();
        Self(Arc::new(StreamState { queue, space, last_kernel, finished }))
    }

    /// Waits for everything on the stream.
    pub fn synchronize(&self) -> Result<()> {
        self.0.synchronize()
    }

    pub(crate) fn state(&self) -> &Arc<StreamState> {
        &self.0
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // After a failure the buffers keep the stream, and report it when they are read.
        self.0.finished.store(self.synchronize().is_ok(), Ordering::Release);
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

    /// A GPU reports a kernel's crash from whatever call comes next.
    pub(crate) fn blame_last_kernel(&self, outcome: Result<()>) -> Result<()> {
        outcome.map_err(|error| {
            let last = self.last_kernel.lock().unwrap_or_else(PoisonError::into_inner);
            error.explained(|error| error.kernel = last.as_deref().map(str::to_owned))
        })
    }

    pub(crate) fn note_launch(&self, kernel: &Arc<str>) {
        *self.last_kernel.lock().unwrap_or_else(PoisonError::into_inner) = Some(kernel.clone());
    }

    /// Whether the stream is dropped and all its work is done.
    pub(crate) fn is_finished(&self) -> bool {
        self.finished.load(Ordering::Acquire)
    }
}
