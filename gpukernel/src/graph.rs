//! Graphs: work that is noted once, and done many times.
//!
//! The steps are noted here, and handed to the driver's own capture only at the end. So a graph knows
//! all the memory that it needs, and behaves alike on every device.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, Mutex, PoisonError};

use smallvec::SmallVec;

use crate::allocation::{Allocation, Owner};
use crate::driver::{Combined, Queue, Space, Transfer};
use crate::loaded::Prepared;
use crate::stream::StreamState;
use crate::work::{self, Use};
use crate::{Device, Error, Result, Stream};

/// Launches, copies and fills that are started together, made by [`Device::capture`].
///
/// It keeps its buffers and modules alive, also after they are dropped. Each launch of it is in
/// order with all other work on those buffers.
pub struct Graph {
    device: Device,
    /// The driver's own graph, where it has those.
    combined: Option<Box<dyn Combined>>,
    steps: Vec<Step>,
    /// The memory that they use, each with whether they write it.
    kept: Vec<(Arc<Allocation>, bool)>,
    /// The stream of the last launch.
    last: Mutex<Option<Arc<StreamState>>>,
}

#[derive(Clone)]
pub(crate) enum Step {
    Transfer(Transfer),
    Launch(Prepared),
}

struct Capture {
    space: Space,
    steps: Vec<Step>,
    /// By address, each with whether it is written.
    kept: BTreeMap<usize, (Arc<Allocation>, bool)>,
}

thread_local! {
    static IS_CAPTURING: Cell<bool> = const { Cell::new(false) };
    static CAPTURE: RefCell<Option<Capture>> = const { RefCell::new(None) };
}

#[inline]
pub(crate) fn is_capturing() -> bool {
    IS_CAPTURING.get()
}

/// Runs `body` with the thread capturing or not, and then as it was, even after a panic.
fn with_capturing<T>(is_on: bool, body: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            IS_CAPTURING.set(self.0);
        }
    }
    let _restore = Restore(IS_CAPTURING.replace(is_on));
    body()
}

/// Has the work of `body` done at once.
pub(crate) fn outside<T>(body: impl FnOnce() -> T) -> T {
    with_capturing(false, body)
}

fn refuse(reason: impl Into<String>) -> Error {
    Error::Graph { reason: reason.into() }
}

/// The error for `what` the host would wait for, if the work before it is only being noted.
pub(crate) fn refuse_waiting(what: &str) -> Result<()> {
    match is_capturing() {
        true => Err(refuse(format!(
            "cannot capture {what}: a graph runs without the host; copy to or from `Pinned` memory, \
             or move this out of the capture"
        ))),
        false => Ok(()),
    }
}

/// Notes a step of the graph that this thread is capturing.
pub(crate) fn add(stream: &StreamState, uses: &[Use], step: Step) -> Result<()> {
    CAPTURE.with_borrow_mut(|capture| {
        let capture = capture.as_mut().expect("the thread is capturing");
        let mut spaces = uses.iter().filter_map(|it| it.owner.space()).chain([stream.space]);
        if spaces.any(|it| it != capture.space) {
            return Err(refuse("cannot capture work of another device"));
        }
        if uses.iter().any(|it| it.owner.space().is_some() && it.owner.allocation().is_none()) {
            return Err(refuse(
                "cannot capture one of cudarc's slices, since a graph cannot keep it alive; \
                 `RawSlice::from_address` leaves that to you",
            ));
        }
        for (allocation, writes) in
            uses.iter().filter_map(|it| it.owner.allocation().zip(Some(it.writes)))
        {
            let key = Arc::as_ptr(allocation).addr();
            capture.kept.entry(key).or_insert_with(|| (allocation.clone(), false)).1 |= writes;
        }
        capture.steps.push(step);
        Ok(())
    })
}

/// Has the graph that this thread is capturing keep memory that only host code knows.
pub(crate) fn keep(allocation: Arc<Allocation>) {
    let key = Arc::as_ptr(&allocation).addr();
    CAPTURE.with_borrow_mut(|it| it.as_mut().map(|it| it.kept.insert(key, (allocation, true))));
}

/// Whether that graph keeps the memory that starts at `address`.
pub(crate) fn keeps(address: u64) -> bool {
    CAPTURE.with_borrow(|it| {
        it.iter().flat_map(|it| it.kept.values()).any(|it| it.0.address == address)
    })
}

impl Device {
    /// Notes the launches, copies and fills that `work` starts on this thread, and does none of them.
    ///
    /// They keep their order, whichever of the device's streams they name, and their arguments.
    /// What is to change between launches of the graph must lie in memory. Whatever makes the host
    /// wait, such as a download, is an error.
    ///
    /// ```
    /// let device = gpukernel::Device::cpu()?;
    /// let (mut x, mut y) = (device.zeros::<u32>(2)?, device.zeros(2)?);
    /// let graph = device.capture(|| y.copy_from_device(&x))?;
    /// x.copy_from(&[1, 2])?;
    /// graph.launch()?;
    /// assert_eq!(y.download()?, [1, 2]);
    /// # Ok::<(), gpukernel::Error>(())
    /// ```
    pub fn capture(&self, work: impl FnOnce() -> Result<()>) -> Result<Graph> {
        if is_capturing() {
            return Err(refuse("cannot capture inside a capture"));
        }
        CAPTURE.set(Some(Capture {
            space: self.space(),
            steps: Vec::new(),
            kept: BTreeMap::new(),
        }));
        let outcome = with_capturing(true, work);
        let Capture { steps, kept, .. } = CAPTURE.take().expect("it was set above");
        outcome?;

        let has_cooperative =
            steps.iter().any(|it| matches!(it, Step::Launch(it) if it.is_cooperative()));
        // SAFETY: the queue is this device's, and does none of the work.
        let enqueue = |queue: &dyn Queue| unsafe { enqueue(&steps, queue) };
        let combined = if steps.is_empty() {
            None
        } else {
            self.driver().combine(has_cooperative, &enqueue)?
        };
        let kept: Vec<_> = kept.into_values().collect();
        Ok(Graph { device: self.clone(), combined, steps, kept, last: Mutex::default() })
    }
}

/// # Safety
///
/// `queue` is of the steps' device, and other work on their memory is in order with it.
unsafe fn enqueue(steps: &[Step], queue: &dyn Queue) -> Result<()> {
    // SAFETY: each step was checked when it was noted, and its graph keeps its memory.
    steps.iter().try_for_each(|step| unsafe {
        match step {
            Step::Transfer(transfer) => queue.transfer(*transfer),
            Step::Launch(launch) => launch.start(queue),
        }
    })
}

impl Graph {
    /// Starts the work on the device's default stream.
    pub fn launch(&self) -> Result<()> {
        self.launch_on(self.device.default_stream())
    }

    /// Starts the work on `stream`, after that of the graph's earlier launches.
    pub fn launch_on(&self, stream: &Stream) -> Result<()> {
        let stream = stream.state();
        if stream.space != self.device.space() {
            return Err(refuse(format!("the stream is not one of {}", self.device)));
        }
        let uses = self.kept.iter().map(|(allocation, writes)| Use {
            owner: Owner::Ours(allocation),
            writes: *writes,
            is_unborrowed: true,
        });
        let uses: SmallVec<[_; 64]> = uses.collect();
        if is_capturing() {
            return self.steps.iter().try_for_each(|step| add(stream, &uses, step.clone()));
        }

        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if last.as_ref().is_none_or(|it| !Arc::ptr_eq(it, stream)) {
            last.iter().try_for_each(|it| stream.join(it))?;
            *last = Some(stream.clone());
        }
        work::submit(stream, &uses, || {
            if self.kept.iter().any(|it| it.0.loans.load(Acquire) > 0) {
                return Err(refuse(
                    "cannot launch a graph while the host holds a slice of its memory",
                ));
            }
            // SAFETY: the stream is this device's, and has waited for the memory's other users.
            // The lock keeps other threads out.
            stream.blame_last_kernel(unsafe {
                match &self.combined {
                    Some(combined) => combined.launch(&*stream.queue),
                    None => enqueue(&self.steps, &*stream.queue),
                }
            })
        })?;
        self.steps
            .iter()
            .rev()
            .find_map(|step| match step {
                Step::Launch(launch) => Some(launch.kernel()),
                Step::Transfer(_) => None,
            })
            .into_iter()
            .for_each(|it| stream.note_launch(it));
        Ok(())
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        // Only CUDA promises that a graph outlasts its own destruction while it runs.
        let last = self.last.get_mut().unwrap_or_else(PoisonError::into_inner);
        _ = last.as_ref().map(|stream| stream.synchronize());
    }
}

impl fmt::Debug for Graph {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Graph({} steps on {})", self.steps.len(), self.device)
    }
}
