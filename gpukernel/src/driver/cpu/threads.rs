//! The host threads that help with launches.
//!
//! They are a pool of their own. In Rayon's global one, a launch would wait for the program's other
//! work, which may be waiting for the launch.

use std::sync::LazyLock;
use std::{panic, thread};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// `None` where no thread can be started, and the launching one does all the work.
static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
    ThreadPoolBuilder::new().thread_name(|index| format!("gpukernel-{index}")).build().ok()
});

/// How many threads can work on a launch.
pub(super) fn count() -> usize {
    POOL.as_ref().map_or(1, ThreadPool::current_num_threads)
}

/// Runs `lead` beside `helpers` calls of `help`, and waits for all of them.
pub(super) fn together(helpers: u64, help: impl Fn() + Sync, lead: impl FnOnce() + Send) {
    let Some(pool) = POOL.as_ref().filter(|_| helpers > 0) else { return lead() };
    let run = || {
        pool.in_place_scope(|scope| {
            (0..helpers).for_each(|_| scope.spawn(|_| help()));
            lead();
        });
    };
    if rayon_core::current_thread_index().is_none() {
        return run();
    }
    // A thread of another pool would take up that pool's jobs while it waits, under whatever locks
    // its caller holds.
    thread::scope(|scope| scope.spawn(run).join()).unwrap_or_else(|it| panic::resume_unwind(it));
}
