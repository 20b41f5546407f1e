//! Allocations, and the copies and fills of them.

use std::ptr;

use crate::state::{INVALID_VALUE, current};
use crate::streams::Work;
use crate::{Event, Machine};

const OUT_OF_MEMORY: u32 = 2;
const NOT_SUPPORTED: u32 = 801;

pub(crate) const TOTAL_BYTES: usize = 1 << 30;

pub(crate) struct Allocation {
    device: usize,
    kind: Kind,
    bytes: Vec<u8>,
    /// Where in those it starts.
    start: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Device,
    Pooled,
    Variable,
    /// The host can follow the addresses of these two alone.
    Pinned,
    Managed,
}

/// Where a call says that one side of its copy is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Host,
    Device,
    Anywhere,
}

impl Machine {
    pub(crate) fn allocate(&mut self, bytes: usize, kind: Kind) -> Result<u64, u32> {
        match bytes {
            _ if kind == Kind::Pooled && self.lacks_pools => return Err(NOT_SUPPORTED),
            0 => return Err(INVALID_VALUE),
            TOTAL_BYTES.. => return Err(OUT_OF_MEMORY),
            _ => self.state.allocations += 1,
        }
        let mut all = vec![0xCD; bytes + 256];
        let start = all.as_ptr().align_offset(256);
        all.truncate(start + bytes);
        let address = match kind {
            Kind::Pinned | Kind::Managed => all[start..].as_mut_ptr().expose_provenance() as u64,
            _ => (0xAB_7AB0 + self.state.allocations) << 32 | 0x1234_5600,
        };
        self.state
            .memory
            .insert(address, Allocation { device: current(), kind, bytes: all, start });
        Ok(address)
    }

    /// Frees memory of one of these `kinds`, perhaps in the order of a stream.
    pub(crate) fn free(&mut self, address: u64, kinds: &[Kind], on: Option<usize>) {
        let freed = self.state.memory.remove(&address).expect("nothing is allocated there");
        assert!(kinds.contains(&freed.kind), "this call cannot free {:?} memory", freed.kind);
        assert!(on.is_some() || freed.device == current(), "the memory is another device's");
        let on = on.map(|it| self.stream(it));
        self.events.push(on.map_or(Event::Free(address), |it| Event::FreeOn(address, it)));
    }

    pub(crate) fn pin(&mut self, address: u64, is_on: bool) -> Result<(), u32> {
        let registered = &mut self.state.registered;
        let has_changed =
            if is_on { registered.insert(address) } else { registered.remove(&address) };
        has_changed.then_some(()).ok_or(INVALID_VALUE)
    }

    pub(crate) fn mapped(&self, address: u64) -> Result<u64, u32> {
        let is_pinned = self.state.memory.get(&address).is_some_and(|it| it.kind == Kind::Pinned);
        (is_pinned || self.state.registered.contains(&address))
            .then_some(address)
            .ok_or(INVALID_VALUE)
    }

    pub(crate) fn free_bytes(&self) -> usize {
        TOTAL_BYTES.saturating_sub(self.state.memory.values().map(|it| it.bytes.len()).sum())
    }

    /// Where the stand-in has `bytes` at `address`, and whether that is memory that it gave out.
    pub(crate) fn reach(&mut self, address: u64, bytes: usize, side: Side) -> (*mut u8, bool) {
        let found = self.state.memory.range_mut(..=address).next_back();
        let found =
            found.filter(|(start, it)| address - **start < (it.bytes.len() - it.start) as u64);
        let Some((first, Allocation { device, kind, bytes: all, start })) = found else {
            assert!(side != Side::Device && address >> 48 == 0, "nothing is allocated there");
            return (ptr::with_exposed_provenance_mut(address as usize), false);
        };
        assert!(side != Side::Host || *kind == Kind::Pinned, "the memory is not the host's");
        assert!(side != Side::Device || *device == current(), "the memory is another device's");
        (all[*start + (address - first) as usize..][..bytes].as_mut_ptr(), true)
    }

    pub(crate) fn copy(
        &mut self,
        to: (u64, Side),
        from: (u64, Side),
        bytes: usize,
        on: usize,
    ) -> Result<(), u32> {
        self.submit(on, Work::Copy { to, from, bytes })
    }

    pub(crate) fn fill(
        &mut self,
        at: u64,
        pattern: &[u8],
        count: usize,
        on: usize,
    ) -> Result<(), u32> {
        if !at.is_multiple_of(pattern.len() as u64) {
            return Err(INVALID_VALUE);
        }
        self.submit(on, Work::Fill { at, bytes: pattern.repeat(count) })
    }
}
