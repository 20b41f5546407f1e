//! Events: points in a stream's work, to wait for and to time.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use crate::driver::Mark;
use crate::stream::StreamState;
use crate::{Error, Result, Stream, graph};

/// A point in a stream's work, made by [`Stream::record`].
///
/// ```
/// let device = gpukernel::Device::cpu()?;
/// let stream = device.default_stream();
/// let start = stream.record()?;
/// let zeros = device.zeros::<f32>(1 << 20)?;
/// println!("{:?}", stream.record()?.elapsed_since(&start)?);
/// # Ok::<(), gpukernel::Error>(())
/// ```
pub struct Event {
    mark: Box<dyn Mark>,
    stream: Arc<StreamState>,
}

impl Stream {
    /// An event that happens once the work so far is done.
    pub fn record(&self) -> Result<Event> {
        graph::refuse_waiting("an event")?;
        let stream = self.state().clone();
        Ok(Event { mark: stream.queue.mark(true)?, stream })
    }

    /// Holds later work back until `event` has happened. For one of another kind of device, it is
    /// the host that waits.
    pub fn wait(&self, event: &Event) -> Result<()> {
        graph::refuse_waiting("a wait for an event")?;
        match self.state().space.kind == event.stream.space.kind {
            true => self.state().queue.wait_for(&*event.mark),
            false => event.synchronize(),
        }
    }

    /// Holds later work back until `other` has done the work that it has now.
    pub fn join(&self, other: &Self) -> Result<()> {
        // The steps of a graph are in order anyway.
        if graph::is_capturing() && self.state().space == other.state().space {
            return Ok(());
        }
        self.wait(&other.record()?)
    }
}

impl Event {
    /// Whether it has happened.
    pub fn is_complete(&self) -> Result<bool> {
        self.stream.blame_last_kernel(self.mark.is_reached())
    }

    /// Waits until it has happened.
    pub fn synchronize(&self) -> Result<()> {
        graph::refuse_waiting("a wait for an event")?;
        self.stream.blame_last_kernel(self.mark.synchronize())
    }

    /// Waits for both events, and gives the device's time from `start` to this one. That is zero
    /// if `start` came later, as for an [`Instant`](std::time::Instant).
    pub fn elapsed_since(&self, start: &Self) -> Result<Duration> {
        if self.stream.space != start.stream.space {
            let message = "the events are of two devices, which share no clock".to_owned();
            return Err(Error::driver("elapsed_since", None, message));
        }
        start.synchronize()?;
        self.synchronize()?;
        Ok(self.mark.since(&*start.mark)?.unwrap_or_default())
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Event({})", self.stream.space.kind)
    }
}
