//! Where a thread is in its launch.

use crate::interface::*;

/// A position or a size in three dimensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim3<T = u32> {
    /// The axis along which neighbouring threads lie.
    pub x: T,
    /// The second axis.
    pub y: T,
    /// The third axis.
    pub z: T,
}

/// The thread's position in its block.
#[inline(always)]
pub fn thread_id() -> Dim3 {
    Dim3 { x: thread_id_x(), y: thread_id_y(), z: thread_id_z() }
}

/// The block's position in the grid.
#[inline(always)]
pub fn block_id() -> Dim3 {
    Dim3 { x: block_id_x(), y: block_id_y(), z: block_id_z() }
}

/// The size of a block, in threads.
#[inline(always)]
pub fn block_dim() -> Dim3 {
    Dim3 { x: block_dim_x(), y: block_dim_y(), z: block_dim_z() }
}

/// The size of the grid, in blocks.
#[inline(always)]
pub fn grid_dim() -> Dim3 {
    Dim3 { x: grid_dim_x(), y: grid_dim_y(), z: grid_dim_z() }
}

/// The thread's position in the grid: `block_id() * block_dim() + thread_id()`.
#[inline(always)]
pub fn global_id() -> Dim3<usize> {
    let along =
        |block: u32, size: u32, thread: u32| block as usize * size as usize + thread as usize;
    Dim3 {
        x: along(block_id_x(), block_dim_x(), thread_id_x()),
        y: along(block_id_y(), block_dim_y(), thread_id_y()),
        z: along(block_id_z(), block_dim_z(), thread_id_z()),
    }
}

/// One of several who divide work among them. Each has another `index`, below `count`.
///
/// A launch has fewer than 2⁶³ threads, so no sum of these and a length overflows.
#[derive(Clone, Copy)]
pub(crate) struct Turn {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

impl Turn {
    #[inline(always)]
    pub(crate) fn of_thread_in_block() -> Self {
        let (id, size) = (thread_id(), block_dim());
        let index = (id.z * size.y + id.y) * size.x + id.x;
        Self { index: index as usize, count: (size.x * size.y * size.z) as usize }
    }

    #[inline(always)]
    pub(crate) fn of_block() -> Self {
        let (id, size) = (block_id(), grid_dim());
        let along = |index: u32, count: u32| Self { index: index as usize, count: count as usize };
        along(id.x, size.x).within(along(id.y, size.y)).within(along(id.z, size.z))
    }

    #[inline(always)]
    pub(crate) fn of_thread() -> Self {
        Self::of_thread_in_block().within(Self::of_block())
    }

    #[inline(always)]
    pub(crate) fn within(self, outer: Self) -> Self {
        Self { index: outer.index * self.count + self.index, count: outer.count * self.count }
    }

    /// The numbers below `end` that fall to this one, when they are dealt out like cards. None comes
    /// twice, as long as `end` is below 2⁶³ like any length.
    #[inline(always)]
    pub(crate) fn share(self, end: usize) -> Share {
        Share { next: self.index, step: self.count, end }
    }
}

#[derive(Clone)]
pub(crate) struct Share {
    next: usize,
    step: usize,
    end: usize,
}

impl Iterator for Share {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let number = self.next;
        if number >= self.end {
            return None;
        }
        self.next += self.step;
        Some(number)
    }
}
