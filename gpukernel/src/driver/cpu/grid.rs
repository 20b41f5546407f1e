//! Spreads a grid's blocks over the host's threads.
//!
//! Output and errors are those of running the blocks in order, however the threads interleave.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use super::abi::Runs;
use super::block::{Grid, Runner};
use super::fault::Failure;
use super::stacks::Stacks;
use super::{printf, resident, threads};
use crate::Result;

/// How many runs of blocks each host thread gets, on average: enough to even out their load.
const RUNS_PER_THREAD: u64 = 16;

/// The blocks that are left.
struct Work {
    next: AtomicU64,
    /// The end of the grid, or the lowest block that has failed.
    end: AtomicU64,
    blocks: u64,
    run_length: u64,
    results: Mutex<Vec<RunResult>>,
}

/// A run of blocks that printed or failed.
struct RunResult {
    start: u64,
    output: Vec<u8>,
    failure: Option<Failure>,
}

/// Runs every block, and gives the failure of the first that has one.
///
/// # Safety
///
/// The kernel does nothing undefined with the grid's arguments.
pub(super) unsafe fn run(grid: &Grid) -> Result<Option<Failure>> {
    let blocks: u64 = grid.geometry.grid.into_iter().map(u64::from).product();
    if grid.entry.race_granule.is_some() || grid.kernel.runs() == (Runs::Thread { polls: true }) {
        // SAFETY: the caller vouches for the kernel.
        return unsafe { resident::run(grid, blocks) };
    }
    let threads = blocks.min(threads::count() as u64);
    let work = Work {
        next: AtomicU64::new(0),
        end: AtomicU64::new(blocks),
        blocks,
        run_length: blocks.div_ceil(threads * RUNS_PER_THREAD),
        results: Mutex::default(),
    };
    let (fibers, private_bytes) = (grid.fibers(), grid.kernel.stack_bytes);
    let stacks = Stacks::take(fibers, private_bytes)?;
    // SAFETY: the caller vouches for the kernel.
    let share = |stacks| unsafe { work.share(Runner::new(grid, stacks, None)) };
    let help = || Stacks::take_if_plenty(fibers, private_bytes).into_iter().for_each(share);
    threads::together(threads - 1, help, || share(stacks));

    let mut results = work.results.into_inner().unwrap_or_else(PoisonError::into_inner);
    results.sort_by_key(|result| result.start);
    Ok(results.into_iter().find_map(|result| {
        printf::emit(&result.output);
        result.failure
    }))
}

impl Work {
    /// Runs blocks until none is left.
    ///
    /// # Safety
    ///
    /// As for [`run`].
    unsafe fn share(&self, mut runner: Runner) {
        let is_wanted = |block: u64| block < self.end.load(Relaxed);
        let starts = std::iter::repeat_with(|| self.next.fetch_add(self.run_length, Relaxed));
        for start in starts.take_while(|&it| is_wanted(it)) {
            // SAFETY: the caller vouches for the kernel.
            let failure = unsafe {
                runner.run(start..self.blocks.min(start + self.run_length), &is_wanted, &|_| ())
            }
            .err();
            if let Some(failure) = &failure {
                self.end.fetch_min(failure.block, Relaxed);
            }
            let output = runner.take_output();
            if failure.is_some() || !output.is_empty() {
                let mut results = self.results.lock().unwrap_or_else(PoisonError::into_inner);
                results.push(RunResult { start, output, failure });
            }
        }
    }
}
