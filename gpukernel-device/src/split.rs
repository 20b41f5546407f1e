//! Flat memory that a launch divides among its threads or blocks.
//!
//! Every thread gets a handle to all of the memory. The division is fixed by the handle's type, so
//! threads cannot disagree on it, and using it up is the only safe way to an element.

use core::marker::PhantomData;
use core::slice;

use crate::position::Turn;

/// Elements that all threads of a launch hold, with the borrow that the host gave for them.
pub(crate) struct Span<'a, T> {
    pub(crate) start: *mut T,
    pub(crate) len: usize,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T> Span<'a, T> {
    #[inline(always)]
    pub(crate) fn new(start: *mut T, len: usize) -> Self {
        Self { start, len, borrow: PhantomData }
    }

    #[inline(always)]
    pub(crate) fn of(values: &'a mut [T]) -> Self {
        Self::new(values.as_mut_ptr(), values.len())
    }

    #[inline(always)]
    pub(crate) fn reborrow(&mut self) -> Span<'_, T> {
        Span::new(self.start, self.len)
    }

    /// # Safety
    ///
    /// The range is inside, and no other reference of any thread overlaps it.
    #[inline(always)]
    pub(crate) unsafe fn range(&self, first: usize, len: usize) -> &'a mut [T] {
        // SAFETY: the caller's promise.
        unsafe { slice::from_raw_parts_mut(self.start.add(first), len) }
    }

    /// # Safety
    ///
    /// No one else takes the same turn, for as long as the elements are borrowed.
    #[inline(always)]
    pub(crate) unsafe fn deal(self, turn: Turn) -> impl Iterator<Item = (usize, &'a mut T)> {
        // SAFETY: each index is below the length, comes once, and falls to no other turn.
        turn.share(self.len).map(move |index| (index, unsafe { &mut *self.start.add(index) }))
    }
}

macro_rules! flat {
    ($($name:ident $(<const $size:ident>)?),*) => {$(
        impl<T $(, const $size: usize)?> $name<'_, T $(, $size)?> {
            /// The number of elements, of all threads together.
            #[inline(always)]
            pub fn len(&self) -> usize {
                self.0.len
            }

            /// Whether there are no elements.
            #[inline(always)]
            pub fn is_empty(&self) -> bool {
                self.0.len == 0
            }

            /// A handle to use up, leaving this one for another pass.
            #[inline(always)]
            pub fn reborrow(&mut self) -> $name<'_, T $(, $size)?> {
                $name(self.0.reborrow())
            }

            /// The first element, for `unsafe` code that divides them in its own way.
            #[inline(always)]
            pub fn as_mut_ptr(&mut self) -> *mut T {
                self.0.start
            }
        }

        /// For calling a kernel on the host, where the one thread has every element.
        impl<'a, T $(, const $size: usize)?> From<&'a mut [T]> for $name<'a, T $(, $size)?> {
            fn from(values: &'a mut [T]) -> Self {
                Self(Span::of(values))
            }
        }
    )*};
}

flat!(Split, Chunks<const N>, PerBlock);

/// Memory whose elements are divided among the threads. The host passes `&mut buffer`.
pub struct Split<'a, T>(pub(crate) Span<'a, T>);

impl<'a, T> Split<'a, T> {
    /// This thread's elements, with their indices. Over a launch of any shape, every element is
    /// given exactly once: the n-th thread has the n-th, and so on round the grid.
    #[inline(always)]
    pub fn each(self) -> impl Iterator<Item = (usize, &'a mut T)> {
        // SAFETY: each thread has one handle, and a turn of its own.
        unsafe { self.0.deal(Turn::of_thread()) }
    }

    /// For the n-th thread, the n-th element if there is one. This is for a launch that has a thread
    /// for each element.
    #[inline(always)]
    pub fn own(self) -> Option<&'a mut T> {
        self.each().next().map(|(_, element)| element)
    }
}

/// Memory whose chunks of `N` elements are divided among the threads. The host passes
/// `&mut buffer`.
pub struct Chunks<'a, T, const N: usize>(pub(crate) Span<'a, T>);

impl<'a, T, const N: usize> Chunks<'a, T, N> {
    /// This thread's chunks, each with the index of its first element. The last may be short.
    #[inline(always)]
    pub fn each(self) -> impl Iterator<Item = (usize, &'a mut [T])> {
        const { assert!(N > 0, "a chunk cannot be empty") };
        Turn::of_thread().share(self.0.len.div_ceil(N)).map(move |chunk| {
            let first = chunk * N;
            // SAFETY: the chunk is inside, comes once, and falls to no other thread.
            (first, unsafe { self.0.range(first, N.min(self.0.len - first)) })
        })
    }
}

/// Memory with an element for each block, such as its sum. The host passes `&mut buffer`.
pub struct PerBlock<'a, T>(pub(crate) Span<'a, T>);

impl<'a, T> PerBlock<'a, T> {
    /// For the first thread of the n-th block, the n-th element if there is one.
    #[inline(always)]
    pub fn own(self) -> Option<&'a mut T> {
        let block = Turn::of_block().index;
        if Turn::of_thread_in_block().index != 0 || block >= self.0.len {
            return None;
        }
        // SAFETY: the element is inside, and only this thread of this block gets it.
        Some(unsafe { &mut *self.0.start.add(block) })
    }
}
