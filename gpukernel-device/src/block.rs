//! What the threads of a block compute together.
//!
//! Every thread of the block must come to the same call, or a safe kernel does not compile. Blocks of
//! any size and shape will do.

use crate::interface::{barrier, shared_variable, together};
use crate::position::Turn;
use crate::{Words, subgroup};

/// 1024 threads in subgroups of 32.
const MAX_SUBGROUPS: usize = 32;

/// This thread's place in its block, with x counted first.
#[inline(always)]
pub fn thread_index() -> usize {
    Turn::of_thread_in_block().index
}

/// The number of threads in a block.
#[inline(always)]
pub fn threads() -> usize {
    Turn::of_thread_in_block().count
}

/// This block's place in the grid, with x counted first.
#[inline(always)]
pub fn index() -> usize {
    Turn::of_block().index
}

/// The number of blocks in the grid.
#[inline(always)]
pub fn count() -> usize {
    Turn::of_block().count
}

/// The numbers below `end` that fall to this thread, when they are dealt out round the block.
#[inline(always)]
pub fn share(end: usize) -> impl Iterator<Item = usize> + Clone {
    Turn::of_thread_in_block().share(end)
}

/// Combines a `part` from the lane `owner` of each subgroup. Gives the total, and that of the
/// subgroups before this one, which means nothing in the first.
#[inline(always)]
fn across_subgroups<T: Words>(part: T, owner: u32, combine: &impl Fn(T, T) -> T) -> (T, T) {
    if cfg!(not(target_os = "cuda")) {
        return (part, part);
    }
    let parts = shared_variable::<[T; MAX_SUBGROUPS], { usize::MAX }>().cast::<T>();
    together(parts.cast());
    barrier();
    if subgroup::lane() == owner {
        // SAFETY: one thread writes each element, and the barrier has ended all earlier reads.
        unsafe { parts.add(subgroup::index() as usize).write(part) };
    }
    barrier();
    // SAFETY: each subgroup has written its element. `combine` may come here too, and overwrite
    // them, but only behind a barrier and with other values of this type.
    let read = |index: u32| unsafe { parts.add(index as usize).read() };
    let mut total = read(0);
    let mut before = total;
    for index in 1..subgroup::count() {
        if index == subgroup::index() {
            before = total;
        }
        total = combine(total, read(index));
    }
    (total, before)
}

/// The values of all threads, in their order, combined by an associative function.
///
/// Some calls of `combine` are in vain, and get one value twice.
///
/// ```
/// let sum = gpukernel_device::block::reduce(1.5, |a, b| a + b);
/// # assert_eq!(sum, 1.5);
/// ```
#[inline(always)]
pub fn reduce<T: Words>(value: T, combine: impl Fn(T, T) -> T) -> T {
    across_subgroups(subgroup::reduce_to_first(value, &combine), 0, &combine).0
}

/// The values of the threads up to and with this one, combined by an associative function; and
/// those of all threads.
#[inline(always)]
pub fn scan<T: Words>(value: T, combine: impl Fn(T, T) -> T) -> (T, T) {
    let within = subgroup::scan(value, &combine);
    let (total, before) = across_subgroups(within, subgroup::lanes() - 1, &combine);
    (if subgroup::index() == 0 { within } else { combine(before, within) }, total)
}
