//! The stacks of fibers, kept between launches because mapping one costs more than most blocks.

use std::io;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use corosensei::stack::DefaultStack;

/// What a stack has beyond the kernel's fixed private memory: for spills, calls into the C
/// library, and arrays whose size is known only at run time. Untouched pages cost nothing.
const HEADROOM: usize = 256 * 1024;

/// A stack and its guard page are two mappings, and Linux gives a process 65530 by default.
pub(super) const PLENTY: usize = 16 * 1024;

struct Pool {
    /// The idle stacks, which all have `size` bytes.
    idle: Vec<DefaultStack>,
    size: usize,
    lent: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool { idle: Vec::new(), size: 0, lent: 0 });

static RETURNED: Condvar = Condvar::new();

fn pool() -> MutexGuard<'static, Pool> {
    POOL.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stacks on loan from the pool.
pub(super) struct Stacks {
    stacks: Vec<DefaultStack>,
    size: usize,
    count: usize,
}

impl Stacks {
    /// Takes `count` stacks, each with room for `private_bytes`. Waits while other launches have
    /// too many.
    pub(super) fn take(count: usize, private_bytes: u64) -> crate::Result<Self> {
        let pool = RETURNED.wait_while(pool(), |pool| pool.lent + count > PLENTY);
        Self::take_from(pool.unwrap_or_else(PoisonError::into_inner), count, private_bytes).map_err(
            |error| crate::Error::Memory {
                reason: format!("cannot allocate the stacks of {count} threads: {error}"),
            },
        )
    }

    /// The same for a thread that only helps, and so can stay out when stacks are scarce.
    pub(super) fn take_if_plenty(count: usize, private_bytes: u64) -> Option<Self> {
        let pool = Some(pool()).filter(|pool| pool.lent + count <= PLENTY)?;
        Self::take_from(pool, count, private_bytes).ok()
    }

    fn take_from(mut pool: MutexGuard<Pool>, count: usize, private_bytes: u64) -> io::Result<Self> {
        let private_bytes = u32::try_from(private_bytes).or(Err(io::ErrorKind::OutOfMemory))?;
        let needed = (private_bytes as usize).next_multiple_of(HEADROOM) + HEADROOM;
        // Larger stacks serve too, unless one kernel's needs would burden all that follow.
        if !(needed..=needed * 4).contains(&pool.size) {
            pool.idle.clear();
            pool.size = needed;
        }
        pool.lent += count;
        let kept = pool.idle.len().saturating_sub(count);
        let mut loan = Self { stacks: pool.idle.split_off(kept), size: pool.size, count };
        drop(pool);
        while loan.stacks.len() < count {
            loan.stacks.push(DefaultStack::new(loan.size)?);
        }
        Ok(loan)
    }

    /// A loan of its own for `count` of them.
    pub(super) fn split_off(&mut self, count: usize) -> Self {
        self.count -= count;
        Self { stacks: self.stacks.split_off(self.count), size: self.size, count }
    }

    pub(super) fn iter_mut(&mut self) -> impl Iterator<Item = &mut DefaultStack> {
        self.stacks.iter_mut()
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut pool = pool();
        pool.lent -= self.count;
        if pool.size == self.size && pool.idle.len() < PLENTY {
            pool.idle.append(&mut self.stacks);
        }
        self.stacks.clear();
        RETURNED.notify_all();
    }
}
