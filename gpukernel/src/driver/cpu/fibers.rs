//! Threads with stacks of their own, and the order in which those of a block run.

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, CoroutineResult};
use gpukernel_model::CpuEntry;

use super::abi::{State, Stop, Wait};
use super::fault::{Cause, Problem};
use super::subgroup::{self, Status};

/// How many turns a block's threads take before other blocks get one, whatever they find.
const MOST_TURNS: u32 = 1024;

pub(super) struct Fiber<'a>(Coroutine<u64, Stop, (), &'a mut DefaultStack>);

impl<'a> Fiber<'a> {
    /// `body` must own nothing that needs a drop, since a failure abandons it.
    pub(super) fn new(
        stack: &'a mut DefaultStack,
        state: &'a State,
        body: impl FnOnce() + 'a,
    ) -> Self {
        let addresses = stack.limit().get() as u64..stack.base().get() as u64;
        let enter = move |yielder: &_, _| {
            state.enter(yielder, addresses);
            body();
        };
        // SAFETY: the fiber's lifetime keeps it from outliving what it borrows.
        Self(unsafe { Coroutine::with_stack_unchecked(stack, enter) })
    }

    pub(super) fn resume(&mut self, answer: u64) -> Result<Status, Cause> {
        match self.0.resume(answer) {
            CoroutineResult::Return(()) => Ok(Status::Returned),
            CoroutineResult::Yield(Stop::Waits { site, wait }) => {
                Ok(Status::Waiting { site, wait })
            }
            CoroutineResult::Yield(Stop::Failed(cause)) => Err(*cause),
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

/// A block whose threads get nowhere by themselves.
#[derive(Clone, Copy)]
pub(super) struct Idle {
    /// Whether they have since it last said so.
    pub(super) has_moved: bool,
    /// Whether they never will.
    pub(super) only_waits: bool,
    /// One that watches memory, and where.
    pub(super) thread: usize,
    pub(super) site: u32,
}

/// Runs each subgroup as far as it gets, then gives those threads a turn that watch memory, or else
/// takes all past their barrier, until all have returned or the block is not wanted.
pub(super) fn schedule(
    fibers: &mut [Fiber],
    entry: &CpuEntry,
    is_wanted: &dyn Fn() -> bool,
    let_others_run: &dyn Fn(Idle),
) -> Result<(), Cause> {
    let (subgroup_size, excuses_returned) = (entry.subgroup_size as usize, entry.excuses_returned);
    let mut threads = vec![Status::Ready(0); fibers.len()];
    let (mut last_turn, mut busy_turns) = (Vec::new(), 0);
    loop {
        let subgroups = threads.chunks_mut(subgroup_size).zip(fibers.chunks_mut(subgroup_size));
        for (index, (lanes, fibers)) in subgroups.enumerate() {
            while !advance(lanes, fibers, index * subgroup_size)? && is_wanted() {}
        }
        let waiting = |is_meant: fn(Wait) -> bool| {
            threads.iter().enumerate().find_map(|(thread, status)| match *status {
                Status::Waiting { site, wait } if is_meant(wait) => Some((thread, site)),
                _ => None,
            })
        };
        if let Some((thread, site)) = waiting(|it| matches!(it, Wait::Turn { .. })) {
            let is_same = threads == last_turn;
            if is_same || busy_turns == MOST_TURNS {
                let only_waits = is_same
                    && waiting(|it| matches!(it, Wait::Turn { only_waits: false, .. })).is_none();
                let_others_run(Idle {
                    has_moved: is_same && busy_turns > 0,
                    only_waits,
                    thread,
                    site,
                });
                busy_turns = 0;
            } else {
                busy_turns += 1;
            }
            last_turn.clone_from(&threads);
            let watching = threads
                .iter_mut()
                .filter(|it| matches!(it, Status::Waiting { wait: Wait::Turn { .. }, .. }));
            watching.for_each(|it| *it = Status::Ready(0));
        } else if let Some((thread, site)) = waiting(|_| true).filter(|_| is_wanted()) {
            let is_there = |status: &Status| *status == threads[thread];
            if let Some(other) = threads
                .iter()
                .position(|it| !(is_there(it) || excuses_returned && *it == Status::Returned))
            {
                return Err(Cause::At {
                    site,
                    thread,
                    problem: Problem::Stuck { other, status: threads[other] },
                });
            }
            threads
                .iter_mut()
                .filter(|it| **it != Status::Returned)
                .for_each(|it| *it = Status::Ready(0));
            last_turn.clear();
        } else {
            return Ok(());
        }
        if !is_wanted() {
            return Ok(());
        }
    }
}

/// Runs each lane to its next stop, and lets go those that meet there. Says whether none could.
fn advance(lanes: &mut [Status], fibers: &mut [Fiber], first: usize) -> Result<bool, Cause> {
    for (lane, fiber) in lanes.iter_mut().zip(fibers) {
        if let Status::Ready(answer) = *lane {
            *lane = fiber.resume(answer)?;
        }
    }
    subgroup::settle(lanes, first)
}
