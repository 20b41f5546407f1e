//! The buffers of the CPU, and which memory an address belongs to.

use std::alloc::{self, Layout};
use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use gpukernel_model::Role;
use smallvec::SmallVec;

use crate::driver::Dispatch;

/// The least bytes on either side of a buffer that belong to nothing.
const MARGIN: usize = 256;

/// How much freed memory is held back, so that nothing else gets its addresses.
const HELD_BYTES: usize = 64 << 20;

/// No system maps anything below this.
pub(super) const NULL_BYTES: u64 = 4096;

/// Above every address, and low enough that an object's sums cannot overflow.
const END: u64 = 1 << 60;

struct Buffer {
    bytes: u64,
    /// With its margins.
    layout: Layout,
    is_freed: bool,
}

struct Buffers {
    by_address: BTreeMap<u64, Buffer>,
    /// The oldest first.
    freed: VecDeque<u64>,
    freed_bytes: usize,
}

static BUFFERS: Mutex<Buffers> =
    Mutex::new(Buffers { by_address: BTreeMap::new(), freed: VecDeque::new(), freed_bytes: 0 });

fn buffers() -> MutexGuard<'static, Buffers> {
    BUFFERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn margin(layout: Layout) -> usize {
    layout.align().max(MARGIN)
}

pub(super) fn allocate(wanted: Layout) -> Option<u64> {
    let layout =
        Layout::from_size_align(wanted.size().checked_add(2 * margin(wanted))?, wanted.align())
            .ok()?;
    // SAFETY: the size is not 0.
    let start = Some(unsafe { alloc::alloc(layout) }.expose_provenance()).filter(|&it| it != 0)?;
    let address = (start + margin(layout)) as u64;
    buffers()
        .by_address
        .insert(address, Buffer { bytes: wanted.size() as u64, layout, is_freed: false });
    Some(address)
}

/// # Safety
///
/// `allocate` gave `address`, and nothing uses it any more.
pub(super) unsafe fn free(address: u64) {
    let Buffers { by_address, freed, freed_bytes } = &mut *buffers();
    let Some(buffer) = by_address.get_mut(&address) else { return };
    buffer.is_freed = true;
    *freed_bytes += buffer.layout.size();
    // One that is too large to hold takes no others with it.
    if buffer.layout.size() > HELD_BYTES {
        freed.push_front(address)
    } else {
        freed.push_back(address)
    }
    while *freed_bytes > HELD_BYTES
        && let Some(oldest) = freed.pop_front()
    {
        let Some(Buffer { layout, .. }) = by_address.remove(&oldest) else { continue };
        *freed_bytes -= layout.size();
        // SAFETY: `allocate` got this block with this layout.
        unsafe { alloc::dealloc(super::pointer(oldest - margin(layout) as u64), layout) };
    }
}

/// What lies at an address.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Area {
    Null,
    Freed,
    /// These addresses, which it is among or just beside.
    Buffer(Range<u64>),
    /// None of ours, in all this range.
    Foreign(Range<u64>),
}

pub(super) fn area(address: u64) -> Area {
    if !(NULL_BYTES..END).contains(&address) {
        return Area::Null;
    }
    let all = &buffers().by_address;
    let whole = |(&start, buffer): (&u64, &Buffer)| {
        let first = start - margin(buffer.layout) as u64;
        first..first + buffer.layout.size() as u64
    };
    let (before, after) = (all.range(..=address).next_back(), all.range(address + 1..).next());
    match before.into_iter().chain(after).find(|&it| whole(it).contains(&address)) {
        Some((_, buffer)) if buffer.is_freed => Area::Freed,
        Some((&start, buffer)) => Area::Buffer(start..start + buffer.bytes),
        None => Area::Foreign(
            before.map_or(NULL_BYTES, |it| whole(it).end)..after.map_or(END, |it| whole(it).start),
        ),
    }
}

/// The memory behind each slot of a launch's arguments.
#[derive(Default)]
pub(super) struct Extents {
    /// As an object reads them: the pointer's offset in its memory, and the size of that.
    pub(super) numbers: SmallVec<[[u64; 2]; 32]>,
    pub(super) areas: SmallVec<[Area; 32]>,
}

impl Extents {
    pub(super) fn of(dispatch: &Dispatch) -> Self {
        let mut extents = Self::default();
        for (index, param) in dispatch.kernel.params.iter().enumerate() {
            // One that came as an address may reach whatever lies there.
            let owned = (dispatch.lent)(index);
            for slot in &param.slots {
                let bytes =
                    dispatch.arguments.get(slot.offset as usize..).and_then(<[u8]>::first_chunk);
                let pointer =
                    bytes.filter(|_| slot.size == 8).map_or(0, |it| u64::from_le_bytes(*it));
                let area = match owned.clone() {
                    Some(range) => Area::Buffer(range),
                    None if matches!(slot.role, Role::Pointer | Role::Value) => area(pointer),
                    None => Area::Null,
                };
                extents.numbers.push(match &area {
                    Area::Buffer(range) | Area::Foreign(range)
                        if (range.start..=range.end).contains(&pointer) =>
                    {
                        [pointer - range.start, range.end - range.start]
                    }
                    // A pointer beside a buffer, from which a kernel may step back in.
                    Area::Buffer(_) if owned.is_none() => [pointer, END],
                    _ => [0, 0],
                });
                extents.areas.push(area);
            }
        }
        extents
    }
}
