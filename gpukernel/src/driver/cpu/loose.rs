//! Checks an access through a pointer whose memory the compiler could not tell.

use std::ops::Range;

use super::fault::{Invalid, LOCAL, LOOSE, Problem, SHARED};
use super::memory::{self, Area};

/// A block's shared memory.
#[derive(Default)]
pub(super) struct Shared<'a> {
    pub(super) start: u64,
    /// The offset and the size of each variable.
    pub(super) places: &'a [[u32; 2]],
    pub(super) dynamic: Range<u64>,
}

/// The memory that holds `bytes` at `address`, which a thread has derived from `root`.
pub(super) fn locate(
    shared: &Shared,
    stack: Range<u64>,
    root: u64,
    address: u64,
    bytes: u64,
) -> Result<Range<u64>, Problem> {
    let holds =
        |range: &Range<u64>| range.start <= address && address.saturating_add(bytes) <= range.end;
    let outside = |memory, range: Range<u64>| {
        let (offset, size) =
            (address.wrapping_sub(range.start).cast_signed(), range.end - range.start);
        Problem::Outside { memory, offset, size, bytes }
    };
    let variables = shared.places.iter().map(|it| it.map(u64::from));
    let variables =
        variables.map(|[offset, size]| shared.start + offset..shared.start + offset + size);
    let own =
        variables.chain([shared.dynamic.clone()]).map(|it| (SHARED, it)).chain([(LOCAL, stack)]);
    // The end of one variable may be the start of the next.
    let meant = own.filter(|(_, it)| !it.is_empty() && (it.start..=it.end).contains(&root));
    if let Some((memory, range)) = meant.max_by_key(|(_, it)| holds(it)) {
        return if holds(&range) { Ok(range) } else { Err(outside(memory, range)) };
    }

    let why = match (memory::area(address), memory::area(root)) {
        // A kernel may reach one buffer from the address of another, but no other memory.
        (Area::Buffer(range), _) if holds(&range) => return Ok(range),
        (Area::Foreign(range), Area::Foreign(_)) if holds(&range) && is_mapped(address) => {
            return Ok(range);
        }
        (_, Area::Buffer(range)) | (Area::Buffer(range), _) => return Err(outside(LOOSE, range)),
        (Area::Freed, _) | (_, Area::Freed) => Invalid::Freed,
        _ if root < memory::NULL_BYTES => Invalid::Null,
        _ => Invalid::Wild(address),
    };
    Err(Problem::Invalid { why, bytes })
}

#[cfg(unix)]
fn is_mapped(address: u64) -> bool {
    // SAFETY: neither call touches memory, whatever the address is.
    unsafe {
        let page = libc::sysconf(libc::_SC_PAGESIZE) as u64;
        libc::msync(super::pointer(address / page * page).cast(), 1, libc::MS_ASYNC) == 0
    }
}

#[cfg(not(unix))]
fn is_mapped(_: u64) -> bool {
    true
}
