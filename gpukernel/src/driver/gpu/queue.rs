//! A GPU's streams, events and graphs.

use std::any::Any;
use std::time::Duration;

use super::Gpu;
use super::api::header::*;
use super::api::{Api, Vendor};
use crate::Result;
use crate::driver::{Combined, Mark, Pattern, Queue, Route, Transfer, downcast};

pub(super) struct GpuQueue {
    gpu: Gpu,
    pub(super) stream: Handle,
    /// What keeps the stream alive, unless that is this queue.
    pub(super) keeper: Option<Box<dyn Any + Send + Sync>>,
}

impl GpuQueue {
    pub(super) fn create(gpu: &Gpu) -> Result<Self> {
        let (api, mut stream) = (gpu.bound()?, Handle::default());
        // SAFETY: it writes one handle.
        unsafe { api.create_stream(&mut stream, api.value(NON_BLOCKING)) }?;
        Ok(Self { gpu: gpu.clone(), stream, keeper: None })
    }

    pub(super) fn borrowed(gpu: &Gpu, stream: Handle, keeper: impl Any + Send + Sync) -> Self {
        Self { gpu: gpu.clone(), stream, keeper: Some(Box::new(keeper)) }
    }

    /// The graph of what `enqueue` puts on this queue, which nothing else knows of.
    pub(super) fn capture(self, enqueue: &dyn Fn(&dyn Queue) -> Result<()>) -> Result<GpuGraph> {
        let (api, [mut graph, mut instance]) = (self.gpu.bound()?, [Handle::default(); 2]);
        // SAFETY: the stream is alive, and each call writes at most one handle. An instance does
        // not need its graph.
        unsafe {
            // A stricter mode would fail what other threads do meanwhile.
            api.begin_capture(self.stream, api.value(RELAXED_CAPTURE))?;
            let captured = enqueue(&self).and(api.end_capture(self.stream, &mut graph));
            let made = captured.and_then(|()| api.instantiate(&mut instance, graph, 0));
            if graph != Handle::default() {
                _ = api.destroy_graph(graph);
            }
            made.map(|()| GpuGraph { gpu: self.gpu.clone(), instance })
        }
    }
}

impl Queue for GpuQueue {
    unsafe fn transfer(&self, transfer: Transfer) -> Result<()> {
        let (api, on) = (self.gpu.bound()?, self.stream);
        // SAFETY: the caller vouches for the memory.
        unsafe {
            match transfer {
                Transfer::Copy { to, from, bytes, route } => match (route, api.vendor) {
                    (Route::In, _) => api.copy_in(to, from, bytes, on),
                    (Route::Out, _) => api.copy_out(to, from, bytes, on),
                    (Route::Within, _) => api.copy_within(to, from, bytes, on),
                    (Route::Other, Vendor::Cuda) => api.copy(to, from, bytes, on),
                    (Route::Other, Vendor::Hip) => {
                        api.copy_by_kind(to, from, bytes, api.value(ANY_DIRECTION), on)
                    }
                },
                Transfer::Fill { at, pattern, count } => match pattern {
                    Pattern::U8(value) => api.fill_8(at, value, count, on),
                    Pattern::U16(value) => api.fill_16(at, value, count, on),
                    Pattern::U32(value) => api.fill_32(at, value, count, on),
                },
            }
        }
    }

    fn mark(&self, is_timed: bool) -> Result<Box<dyn Mark>> {
        let (api, mut event) = (self.gpu.bound()?, Handle::default());
        // SAFETY: it writes one handle.
        unsafe { api.create_event(&mut event, if is_timed { 0 } else { api.value(UNTIMED) }) }?;
        let mark = GpuMark { gpu: self.gpu.clone(), event };
        // SAFETY: both are alive, and of one device.
        unsafe { api.record(event, self.stream) }?;
        Ok(Box::new(mark))
    }

    fn wait_for(&self, mark: &dyn Mark) -> Result<()> {
        // SAFETY: both are alive, and a driver keeps what it needs of an event that is destroyed.
        unsafe { self.gpu.bound()?.wait(self.stream, downcast::<GpuMark>(mark).event, 0) }
    }

    fn is_idle(&self) -> Result<bool> {
        // SAFETY: the stream is alive.
        is_ready(&self.gpu, |api| unsafe { api.query_stream(self.stream) })
    }

    fn handle(&self) -> usize {
        self.stream.0
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { self.gpu.bound()?.synchronize_stream(self.stream) }
    }
}

impl Drop for GpuQueue {
    fn drop(&mut self) {
        if self.keeper.is_none() {
            // SAFETY: this is the stream's only owner.
            self.gpu.release(|api| unsafe { api.destroy_stream(self.stream) });
        }
    }
}

fn is_ready(gpu: &Gpu, query: impl FnOnce(&Api) -> Result<()>) -> Result<bool> {
    match query(gpu.bound()?) {
        Err(error) if error.driver_code() == Some(gpu.api.value(NOT_READY)) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

struct GpuMark {
    gpu: Gpu,
    event: Handle,
}

impl Mark for GpuMark {
    fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is alive.
        is_ready(&self.gpu, |api| unsafe { api.query_event(self.event) })
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        unsafe { self.gpu.bound()?.synchronize_event(self.event) }
    }

    fn since(&self, start: &dyn Mark) -> Result<Option<Duration>> {
        let (start, mut millis) = (downcast::<Self>(start).event, 0.0);
        // SAFETY: both events are alive, and it writes one number.
        unsafe { self.gpu.bound()?.elapsed(&mut millis, start, self.event) }?;
        Ok(Duration::try_from_secs_f64(f64::from(millis) / 1000.0).ok())
    }
}

impl Drop for GpuMark {
    fn drop(&mut self) {
        // SAFETY: this is the event's only owner.
        self.gpu.release(|api| unsafe { api.destroy_event(self.event) });
    }
}

pub(super) struct GpuGraph {
    gpu: Gpu,
    instance: Handle,
}

impl Combined for GpuGraph {
    unsafe fn launch(&self, queue: &dyn Queue) -> Result<()> {
        // SAFETY: both are alive, and the caller vouches for the work.
        unsafe { self.gpu.bound()?.launch_graph(self.instance, downcast::<GpuQueue>(queue).stream) }
    }
}

impl Drop for GpuGraph {
    fn drop(&mut self) {
        // SAFETY: this is its only owner, and has waited for its launches.
        self.gpu.release(|api| unsafe { api.destroy_instance(self.instance) });
    }
}
