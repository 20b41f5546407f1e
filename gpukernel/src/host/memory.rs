//! The memory that host code allocates, and its copies and fills.

use std::alloc::Layout;
use std::collections::BTreeMap;
use std::ffi::{c_int, c_uint};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::status::{self, INVALID_VALUE, OUT_OF_MEMORY};
use super::{Out, devices, put, streams};
use crate::allocation::{ALIGNMENT, Allocation, Home};
use crate::driver::{Heap, Pattern, Route, Transfer};
use crate::graph::{self, Step};
use crate::{Device, Result};

#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
#[expect(dead_code, reason = "host code makes them")]
pub(super) enum Kind {
    Device,
    Ordered,
    Pinned,
    Managed,
}

fn allocations() -> MutexGuard<'static, BTreeMap<u64, (Device, Kind)>> {
    static ALL: Mutex<BTreeMap<u64, (Device, Kind)>> = Mutex::new(BTreeMap::new());
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn amounts(free: Out<u64>, total: Out<u64>) -> Result<()> {
    let memory = devices::current()?.memory()?;
    put(free, memory.free).and(put(total, memory.total))
}

/// # Safety
///
/// `stream` is the current device's.
pub(super) unsafe fn allocate(
    out: Out<u64>,
    bytes: usize,
    kind: Kind,
    stream: usize,
) -> Result<()> {
    let device = devices::current()?;
    if bytes == 0 || out.is_none() {
        return put(out, 0);
    }
    if kind == Kind::Ordered && graph::is_capturing() {
        let allocation = Allocation::new::<u8>(&device, bytes, Home::Device)?;
        return put(out, allocation.address).map(|()| graph::keep(allocation));
    }
    let layout = Layout::from_size_align(bytes, ALIGNMENT);
    let layout =
        layout.map_err(|_| status::error(OUT_OF_MEMORY, "no address space is so large"))?;
    // SAFETY: the caller vouches for the stream.
    let queue = unsafe { streams::queue(&device, stream) };
    let heap = match kind {
        Kind::Device => Heap::Device,
        Kind::Ordered => Heap::Ordered(&*queue),
        Kind::Pinned => Heap::Pinned,
        Kind::Managed => Heap::Managed,
    };
    let address = device.driver().allocate(layout, heap)?;
    allocations().insert(address, (device, kind));
    put(out, address)
}

/// # Safety
///
/// `stream` is of the memory's device, and no later work uses the memory.
pub(super) unsafe fn release(address: u64, how: Kind, stream: usize) -> Result<()> {
    if address == 0 || graph::is_capturing() && graph::keeps(address) {
        return Ok(());
    }
    graph::refuse_waiting("the release of memory")?;
    let owned = {
        let mut all = allocations();
        let fits =
            all.get(&address).is_some_and(|it| (it.1 == Kind::Pinned) == (how == Kind::Pinned));
        fits.then(|| all.remove(&address)).flatten()
    };
    let why = "host code has not allocated that memory in this way, or has freed it already";
    let (device, kind) = owned.ok_or_else(|| status::error(INVALID_VALUE, why))?;
    // SAFETY: the caller vouches for the stream, and all other work on the memory has ended.
    devices::staying(|_| unsafe {
        let (driver, queue) = (device.driver(), streams::queue(&device, stream));
        let heap = match (kind, how) {
            (Kind::Ordered, Kind::Ordered) => Heap::Ordered(&*queue),
            (Kind::Pinned, _) => driver.synchronize().map(|()| Heap::Pinned)?,
            _ => driver.synchronize().map(|()| Heap::Device)?,
        };
        driver.free(address, heap);
        Ok(())
    })
}

/// # Safety
///
/// The memory is the host's, and stays allocated until it is unpinned.
pub(super) unsafe fn pin(address: u64, bytes: usize, flags: c_uint) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { devices::current()?.driver().pin(address, bytes, flags) }
}

/// # Safety
///
/// No work uses the memory.
pub(super) unsafe fn unpin(address: u64) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { devices::current()?.driver().unpin(address) }
}

pub(super) fn mapped(out: Out<u64>, address: u64) -> Result<()> {
    put(out, devices::current()?.driver().mapped(address)?)
}

/// # Safety
///
/// As for [`start`].
pub(super) unsafe fn copy(to: u64, from: u64, bytes: usize, stream: usize) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe {
        start(Transfer::Copy { to, from, bytes, route: Route::Other }, &[to, from], bytes, stream)
    }
}

/// # Safety
///
/// As for [`start`].
pub(super) unsafe fn fill(at: u64, byte: c_int, bytes: usize, stream: usize) -> Result<()> {
    let fill = Transfer::Fill { at, pattern: Pattern::U8(byte as u8), count: bytes };
    // SAFETY: the caller's promise.
    unsafe { start(fill, &[at], bytes, stream) }
}

/// # Safety
///
/// `stream` is the current device's, and each of `sides` has `bytes` that nothing else uses meanwhile.
unsafe fn start(transfer: Transfer, sides: &[u64], bytes: usize, stream: usize) -> Result<()> {
    let device = devices::current()?;
    if bytes == 0 {
        Ok(())
    } else if let Some(side) = sides.iter().find(|&&it| !device.driver().may_hold(it, bytes)) {
        let why = format!("the {bytes} bytes at {side:#x} are not all in one live allocation");
        Err(status::error(INVALID_VALUE, why))
    } else if graph::is_capturing() {
        graph::add(device.default_stream().state(), &[], Step::Transfer(transfer))
    } else {
        // SAFETY: the caller's promise.
        unsafe { streams::queue(&device, stream).transfer(transfer) }
    }
}
