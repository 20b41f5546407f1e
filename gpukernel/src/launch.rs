//! The shape of a launch, and the checks between it and the driver.

pub(crate) mod geometry;
mod memref;
pub(crate) mod pack;

use crate::Stream;

/// How many threads run a kernel, and where.
///
/// Sizes may be of any integer type. They are checked when a kernel is launched, and a grid
/// without blocks does nothing.
///
/// ```
/// use gpukernel::Launch;
///
/// let (rows, columns) = (100_usize, 70_usize);
/// let tiles = Launch::new([columns.div_ceil(16), rows.div_ceil(16), 1], [16, 16, 1]);
/// let with_scratch = Launch::linear(rows * columns, 256).shared_bytes(64 * 1024);
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Launch<'a> {
    grid: [i128; 3],
    block: [i128; 3],
    cluster: Option<[i128; 3]>,
    shared_bytes: Option<i128>,
    is_cooperative: bool,
    stream: Option<&'a Stream>,
}

/// Keeps a number that is negative or too large, for the launch to refuse.
fn wide(number: impl TryInto<i128>) -> i128 {
    number.try_into().unwrap_or(i128::MAX)
}

impl Launch<'static> {
    /// A grid of blocks, each of `block` threads, in x, y and z.
    pub fn new(grid: [impl TryInto<i128>; 3], block: [impl TryInto<i128>; 3]) -> Self {
        let (grid, block) = (grid.map(wide), block.map(wide));
        Self { grid, block, cluster: None, shared_bytes: None, is_cooperative: false, stream: None }
    }

    /// At least `threads` threads along x, in blocks of `block`. The last block may have some to
    /// spare, so the kernel must check its index.
    pub fn linear(threads: impl TryInto<i128>, block: impl TryInto<i128>) -> Self {
        let (threads, block) = (wide(threads), wide(block));
        let blocks = match (u32::try_from(threads), u32::try_from(block)) {
            (Ok(threads), Ok(block @ 1..)) => threads.div_ceil(block).into(),
            _ if threads > 0 => (threads - 1) / block.max(1) + 1,
            _ => threads,
        };
        Self::new([blocks, 1, 1], [block, 1, 1])
    }
}

impl<'a> Launch<'a> {
    /// Gives each block this much dynamic shared memory. Without it, a block gets what the
    /// `gpu.launch` behind the kernel asks for, or none.
    pub fn shared_bytes(self, bytes: impl TryInto<i128>) -> Self {
        Self { shared_bytes: Some(wide(bytes)), ..self }
    }

    /// Groups the blocks into clusters of this size. A kernel that states its own needs no call.
    pub fn cluster(self, blocks: [impl TryInto<i128>; 3]) -> Self {
        Self { cluster: Some(blocks.map(wide)), ..self }
    }

    /// Has all blocks run at the same time, so that they may wait for each other. A kernel with a
    /// barrier for the whole grid takes no other launch.
    ///
    /// The device must hold them all: at most its multiprocessors times the kernel's
    /// [`occupancy`](crate::LoadedModule::occupancy).
    pub fn cooperative(self) -> Self {
        Self { is_cooperative: true, ..self }
    }

    /// Launches on `stream` in place of the device's default one.
    pub fn on(self, stream: &Stream) -> Launch<'_> {
        let Self { grid, block, cluster, shared_bytes, is_cooperative, .. } = self;
        Launch { grid, block, cluster, shared_bytes, is_cooperative, stream: Some(stream) }
    }

    pub(crate) fn stream(&self) -> Option<&'a Stream> {
        self.stream
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.grid.contains(&0)
    }
}
