//! Counting with atomics.

use gpukernel_device::{Atomic, Shared, block, global_id, kernel, sync_block};

/// Adds to `counts[v]` how often the byte `v` is in `data`. The grid can have any size: each block
/// counts its part in shared memory, where atomics are cheap, and then adds that to the result.
#[kernel(block = 256, dimensions = 1)]
pub fn count_bytes(data: &[u8], counts: &[Atomic<i32>], mut bins: Shared<Atomic<i32>, 256>) {
    let bins = bins.fill(|_| Atomic::default());
    let mut at = global_id().x;
    while let Some(&byte) = data.get(at) {
        bins[usize::from(byte)].fetch_add(1);
        at += block::count() * 256;
    }
    sync_block();
    let bin = block::thread_index();
    counts[bin].fetch_add(bins[bin].load());
}
