//! Runs blocks on one host thread, one at a time.

use std::cell::Cell;
use std::ops::Range;

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult};

use super::abi::{Block, KernelEntry, RUNTIME, State, Stop, Wait};
use super::fault::{Cause, Failure};
use super::stacks::Stacks;
use super::subgroup::{self, Status};
use crate::launch::geometry::Geometry;

/// What shared memory holds at the start of a block: NaN as a float and -1 as an integer, so that
/// a read before any write shows in the result.
const POISON: u8 = 0xFF;

/// A launch on the CPU.
pub(super) struct Job<'a> {
    pub(super) kernel: &'a KernelEntry,
    pub(super) geometry: Geometry,
    pub(super) arguments: &'a [u8],
    pub(super) subgroup_size: usize,
}

impl Job<'_> {
    /// A kernel that never waits loops over its threads itself, on one fiber.
    pub(super) fn fibers(&self) -> usize {
        match self.kernel.synchronizes {
            0 => 1,
            _ => self.geometry.block.iter().product::<u32>() as usize,
        }
    }
}

/// The x, y and z of the place `index` among `sizes`.
pub(super) fn position(index: u64, sizes: [u32; 3]) -> [u32; 3] {
    let [width, height, _] = sizes.map(u64::from);
    if index < width {
        return [index as u32, 0, 0];
    }
    let row = index / width;
    [(index % width) as u32, (row % height) as u32, (row / height) as u32]
}

#[derive(Clone, Copy)]
#[repr(C, align(1024))]
struct Page([u8; 1024]);

/// What one host thread needs to run blocks.
pub(super) struct Runner<'a> {
    job: &'a Job<'a>,
    stacks: Stacks,
    /// The static shared memory, then the dynamic.
    shared: Vec<Page>,
    static_pages: usize,
    state: State,
}

impl<'a> Runner<'a> {
    /// `stacks` has one for each of the job's fibers.
    pub(super) fn new(job: &'a Job, stacks: Stacks) -> Self {
        let pages = |bytes: u32| (bytes as usize).div_ceil(size_of::<Page>());
        let static_pages = pages(job.kernel.shared_bytes);
        let shared =
            vec![Page([POISON; _]); static_pages + pages(job.geometry.dynamic_shared_bytes)];
        Self { job, stacks, shared, static_pages, state: State::default() }
    }

    /// What the blocks have printed since the last call.
    pub(super) fn take_output(&self) -> Vec<u8> {
        self.state.output.take()
    }

    /// Runs the blocks at these places in the grid, up to the first that fails or is not wanted.
    /// One that stops being wanted ends when its threads next meet, since it may be waiting for a
    /// block that has failed.
    ///
    /// # Safety
    ///
    /// The kernel does nothing undefined with the job's arguments.
    pub(super) unsafe fn run(
        &mut self,
        blocks: Range<u64>,
        is_wanted: impl Fn(&u64) -> bool,
    ) -> Result<(), Failure> {
        let Self { job, stacks, shared, static_pages, state } = self;
        let Job { kernel, geometry, arguments, subgroup_size } = **job;
        let (state, current) = (&*state, Cell::new(0));
        let mut blocks = blocks.take_while(&is_wanted).map(|index| {
            current.set(index);
            shared.fill(Page([POISON; _]));
            let shared = shared.as_mut_ptr();
            Block {
                runtime: &RUNTIME,
                state,
                shared: shared.cast(),
                dynamic_shared: shared.wrapping_add(*static_pages).cast(),
                dynamic_shared_bytes: geometry.dynamic_shared_bytes,
                block_id: position(index, geometry.grid),
                block_dim: geometry.block,
                grid_dim: geometry.grid,
            }
        });
        // SAFETY: the block is as the interface has it, and the caller vouches for the kernel.
        let run = |block: &Block, [x, y, z]: [u32; 3]| unsafe {
            (kernel.run)(arguments.as_ptr(), block, x, y, z);
        };

        let outcome = if kernel.synchronizes == 0 {
            // Its one fiber is only a way out of a failure, and serves all the blocks.
            let stack = stacks.iter_mut().next().expect("a job has a fiber");
            let run_all = || blocks.by_ref().for_each(|block| run(&block, [0; 3]));
            Fiber::new(stack, state, run_all).resume(0).map(drop)
        } else {
            blocks.try_for_each(|block| {
                let block = &block;
                let fibers = stacks.iter_mut().zip(0..).map(|(stack, thread)| {
                    Fiber::new(stack, state, move || run(block, position(thread, geometry.block)))
                });
                schedule(&mut fibers.collect::<Vec<_>>(), subgroup_size, || {
                    is_wanted(&current.get())
                })
            })
        };
        outcome.map_err(|cause| Failure { block: current.get(), cause })
    }
}

struct Fiber<'a>(Coroutine<u64, Stop, (), &'a mut DefaultStack>);

impl<'a> Fiber<'a> {
    /// `body` must own nothing that needs a drop, since a failure abandons it.
    fn new(stack: &'a mut DefaultStack, state: &'a State, body: impl FnOnce() + 'a) -> Self {
        let enter = move |yielder: &_, _| {
            state.enter(yielder);
            body();
        };
        // SAFETY: the fiber's lifetime keeps it from outliving what it borrows.
        Self(unsafe { Coroutine::with_stack_unchecked(stack, enter) })
    }

    fn resume(&mut self, answer: u64) -> Result<Status, Cause> {
        match self.0.resume(answer) {
            CoroutineResult::Return(()) => Ok(Status::Returned),
            CoroutineResult::Yield(Stop::Waits { site, wait }) => {
                Ok(Status::Waiting { site, wait })
            }
            CoroutineResult::Yield(Stop::Failed { site, thread, numbers }) => {
                Err(Cause::Check { site, thread, numbers })
            }
        }
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        // SAFETY: neither a kernel's frames nor ours around them have anything to drop. They
        // cannot be unwound, since the object has no tables for that.
        unsafe { self.0.force_reset() };
    }
}

/// Runs each subgroup as far as it gets, then takes all threads past their barrier, until all have
/// returned or the block is not wanted.
fn schedule(
    fibers: &mut [Fiber],
    subgroup_size: usize,
    is_wanted: impl Fn() -> bool,
) -> Result<(), Cause> {
    let mut threads = vec![Status::Ready(0); fibers.len()];
    loop {
        let subgroups = threads.chunks_mut(subgroup_size).zip(fibers.chunks_mut(subgroup_size));
        for (index, (lanes, fibers)) in subgroups.enumerate() {
            while !advance(lanes, fibers, index * subgroup_size)? && is_wanted() {}
        }
        let barrier = threads.iter().enumerate().find_map(|(thread, status)| match *status {
            Status::Waiting { site, .. } => Some((thread, site)),
            _ => None,
        });
        let Some((thread, site)) = barrier.filter(|_| is_wanted()) else { return Ok(()) };
        if let Some(other) = threads.iter().position(|&status| status != threads[thread]) {
            return Err(Cause::Stuck { site, thread, other, status: threads[other] });
        }
        threads.fill(Status::Ready(0));
    }
}

/// Runs each lane to its next stop, and lets go those that meet there. Says whether all have
/// returned or are at a barrier. The first lane is the thread `first`.
fn advance(lanes: &mut [Status], fibers: &mut [Fiber], first: usize) -> Result<bool, Cause> {
    for (lane, fiber) in lanes.iter_mut().zip(fibers) {
        if let Status::Ready(answer) = *lane {
            *lane = fiber.resume(answer)?;
        }
    }
    let waiting = lanes.iter().enumerate().find_map(|(lane, status)| match *status {
        Status::Waiting { site, wait } if wait != Wait::Barrier => Some((lane, site)),
        _ => None,
    });
    let Some((lane, site)) = waiting else { return Ok(true) };
    if subgroup::release(lanes) {
        return Ok(false);
    }
    let other = subgroup::missing(lanes, lane).unwrap_or(lane);
    Err(Cause::Stuck { site, thread: first + lane, other: first + other, status: lanes[other] })
}
