//! What the lanes of a subgroup, NVIDIA's warp or AMD's wave, do together.
//!
//! All lanes that have not returned must make the same call, or a GPU may hang; the cpu target
//! reports that. A lane that is not there gives a value that means nothing.

use crate::position::Turn;
use crate::{Words, interface};

/// The number of lanes in a full subgroup: 32 or 64, and 1 on the host.
#[inline(always)]
pub fn size() -> u32 {
    interface::subgroup_size()
}

/// This thread's place in its subgroup.
#[inline(always)]
pub fn lane() -> u32 {
    Turn::of_thread_in_block().index as u32 % size()
}

/// This subgroup's place in its block.
#[inline(always)]
pub fn index() -> u32 {
    Turn::of_thread_in_block().index as u32 / size()
}

/// The number of subgroups in a block. The last may lack some lanes.
#[inline(always)]
pub fn count() -> u32 {
    (Turn::of_thread_in_block().count as u32).div_ceil(size())
}

/// The number of lanes that this subgroup has.
#[inline(always)]
pub fn lanes() -> u32 {
    if all_are_full() {
        size()
    } else {
        size().min(Turn::of_thread_in_block().count as u32 - index() * size())
    }
}

#[inline(always)]
fn all_are_full() -> bool {
    (Turn::of_thread_in_block().count as u32).is_multiple_of(size())
}

#[inline(always)]
fn everyone() -> u64 {
    u64::MAX >> (64 - size())
}

/// The `value` of another lane, counted round the subgroup.
#[inline(always)]
pub fn shuffle<T: Words>(value: T, lane: u32) -> T {
    value.map_words(&mut |word| interface::shuffle_idx(everyone(), word, lane % size()))
}

macro_rules! by_distance {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name<T: Words>(value: T, distance: u32) -> T {
            // NVIDIA's chips would look only at the low bits.
            let distance = if distance < size() { distance } else { 0 };
            value.map_words(&mut |word| interface::$name(everyone(), word, distance))
        }
    )*};
}

by_distance! {
    /// The `value` of the lane `lane() ^ distance`, or this lane's own if that is past the end.
    shuffle_xor
    /// The `value` of the lane `lane() - distance`, or this lane's own if that is before the start.
    shuffle_up
    /// The `value` of the lane `lane() + distance`, or this lane's own if that is past the end.
    shuffle_down
}

/// A bit for each lane that votes yes.
#[inline(always)]
pub fn ballot(vote: bool) -> u64 {
    interface::ballot(everyone(), vote)
}

/// Whether some lane votes yes.
#[inline(always)]
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// Whether every lane votes yes.
#[inline(always)]
pub fn all(vote: bool) -> bool {
    !any(!vote)
}

/// 1, 2, 4 and so on, below the size of a subgroup.
#[inline(always)]
fn distances() -> impl Iterator<Item = u32> {
    (0..size().ilog2()).map(|step| 1 << step)
}

/// As [`reduce`], but only the first lane gets the result.
#[inline(always)]
pub(crate) fn reduce_to_first<T: Words>(mut value: T, combine: &impl Fn(T, T) -> T) -> T {
    for distance in distances() {
        let later = shuffle_down(value, distance);
        // What the last lanes of a full subgroup combine never reaches the first.
        if all_are_full() || lane() + distance < lanes() {
            value = combine(value, later);
        }
    }
    value
}

/// The values of all lanes, in their order, combined by an associative function.
///
/// Some calls of `combine` are in vain, and get one value twice.
#[inline(always)]
pub fn reduce<T: Words>(value: T, combine: impl Fn(T, T) -> T) -> T {
    shuffle(reduce_to_first(value, &combine), 0)
}

/// The values of the lanes up to and with this one, combined by an associative function.
#[inline(always)]
pub fn scan<T: Words>(mut value: T, combine: impl Fn(T, T) -> T) -> T {
    for distance in distances() {
        let earlier = shuffle_up(value, distance);
        if lane() >= distance {
            value = combine(earlier, value);
        }
    }
    value
}
