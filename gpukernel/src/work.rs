//! The way of all work onto a stream: after the work that it conflicts with, and before the next.

use std::sync::{Arc, PoisonError};

use smallvec::SmallVec;

use crate::Result;
use crate::allocation::{Allocation, Owner};
use crate::stream::StreamState;

/// What a piece of work does with some memory.
#[derive(Clone, Copy)]
pub(crate) struct Use<'a> {
    pub(crate) owner: Owner<'a>,
    pub(crate) writes: bool,
    /// Whether no borrow keeps other threads' calls away, so that the memory's gate has to.
    pub(crate) is_unborrowed: bool,
}

/// Puts `work` on `stream`, in order with all other work on the memory that it uses.
#[inline]
pub(crate) fn submit(
    stream: &Arc<StreamState>,
    uses: &[Use],
    mut work: impl FnMut() -> Result<()>,
) -> Result<()> {
    let order = || uses.iter().try_for_each(|it| it.owner.order(stream, it.writes));
    gated(uses, || {
        order()?;
        work()?;
        // In between, another thread may have used another part of the memory.
        order()
    })
}

/// Runs `body` inside the gates of the memory that needs one.
#[inline]
pub(crate) fn gated(uses: &[Use], mut body: impl FnMut() -> Result<()>) -> Result<()> {
    let mut gates = uses.iter().filter_map(|it| {
        Some((it.owner.allocation().filter(|it| it.needs_gate())?, it.is_unborrowed))
    });
    let Some(first) = gates.next() else { return body() };
    // All threads take them in one order.
    let mut gates: SmallVec<[_; 64]> = gates.chain([first]).collect();
    gates.sort_unstable_by_key(|&(allocation, is_alone)| (Arc::as_ptr(allocation), !is_alone));
    gates.dedup_by_key(|it| Arc::as_ptr(it.0));
    inside(&gates, &mut body)
}

fn inside(gates: &[(&Arc<Allocation>, bool)], body: &mut dyn FnMut() -> Result<()>) -> Result<()> {
    /// How many guards one frame holds. A graph may use thousands of buffers.
    const AT_ONCE: usize = 32;
    if gates.is_empty() {
        return body();
    }
    let (these, rest) = gates.split_at(gates.len().min(AT_ONCE));
    let _guards: [_; AT_ONCE] = std::array::from_fn(|index| {
        these.get(index).map(|&(allocation, is_alone)| match is_alone {
            true => Ok(allocation.gate.write().unwrap_or_else(PoisonError::into_inner)),
            false => Err(allocation.gate.read().unwrap_or_else(PoisonError::into_inner)),
        })
    });
    inside(rest, body)
}
