//! The streams and events of host code. A stream is the driver's own handle; an event is ours.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::status::{self, INVALID_HANDLE, NOT_READY};
use super::{Out, devices, put};
use crate::driver::{Mark, Queue, Space};
use crate::{Device, Error, Result, graph};

/// `cudaStreamLegacy`, which is another name for the null stream.
const LEGACY: usize = 1;

/// `cudaStreamPerThread`.
const PER_THREAD: usize = 2;

#[derive(Clone)]
struct Event {
    is_timed: bool,
    recorded: Option<(Arc<dyn Mark>, Space)>,
}

/// # Safety
///
/// `handle` is a stream of `device`, for as long as the queue lives.
pub(super) unsafe fn queue(device: &Device, handle: usize) -> Box<dyn Queue> {
    // SAFETY: the caller's promise.
    unsafe { device.driver().queue_at(if handle == LEGACY { 0 } else { handle }) }
}

fn not_ready() -> Error {
    status::error(NOT_READY, "the work has not ended")
}

pub(super) fn create(out: Out<usize>, is_blocking: bool) -> Result<()> {
    put(out, devices::current()?.driver().create_stream(is_blocking)?)
}

/// # Safety
///
/// `stream` is one that nothing uses later.
pub(super) unsafe fn destroy(stream: usize) -> Result<()> {
    if stream <= PER_THREAD {
        return Err(status::error(INVALID_HANDLE, "a default stream cannot be destroyed"));
    }
    // SAFETY: the caller's promise.
    unsafe { devices::current()?.driver().destroy_stream(stream) }
}

/// # Safety
///
/// `stream` is alive.
pub(super) unsafe fn finish(stream: usize, waits: bool) -> Result<()> {
    graph::refuse_waiting("a wait for a stream")?;
    // SAFETY: the caller's promise.
    let queue = unsafe { queue(&devices::current()?, stream) };
    match waits {
        true => queue.synchronize()?,
        false => queue.is_idle()?.then_some(()).ok_or_else(not_ready)?,
    }
    status::unheard_fault()
}

fn events() -> MutexGuard<'static, BTreeMap<usize, Event>> {
    static ALL: Mutex<BTreeMap<usize, Event>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

fn unknown() -> Error {
    status::error(INVALID_HANDLE, "host code has not made that event, or has destroyed it")
}

fn event(handle: usize) -> Result<Event> {
    graph::refuse_waiting("an event")?;
    events().get(&handle).cloned().ok_or_else(unknown)
}

pub(super) fn create_event(out: Out<usize>, is_timed: bool) -> Result<()> {
    static NEXT: AtomicUsize = AtomicUsize::new(1);
    let handle = NEXT.fetch_add(1, Relaxed);
    put(out, handle).map(|()| _ = events().insert(handle, Event { is_timed, recorded: None }))
}

pub(super) fn destroy_event(handle: usize) -> Result<()> {
    devices::staying(|_| events().remove(&handle).map(drop).ok_or_else(unknown))
}

/// # Safety
///
/// `stream` is the current device's.
pub(super) unsafe fn record(handle: usize, stream: usize) -> Result<()> {
    devices::staying(|device| {
        let is_timed = event(handle)?.is_timed;
        // SAFETY: the caller's promise.
        let mark = unsafe { queue(device, stream) }.mark(is_timed)?;
        events().insert(handle, Event { is_timed, recorded: Some((mark.into(), device.space())) });
        Ok(())
    })
}

/// An event that has never been recorded has happened.
pub(super) fn finish_event(handle: usize, waits: bool) -> Result<()> {
    devices::staying(|_| match event(handle)?.recorded {
        Some((mark, _)) if waits => mark.synchronize(),
        Some((mark, _)) if !mark.is_reached()? => Err(not_ready()),
        _ => Ok(()),
    })?;
    status::unheard_fault()
}

/// # Safety
///
/// `stream` is the current device's.
pub(super) unsafe fn wait(stream: usize, handle: usize) -> Result<()> {
    devices::staying(|device| match event(handle)?.recorded {
        // SAFETY: the caller's promise.
        Some((mark, space)) if space.kind == device.kind() => unsafe {
            queue(device, stream).wait_for(&*mark)
        },
        Some((mark, _)) => mark.synchronize(),
        None => Ok(()),
    })
}

pub(super) fn elapsed(out: Out<f32>, start: usize, end: usize) -> Result<()> {
    let [start, end] = [event(start)?, event(end)?].map(|it| it.recorded.filter(|_| it.is_timed));
    let both = start.zip(end).filter(|(start, end)| start.1 == end.1);
    let why = "the events must be timed ones, recorded on one device";
    let ((start, _), (end, _)) = both.ok_or_else(|| status::error(INVALID_HANDLE, why))?;
    let seconds = devices::staying(|_| match start.is_reached()? && end.is_reached()? {
        true => Ok(match end.since(&*start)? {
            Some(time) => time.as_secs_f32(),
            None => -start.since(&*end)?.unwrap_or_default().as_secs_f32(),
        }),
        false => Err(not_ready()),
    });
    put(out, seconds? * 1000.0)
}
