//! Sums.

use gpukernel_device::{PerBlock, block, global_id, kernel};

/// Sets each of `sums` to the sum of one block's 256 `values`.
#[kernel(block = 256, dimensions = 1)]
pub fn block_sums(values: &[f32], sums: PerBlock<f32>) {
    let value = values.get(global_id().x).copied().unwrap_or(0.0);
    let sum = block::reduce(value, |a, b| a + b);
    if let Some(own) = sums.own() {
        *own = sum;
    }
}
