//! Memory with rows and columns: to read, or divided among a launch as in `split`.

use core::marker::PhantomData;
use core::ops::Index;
use core::slice;

use crate::position::{Turn, block_dim, global_id, grid_dim};
use crate::split::Span;

/// A matrix to read. The host passes `buffer.shaped([rows, columns])`.
pub struct Matrix<'a, T> {
    start: *const T,
    shape: [usize; 2],
    stride: usize,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T> Matrix<'a, T> {
    /// `values`, row by row.
    ///
    /// # Panics
    ///
    /// If the shape has another number of elements.
    #[inline]
    #[track_caller]
    pub fn new(values: &'a [T], shape: [usize; 2]) -> Self {
        check_shape(shape, values.len());
        // SAFETY: the slice has these rows.
        unsafe { Self::with_stride(values.as_ptr(), shape, shape[1]) }
    }

    /// # Safety
    ///
    /// Each row, `stride` elements after the last, can be borrowed for `'a`.
    #[inline(always)]
    pub(crate) unsafe fn with_stride(start: *const T, shape: [usize; 2], stride: usize) -> Self {
        Self { start, shape, stride, borrow: PhantomData }
    }

    /// The numbers of rows and of columns.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The element at `[row, column]`, if that is inside.
    #[inline(always)]
    pub fn get(&self, [row, column]: [usize; 2]) -> Option<&'a T> {
        if (row >= self.shape[0]) | (column >= self.shape[1]) {
            return None;
        }
        // SAFETY: it is in one of the rows.
        Some(unsafe { &*self.start.add(row * self.stride).add(column) })
    }

    /// One row.
    ///
    /// # Panics
    ///
    /// If there is no such row.
    #[inline(always)]
    #[track_caller]
    pub fn row(&self, row: usize) -> &'a [T] {
        let [rows, columns] = self.shape;
        assert!(row < rows, "row {row} is out of bounds for a matrix of {rows} rows");
        // SAFETY: it is one of the rows.
        unsafe { slice::from_raw_parts(self.start.add(row * self.stride), columns) }
    }
}

impl<T> Index<[usize; 2]> for Matrix<'_, T> {
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, at: [usize; 2]) -> &T {
        let shape = self.shape;
        let Some(element) = self.get(at) else {
            panic!("index {at:?} is out of bounds for a matrix of shape {shape:?}")
        };
        element
    }
}

impl<T> Clone for Matrix<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Matrix<'_, T> {}

#[inline]
#[track_caller]
fn check_shape([rows, columns]: [usize; 2], len: usize) {
    assert!(rows.checked_mul(columns) == Some(len), "{len} elements are not {rows} by {columns}");
}

macro_rules! shaped {
    ($($name:ident [$($size:ident),*]),*) => {$(
        impl<'a, T $(, const $size: usize)*> $name<'a, T $(, $size)*> {
            /// `values`, row by row, for calling a kernel on the host.
            ///
            /// # Panics
            ///
            /// If the shape has another number of elements.
            #[track_caller]
            pub fn new(values: &'a mut [T], shape: [usize; 2]) -> Self {
                check_shape(shape, values.len());
                Self(Span::of(values), shape)
            }

            /// The numbers of rows and of columns.
            #[inline(always)]
            pub fn shape(&self) -> [usize; 2] {
                self.1
            }

            /// A handle to use up, leaving this one for another pass.
            #[inline(always)]
            pub fn reborrow(&mut self) -> $name<'_, T $(, $size)*> {
                $name(self.0.reborrow(), self.1)
            }

            /// The first element, for `unsafe` code that divides them in its own way.
            #[inline(always)]
            pub fn as_mut_ptr(&mut self) -> *mut T {
                self.0.start
            }
        }
    )*};
}

shaped!(Rows[], BlockRows[], Tiles[ROWS, COLUMNS]);

/// A matrix whose rows are divided among the threads. The host passes
/// `buffer.shaped_mut([rows, columns])`.
pub struct Rows<'a, T>(pub(crate) Span<'a, T>, pub(crate) [usize; 2]);

impl<'a, T> Rows<'a, T> {
    /// This thread's rows, with their numbers. Over any launch, every row is given exactly once.
    #[inline(always)]
    pub fn each(self) -> impl Iterator<Item = (usize, &'a mut [T])> {
        let Self(span, [rows, columns]) = self;
        // SAFETY: the row is inside, comes once, and falls to no other thread.
        let take = move |row| (row, unsafe { span.range(row * columns, columns) });
        Turn::of_thread().share(rows).map(take)
    }
}

/// A matrix whose rows are divided among the blocks, and each row among its block's threads. The
/// host passes `buffer.shaped_mut([rows, columns])`.
pub struct BlockRows<'a, T>(pub(crate) Span<'a, T>, pub(crate) [usize; 2]);

impl<'a, T> BlockRows<'a, T> {
    /// This block's rows, with their numbers. All its threads get the same, so a loop over them
    /// can hold a barrier or a reduction.
    #[inline(always)]
    pub fn each(self) -> impl Iterator<Item = (usize, BlockRow<'a, T>)> {
        let Self(span, [rows, columns]) = self;
        Turn::of_block().share(rows).map(move |row| {
            // SAFETY: the row is inside.
            (row, BlockRow(Span::new(unsafe { span.start.add(row * columns) }, columns)))
        })
    }
}

/// One of [`BlockRows`].
pub struct BlockRow<'a, T>(Span<'a, T>);

impl<T> BlockRow<'_, T> {
    /// This thread's elements, with their columns. They are the same in every pass.
    #[inline(always)]
    pub fn each(&mut self) -> impl Iterator<Item = (usize, &mut T)> {
        // SAFETY: only this block has the row, and each of its threads one handle and one turn.
        unsafe { self.0.reborrow().deal(Turn::of_thread_in_block()) }
    }
}

/// A matrix with the grid laid over it, x along its rows, and a tile of `ROWS` by `COLUMNS` for
/// each thread. The host passes `buffer.shaped_mut([rows, columns])`.
pub struct Tiles<'a, T, const ROWS: usize = 1, const COLUMNS: usize = 1>(
    pub(crate) Span<'a, T>,
    pub(crate) [usize; 2],
);

impl<'a, T, const ROWS: usize, const COLUMNS: usize> Tiles<'a, T, ROWS, COLUMNS> {
    /// The thread's turns down and across. Further layers of the grid lie below the first.
    #[inline(always)]
    fn turns() -> [Turn; 2] {
        const { assert!(matches!((ROWS, COLUMNS), (1..=1024, 1..=1024)), "a tile has no such size") };
        let (id, block, grid) = (global_id(), block_dim(), grid_dim());
        let along =
            |index, block: u32, grid: u32| Turn { index, count: block as usize * grid as usize };
        let down = along(id.y, block.y, grid.y).within(along(id.z, block.z, grid.z));
        [down, along(id.x, block.x, grid.x)]
    }

    /// # Safety
    ///
    /// The element is in a tile of this thread, and is not borrowed.
    #[inline(always)]
    unsafe fn element(&self, [row, column]: [usize; 2]) -> Option<&'a mut T> {
        let [rows, columns] = self.1;
        if (row >= rows) | (column >= columns) {
            return None;
        }
        // SAFETY: it is inside, and the caller's promise.
        Some(unsafe { &mut *self.0.start.add(row * columns).add(column) })
    }

    /// The `[row, column]` at which the tile under this thread starts.
    #[inline(always)]
    pub fn origin(&self) -> [usize; 2] {
        // A grid is less than 2⁴² threads long, and less than that high and deep together.
        let [down, across] = Self::turns();
        [down.index * ROWS, across.index * COLUMNS]
    }

    /// The element at `[row, column]` of the tile under this thread, if the matrix reaches there.
    #[inline(always)]
    pub fn get_mut(&mut self, [row, column]: [usize; 2]) -> Option<&mut T> {
        if row >= ROWS || column >= COLUMNS {
            return None;
        }
        let [top, left] = self.origin();
        // SAFETY: it is in this thread's tile, and borrows the handle.
        unsafe { self.element([top + row, left + column]) }
    }

    /// The elements of all this thread's tiles, with their places in the matrix. A grid that is too
    /// small is laid down again and again, so every element is given exactly once.
    #[inline]
    pub fn each(self) -> impl Iterator<Item = ([usize; 2], &'a mut T)> {
        let ([down, across], [rows, columns]) = (Self::turns(), self.1);
        let lefts = across.share(columns.div_ceil(COLUMNS));
        let tops = down.share(if columns == 0 { 0 } else { rows.div_ceil(ROWS) });
        let tiles = tops.flat_map(move |y| lefts.clone().map(move |x| [y * ROWS, x * COLUMNS]));
        let places = tiles.flat_map(|[top, left]| {
            (0..ROWS * COLUMNS).map(move |at| [top + at / COLUMNS, left + at % COLUMNS])
        });
        // SAFETY: each place is in one of this thread's tiles, and comes once.
        places.filter_map(move |at| Some((at, unsafe { self.element(at) }?)))
    }
}

impl<'a, T> Tiles<'a, T> {
    /// The element under this thread, if the matrix reaches there.
    #[inline(always)]
    pub fn own(self) -> Option<&'a mut T> {
        // SAFETY: it is this thread's tile, and the handle is used up.
        unsafe { self.element(self.origin()) }
    }
}
