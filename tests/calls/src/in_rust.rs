//! Safe kernels, for the tests of what safe code can do.

use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gpukernel_device::{Split, kernel, sync_grid};

#[kernel]
pub(crate) fn add(x: &[u32], y: Split<u32>) {
    y.each().for_each(|(i, y)| *y += x[i]);
}

/// Gives each thread the number of all that have ever come here.
#[kernel]
pub(crate) fn count(y: Split<u32>) {
    static THREADS: AtomicU32 = AtomicU32::new(0);
    THREADS.fetch_add(1, Relaxed);
    sync_grid();
    y.each().for_each(|(_, y)| *y = THREADS.load(Relaxed));
}
