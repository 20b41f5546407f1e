//! Running sums, in two passes.

use gpukernel_device::{PerBlock, Split, block, kernel};

/// Replaces each block's 256 elements by their running sum, and sets `totals` to the last of each.
#[kernel(block = 256, dimensions = 1)]
pub fn within_blocks(x: Split<i32>, totals: PerBlock<i32>) {
    let element = x.own();
    let (sum, total) = block::scan(element.as_deref().copied().unwrap_or(0), |a, b| a + b);
    if let Some(element) = element {
        *element = sum;
    }
    if let Some(own) = totals.own() {
        *own = total;
    }
}

/// Adds to each block's elements the sum of all blocks before it, from the scanned `totals`.
#[kernel(block = 256, dimensions = 1)]
pub fn across_blocks(x: Split<i32>, totals: &[i32]) {
    if let Some((element, before)) = x.own().zip(totals.get(block::index().wrapping_sub(1))) {
        *element += before;
    }
}
