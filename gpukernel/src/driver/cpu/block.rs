//! Runs blocks on one host thread, one at a time.

use std::cell::RefCell;
use std::ops::Range;

use gpukernel_model::CpuEntry;

use super::abi::{Block, KernelEntry, RUNTIME, Runs, State};
use super::fault::{Cause, Failure, Problem};
use super::fibers::{self, Fiber, Idle};
use super::loose::Shared;
use super::memory::Extents;
use super::races::{History, Watcher};
use super::stacks::Stacks;
use crate::launch::geometry::Geometry;

/// What shared memory holds at the start of a block: NaN as a float and -1 as an integer, so that
/// a read before any write shows in the result.
const POISON: u8 = 0xFF;

/// How many blocks an object runs before it is asked whether they are still wanted.
const BLOCKS_AT_ONCE: u64 = 256;

/// How many ranges of memory an object remembers as valid.
const KNOWN_RANGES: usize = 256;

/// A launch on the CPU.
#[derive(Clone, Copy)]
pub(super) struct Grid<'a> {
    pub(super) kernel: &'a KernelEntry,
    pub(super) entry: &'a CpuEntry,
    pub(super) storage: u64,
    pub(super) shared_places: &'a [[u32; 2]],
    pub(super) geometry: Geometry,
    pub(super) arguments: &'a [u8],
    pub(super) extents: &'a Extents,
}

impl Grid<'_> {
    pub(super) fn threads(&self) -> usize {
        self.geometry.block.iter().product::<u32>() as usize
    }

    /// An object that loops over its threads itself needs only one, as a way out of a failure.
    pub(super) fn fibers(&self) -> usize {
        match self.kernel.runs() {
            Runs::Block | Runs::Blocks => 1,
            Runs::Thread { .. } => self.threads(),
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
    grid: &'a Grid<'a>,
    stacks: Stacks,
    /// The static shared memory, then the dynamic.
    shared: Vec<Page>,
    static_pages: usize,
    known: [[u64; 2]; KNOWN_RANGES],
    state: State<'a>,
}

impl<'a> Runner<'a> {
    /// `stacks` has one for each of the grid's fibers. With a `history`, races are checked.
    pub(super) fn new(
        grid: &'a Grid,
        stacks: Stacks,
        history: Option<&'a RefCell<History>>,
    ) -> Self {
        let pages = |bytes: u32| (bytes as usize).div_ceil(size_of::<Page>());
        let static_pages = pages(grid.kernel.shared_bytes);
        let shared =
            vec![Page([POISON; _]); static_pages + pages(grid.geometry.dynamic_shared_bytes)];
        let Range { start, end } = shared.as_ptr_range();
        let watcher =
            history.map(|it| Watcher::new(it, grid, start.addr() as u64..end.addr() as u64));
        let dynamic = start.wrapping_add(static_pages).addr() as u64;
        let dynamic = dynamic..dynamic + u64::from(grid.geometry.dynamic_shared_bytes);
        let places = Shared { start: start.addr() as u64, places: grid.shared_places, dynamic };
        Self {
            grid,
            stacks,
            shared,
            static_pages,
            known: [[0; 2]; _],
            state: State::new(places, watcher),
        }
    }

    /// What the blocks have printed since the last call.
    pub(super) fn take_output(&self) -> Vec<u8> {
        self.state.output.take()
    }

    /// Runs the blocks at these places in the grid, up to the first that fails or is not wanted.
    /// One of fibers that stops being wanted ends when its threads next meet.
    ///
    /// # Safety
    ///
    /// The kernel does nothing undefined with the grid's arguments.
    pub(super) unsafe fn run(
        &mut self,
        mut blocks: Range<u64>,
        is_wanted: &dyn Fn(u64) -> bool,
        take_turn: &dyn Fn(Idle),
    ) -> Result<(), Failure> {
        let Self { grid, stacks, shared, static_pages, known, state } = self;
        let (Grid { kernel, entry, storage, geometry, arguments, extents, .. }, state) =
            (**grid, &*state);
        let at_once =
            if kernel.runs() == Runs::Blocks && state.races.is_none() { BLOCKS_AT_ONCE } else { 1 };
        while !blocks.is_empty() && is_wanted(blocks.start) {
            let (index, count) = (blocks.start, at_once.min(blocks.end - blocks.start));
            blocks.start += count;
            if kernel.runs() != Runs::Blocks {
                shared.fill(Page([POISON; _]));
            }
            state.races.iter().for_each(|it| it.borrow_mut().begin(index));
            let shared = shared.as_mut_ptr();
            let mut block = Block {
                runtime: &RUNTIME,
                // The object only hands it back.
                state: (&raw const *state).cast(),
                shared: shared.cast(),
                dynamic_shared: shared.wrapping_add(*static_pages).cast(),
                dynamic_shared_bytes: geometry.dynamic_shared_bytes,
                block_id: position(index, geometry.grid),
                block_dim: geometry.block,
                grid_dim: geometry.grid,
                extents: extents.numbers.as_ptr(),
                known: known.as_mut_ptr(),
                storage: super::pointer(storage),
            };
            let passed = &raw mut block;
            // SAFETY: the block is as the interface has it, and the caller vouches for the kernel.
            let run =
                |[x, y, z]: [u32; 3]| unsafe { (kernel.run)(arguments.as_ptr(), passed, x, y, z) };
            let outcome = if let Runs::Thread { .. } = kernel.runs() {
                let fibers = stacks.iter_mut().zip(0..).map(|(stack, thread)| {
                    Fiber::new(stack, state, move || run(position(thread, geometry.block)))
                });
                fibers::schedule(
                    &mut fibers.collect::<Vec<_>>(),
                    entry,
                    &|| is_wanted(index),
                    take_turn,
                )
            } else {
                let stack = stacks.iter_mut().next().expect("a grid has a fiber");
                Fiber::new(stack, state, || run([count as u32, 0, 0])).resume(0).map(drop)
            };
            // A read of what nothing wrote is the cause of whatever follows, unless a race explains it.
            let is_race = matches!(outcome, Err(Cause::At { problem: Problem::Race { .. }, .. }));
            let unwritten = state
                .races
                .as_ref()
                .and_then(|it| it.borrow_mut().take_unwritten())
                .filter(|_| !is_race);
            if let Some(cause) = unwritten.or(outcome.err()) {
                let [[x, y, z], [width, height, _]] =
                    [block.block_id, geometry.grid].map(|it| it.map(u64::from));
                return Err(Failure { block: (z * height + y) * width + x, cause });
            }
        }
        Ok(())
    }
}
