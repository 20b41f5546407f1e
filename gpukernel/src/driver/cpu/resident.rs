//! Runs a grid on one host thread, with as many blocks under way as wait for each other.
//!
//! This is for kernels whose threads watch memory, and for those whose races are checked. Both need
//! to know what all other threads have done.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};

use corosensei::stack::DefaultStack;
use corosensei::{Coroutine, CoroutineResult, Yielder};

use super::abi::Runs;
use super::block::{Grid, Runner};
use super::fault::{Cause, Failure, Problem};
use super::fibers::Idle;
use super::printf;
use super::races::History;
use super::stacks::Stacks;
use crate::Result;

/// A block that is under way. It ends with its output, and with how it went.
type Resident = Coroutine<(), Idle, (Vec<u8>, Result<(), Failure>), DefaultStack>;

/// Runs every block, and gives the first failure.
///
/// # Safety
///
/// The kernel does nothing undefined with the grid's arguments.
pub(super) unsafe fn run(grid: &Grid, blocks: u64) -> Result<Option<Failure>> {
    let history = grid.entry.race_granule.map(|granule| RefCell::new(History::new(granule)));
    let (history, fibers, private_bytes) =
        (history.as_ref(), grid.fibers(), grid.kernel.stack_bytes);
    if grid.kernel.runs() != (Runs::Thread { polls: true }) {
        let mut runner = Runner::new(grid, Stacks::take(fibers, private_bytes)?, history);
        // SAFETY: the caller vouches for the kernel.
        let outcome = unsafe { runner.run(0..blocks, &|_| true, &|_| ()) };
        printf::emit(&runner.take_output());
        return Ok(outcome.err());
    }

    let is_wanted = &Cell::new(true);
    let start = |index: u64, stacks: Stacks, own: DefaultStack| -> Resident {
        let body = move |yielder: &Yielder<(), Idle>, ()| {
            let mut runner = Runner::new(grid, stacks, history);
            // SAFETY: the caller vouches for the kernel.
            let outcome = unsafe {
                runner.run(index..index + 1, &|_| is_wanted.get(), &|it| yielder.suspend(it))
            };
            (runner.take_output(), outcome)
        };
        // SAFETY: each is run to its end below, before anything that it borrows is gone.
        unsafe { Coroutine::with_stack_unchecked(own, body) }
    };

    let (mut residents, mut outputs) = (VecDeque::<(u64, Resident)>::new(), BTreeMap::new());
    let mut spare = Vec::new();
    // Other launches must not take the stacks that a cooperative one counts on.
    let of_all =
        grid.geometry.is_cooperative.then(|| Stacks::take(fibers * blocks as usize, private_bytes));
    let mut of_all = of_all.transpose()?;
    // For how many turns in a row no block has moved, and for how many none could have.
    let (mut next, mut idle_turns, mut hopeless_turns, mut failure) = (0, 0, 0, None);
    loop {
        if next < blocks && failure.is_none() && idle_turns >= residents.len() {
            let stacks = match &mut of_all {
                Some(all) => Some(all.split_off(fibers)),
                None if residents.is_empty() => Some(Stacks::take(fibers, private_bytes)?),
                None => Stacks::take_if_plenty(fibers, private_bytes),
            };
            if let Some(stacks) = stacks {
                residents.push_front((next, start(next, stacks, spare.pop().unwrap_or_default())));
                (next, idle_turns, hopeless_turns) = (next + 1, 0, 0);
            }
        }
        let Some((index, mut resident)) = residents.pop_front() else { break };
        match resident.resume(()) {
            CoroutineResult::Yield(Idle { has_moved, only_waits, thread, site }) => {
                residents.push_back((index, resident));
                idle_turns = if has_moved { 0 } else { idle_turns + 1 };
                hopeless_turns = if has_moved || !only_waits { 0 } else { hopeless_turns + 1 };
                if hopeless_turns > 2 * residents.len() {
                    let problem = Problem::Deadlock { unstarted: blocks - next };
                    failure.get_or_insert(Failure {
                        block: index,
                        cause: Cause::At { site, thread, problem },
                    });
                }
            }
            CoroutineResult::Return((output, outcome)) => {
                spare.push(resident.into_stack());
                outputs.extend((!output.is_empty()).then_some((index, output)));
                (failure, idle_turns, hopeless_turns) = (failure.or(outcome.err()), 0, 0);
            }
        }
        is_wanted.set(failure.is_none());
    }
    outputs.values().for_each(|output| printf::emit(output));
    Ok(failure)
}
