//! Shared memory, which a block's threads write together and then read.
//!
//! A fill has a barrier on either side. The first waits until every thread has given up its borrow
//! of the old values, and the second until all new ones are there. That holds only if all threads
//! fill the same memory at the same time, which the compiler proves of each safe kernel.

use core::marker::PhantomData;
use core::slice;

use crate::Matrix;
use crate::interface::{barrier, grid_barrier, together};
use crate::position::Turn;
use crate::split::Span;

/// Waits for every thread of the block, and sees what they wrote before. All must come to the same
/// call.
#[inline(always)]
pub fn sync_block() {
    barrier();
}

/// Waits for every thread of the grid, and sees what they wrote before. A kernel that calls it takes
/// only a cooperative launch.
#[inline(always)]
pub fn sync_grid() {
    grid_barrier();
}

/// Has the block call `write` once for each number below `len`, while no thread reads `memories`.
#[inline(always)]
fn fill<const N: usize>(memories: [*const (); N], len: usize, mut write: impl FnMut(usize)) {
    const { assert!(N <= 2) };
    together(memories[0]);
    together(memories[N - 1]);
    barrier();
    for index in Turn::of_thread_in_block().share(len) {
        write(index);
    }
    barrier();
}

/// An array in the block's shared memory. A kernel takes it as a parameter, which the host does
/// not pass.
///
/// ```
/// use gpukernel_device::{Shared, Split, block_id, kernel, thread_id};
///
/// /// Reverses each run of 64 elements.
/// #[kernel(block = 64, dimensions = 1)]
/// pub fn reverse(x: &[f32], y: Split<f32>, mut run: Shared<f32, 64>) {
///     let run = run.fill(|i| x[block_id().x as usize * 64 + i]);
///     if let Some(y) = y.own() {
///         *y = run[63 - thread_id().x as usize];
///     }
/// }
/// ```
pub struct Shared<'a, T, const N: usize>(pub(crate) Span<'a, T>);

impl<T: Send + Sync + 'static, const N: usize> Shared<'_, T, N> {
    /// Sets each element to `value(index)`, and gives them all to every thread. The n-th thread
    /// computes the n-th, and so on round the block. Values are never dropped.
    ///
    /// Every thread of the block must come to this call, or a safe kernel does not compile.
    #[inline(always)]
    pub fn fill(&mut self, mut value: impl FnMut(usize) -> T) -> &[T; N] {
        let start = self.0.start;
        // SAFETY: the element is inside, and no other thread touches it between the barriers.
        fill([start.cast()], N, |index| unsafe { start.add(index).write(value(index)) });
        // SAFETY: all are written, and no thread writes again until this one's borrow has ended.
        unsafe { &*start.cast() }
    }

    /// Fills two arrays for the barriers of one.
    #[inline(always)]
    pub fn fill_with<'s, U: Send + Sync + 'static>(
        &'s mut self,
        other: &'s mut Shared<'_, U, N>,
        mut values: impl FnMut(usize) -> (T, U),
    ) -> (&'s [T; N], &'s [U; N]) {
        let starts = (self.0.start, other.0.start);
        fill([starts.0.cast(), starts.1.cast()], N, |index| {
            let (first, second) = values(index);
            // SAFETY: as in `fill`, for both.
            unsafe { (starts.0.add(index).write(first), starts.1.add(index).write(second)) };
        });
        // SAFETY: as in `fill`, for both.
        unsafe { (&*starts.0.cast(), &*starts.1.cast()) }
    }

    /// The first element, for `unsafe` code that orders its own accesses with [`sync_block`].
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.start
    }
}

/// The shared memory that the launch asks for with `shared_bytes`, as far as whole elements fit. A
/// kernel takes at most one, as a parameter that the host does not pass.
pub struct DynamicShared<'a, T>(pub(crate) Span<'a, T>);

impl<T: Send + Sync + 'static> DynamicShared<'_, T> {
    /// The number of elements.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there are no elements.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.len == 0
    }

    /// As [`Shared::fill`].
    #[inline(always)]
    pub fn fill(&mut self, mut value: impl FnMut(usize) -> T) -> &[T] {
        let (start, len) = (self.0.start, self.0.len);
        // SAFETY: as in `Shared::fill`.
        fill([start.cast()], len, |index| unsafe { start.add(index).write(value(index)) });
        // SAFETY: as in `Shared::fill`.
        unsafe { slice::from_raw_parts(start, len) }
    }

    /// As [`Shared::as_mut_ptr`].
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.start
    }
}

/// A matrix in the block's shared memory. A kernel takes it as a parameter, which the host does
/// not pass. A `STRIDE` above `COLUMNS` pads the rows, so that a column lies in several banks.
pub struct SharedTile<'a, T, const ROWS: usize, const COLUMNS: usize, const STRIDE: usize = COLUMNS>(
    pub(crate) *mut [[T; STRIDE]; ROWS],
    pub(crate) PhantomData<&'a mut T>,
);

impl<T, const ROWS: usize, const COLUMNS: usize, const STRIDE: usize>
    SharedTile<'_, T, ROWS, COLUMNS, STRIDE>
where
    T: Send + Sync + 'static,
{
    /// As [`Shared::fill`], row by row, with `value([row, column])`.
    #[inline(always)]
    pub fn fill(&mut self, mut value: impl FnMut([usize; 2]) -> T) -> Matrix<'_, T> {
        fill([self.0.cast()], ROWS * COLUMNS, |index| {
            let at = Self::place(index);
            // SAFETY: the place is inside, and no other thread touches it between the barriers.
            unsafe { self.write(at, value(at)) }
        });
        // SAFETY: it has just been filled.
        unsafe { self.view() }
    }

    /// Fills two tiles for the barriers of one.
    #[inline(always)]
    pub fn fill_with<'s, U: Send + Sync + 'static, const OTHER_STRIDE: usize>(
        &'s mut self,
        other: &'s mut SharedTile<'_, U, ROWS, COLUMNS, OTHER_STRIDE>,
        mut values: impl FnMut([usize; 2]) -> (T, U),
    ) -> (Matrix<'s, T>, Matrix<'s, U>) {
        fill([self.0.cast(), other.0.cast()], ROWS * COLUMNS, |index| {
            let at = Self::place(index);
            let (first, second) = values(at);
            // SAFETY: as in `fill`, for both.
            unsafe { (self.write(at, first), other.write(at, second)) };
        });
        // SAFETY: both have just been filled.
        unsafe { (self.view(), other.view()) }
    }

    /// As [`Shared::as_mut_ptr`].
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.0.cast()
    }

    #[inline(always)]
    fn place(index: usize) -> [usize; 2] {
        // In 32 bits, LLVM sees the thread's own position in these.
        [index as u32 / COLUMNS as u32, index as u32 % COLUMNS as u32].map(|it| it as usize)
    }

    /// # Safety
    ///
    /// The place is inside, and no other thread touches it.
    #[inline(always)]
    unsafe fn write(&self, [row, column]: [usize; 2], value: T) {
        const { assert!(STRIDE >= COLUMNS, "the rows of a tile cannot overlap") };
        // SAFETY: the caller's promise.
        unsafe { self.0.cast::<T>().add(row * STRIDE).add(column).write(value) }
    }

    /// # Safety
    ///
    /// The block has filled it.
    #[inline(always)]
    unsafe fn view(&self) -> Matrix<'_, T> {
        // SAFETY: all are written, and no thread writes again until this one's borrow has ended.
        unsafe { Matrix::with_stride(self.0.cast(), [ROWS, COLUMNS], STRIDE) }
    }
}

/// For calling a kernel on the host.
#[cfg(not(target_os = "cuda"))]
mod on_the_host {
    use super::*;

    impl<'a, T, const N: usize> From<&'a mut [T; N]> for Shared<'a, T, N> {
        fn from(values: &'a mut [T; N]) -> Self {
            Self(Span::of(values))
        }
    }

    impl<'a, T> From<&'a mut [T]> for DynamicShared<'a, T> {
        fn from(values: &'a mut [T]) -> Self {
            Self(Span::of(values))
        }
    }

    impl<'a, T, const ROWS: usize, const COLUMNS: usize, const STRIDE: usize>
        From<&'a mut [[T; STRIDE]; ROWS]> for SharedTile<'a, T, ROWS, COLUMNS, STRIDE>
    {
        fn from(rows: &'a mut [[T; STRIDE]; ROWS]) -> Self {
            Self(rows, PhantomData)
        }
    }
}
