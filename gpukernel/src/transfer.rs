//! Copies and fills: what is checked of them, and which way each takes.

use std::mem::MaybeUninit;
use std::sync::Arc;

use crate::allocation::{Allocation, Home, Owner};
use crate::argument::{Kind, Memory};
use crate::driver::{Pattern, Route, Transfer};
use crate::graph::{self, Step};
use crate::slice::Region;
use crate::stream::StreamState;
use crate::view::Arrangement;
use crate::work::{self, Use};
use crate::{Argument, Element, Error, Readable, Result, host};

/// The most that a copy between two kinds of device holds on the host at a time.
const STAGE_BYTES: usize = 16 << 20;

/// A region that has been checked.
#[derive(Clone, Copy)]
pub(crate) struct Span<'a> {
    allocation: &'a Arc<Allocation>,
    address: u64,
    len: usize,
    bytes: usize,
}

fn refuse(reason: impl AsRef<str>) -> Error {
    Error::Memory { reason: format!("cannot copy: {}", reason.as_ref()) }
}

impl<'a> Span<'a> {
    pub(crate) fn new(region: &Region<'a>) -> Result<Self> {
        region.check().map_err(|reason| refuse(format!("the slice {reason}")))?;
        let Region { owner, element, address, len, .. } = *region;
        let allocation =
            owner.allocation().ok_or_else(|| refuse("the slice is not part of a `Buffer`"))?;
        Ok(Self { allocation, address, len, bytes: len * element.size })
    }

    pub(crate) fn of(memory: impl Readable + 'a) -> Result<Self> {
        match Argument::memory(memory).0 {
            Kind::Memory(Memory { region, arrangement: Arrangement::Flat, .. }) => {
                Self::new(&region)
            }
            _ => Err(refuse("a view may have gaps; pass a slice")),
        }
    }

    /// The stream of work that names none.
    pub(crate) fn stream(&self) -> &'a Arc<StreamState> {
        self.allocation.device.default_stream().state()
    }

    fn part(self, start: usize, bytes: usize) -> Self {
        Self { address: self.address + start as u64, bytes, ..self }
    }

    fn is_pinned(&self) -> bool {
        matches!(self.allocation.home, Home::Pinned)
    }

    /// Kernels count as readers of their module's variables, so a copy counts as a writer.
    fn used(&self, writes: bool) -> Use<'a> {
        let is_unborrowed = matches!(self.allocation.home, Home::Module { .. });
        Use { owner: Owner::Ours(self.allocation), writes: writes || is_unborrowed, is_unborrowed }
    }

    fn require_len(&self, whose: &str, len: usize) -> Result<()> {
        let reason = || format!("the slice has {} elements, and the {whose} has {len}", self.len);
        if len == self.len { Ok(()) } else { Err(refuse(reason())) }
    }

    /// Copies to the host, and waits for that. `T` is the type of the elements.
    pub(crate) fn read<T>(self, values: &mut [T]) -> Result<()> {
        self.require_len("host's", values.len())?;
        graph::refuse_waiting("a download")?;
        host::unheard()?;
        let to = values.as_mut_ptr().expose_provenance() as u64;
        let route = if self.is_pinned() { Route::Other } else { Route::Out };
        let copy = Transfer::Copy { to, from: self.address, bytes: self.bytes, route };
        work::gated(&[self.used(false)], || {
            self.allocation.wait()?;
            // SAFETY: both sides have as many bytes, and buffers hold only valid elements.
            unsafe { self.finish(copy) }
        })
    }

    /// Copies from the host, and waits for that. `T` is the type of the elements.
    pub(crate) fn write<T>(self, values: &[T]) -> Result<()> {
        self.require_len("host's", values.len())?;
        graph::refuse_waiting("a copy from a slice of the host's")?;
        self.write_now(values)
    }

    fn write_now<T>(self, values: &[T]) -> Result<()> {
        let from = values.as_ptr().expose_provenance() as u64;
        let route = if self.is_pinned() { Route::Other } else { Route::In };
        let copy = Transfer::Copy { to: self.address, from, bytes: self.bytes, route };
        // SAFETY: both sides have as many bytes, and earlier users of these come first.
        work::submit(self.stream(), &[self.used(true)], || unsafe { self.finish(copy) })
    }

    /// # Safety
    ///
    /// As for [`Queue::transfer`](crate::driver::Queue::transfer), until this returns.
    unsafe fn finish(&self, transfer: Transfer) -> Result<()> {
        if self.bytes == 0 {
            return Ok(());
        }
        // SAFETY: the caller vouches for the memory.
        self.stream().blame_last_kernel(unsafe { self.stream().queue.transfer(transfer) })?;
        self.stream().synchronize()
    }

    /// Overwrites the elements with those of `from`, which have the same type.
    pub(crate) fn copy_from(self, from: Self, stream: &Arc<StreamState>) -> Result<()> {
        self.require_len("source", from.len)?;
        let spaces = [self, from].map(|it| it.allocation.device.space());
        if !spaces.contains(&stream.space) {
            return Err(refuse("the stream is of neither side's device"));
        } else if self.bytes == 0 {
            return Ok(());
        } else if spaces[0].kind != spaces[1].kind {
            return self.copy_through_host(from);
        } else if self.address.abs_diff(from.address) < self.bytes as u64 && spaces[0] == spaces[1]
        {
            return Err(refuse("the two sides overlap"));
        }
        let route = match [self.is_pinned(), from.is_pinned()] {
            _ if spaces[0] != spaces[1] => Route::Other,
            [false, true] => Route::In,
            [true, false] => Route::Out,
            [false, false] => Route::Within,
            [true, true] => Route::Other,
        };
        let copy =
            Transfer::Copy { to: self.address, from: from.address, bytes: self.bytes, route };
        start(stream, &[self.used(true), from.used(false)], copy)
    }

    /// Two drivers know nothing of each other's memory or streams.
    fn copy_through_host(self, from: Self) -> Result<()> {
        let mut stage = vec![MaybeUninit::<u8>::uninit(); self.bytes.min(STAGE_BYTES)];
        graph::refuse_waiting("a copy between two kinds of device")?;
        // So that no part ends inside an element, which another thread could then see half done.
        let each = self.bytes / self.len;
        stage.resize(stage.len().next_multiple_of(each), MaybeUninit::uninit());
        for start in (0..self.bytes).step_by(stage.len()) {
            let len = stage.len().min(self.bytes - start);
            let [to, from] = [self, from].map(|it| Self { len, ..it.part(start, len) });
            from.read(&mut stage[..len])?;
            to.write(&stage[..len])?;
        }
        Ok(())
    }

    /// Overwrites the elements with zeros.
    pub(crate) fn zero(self, stream: &Arc<StreamState>) -> Result<()> {
        self.repeat(Pattern::U8(0), self.bytes, stream)
    }

    /// The same before anything else reads a new buffer, even while a graph is captured.
    pub(crate) fn initialize(self, stream: &Arc<StreamState>) -> Result<()> {
        if graph::is_capturing() {
            graph::outside(|| self.zero(stream))?;
        }
        self.zero(stream)
    }

    /// Overwrites each element with `value`.
    pub(crate) fn fill<T: Element>(self, value: T, stream: &Arc<StreamState>) -> Result<()> {
        let (start, is_number) = (&raw const value, crate::element::is_number::<T>());
        // SAFETY: a number has no padding, and each arm reads one of its size.
        let pattern = unsafe {
            match size_of::<T>() {
                1 if is_number => Some(Pattern::U8(start.cast::<u8>().read())),
                2 if is_number => Some(Pattern::U16(start.cast::<u16>().read())),
                4 if is_number => Some(Pattern::U32(start.cast::<u32>().read())),
                _ => None,
            }
        };
        if let Some(pattern) = pattern.or((self.bytes == 0).then_some(Pattern::U8(0))) {
            return self.repeat(pattern, self.len, stream);
        }
        self.require_stream(stream)?;
        // Drivers have no wider pattern, so what is filled is doubled until it is all.
        let (device, home) = (&self.allocation.device, Home::Ordered(stream.clone()));
        let allocation = &Allocation::new::<T>(device, 1, home)?;
        let mut done = size_of::<T>();
        let first = Span { allocation, address: allocation.address, len: 1, bytes: done };
        graph::outside(|| first.write_now(&[value]))?;
        Span { len: 1, ..self.part(0, done) }.copy_from(first, stream)?;
        while done < self.bytes {
            let bytes = done.min(self.bytes - done);
            self.part(done, bytes).copy_from(self.part(0, bytes), stream)?;
            done += bytes;
        }
        Ok(())
    }

    fn repeat(self, pattern: Pattern, count: usize, stream: &Arc<StreamState>) -> Result<()> {
        self.require_stream(stream)?;
        if self.bytes == 0 {
            return Ok(());
        }
        start(stream, &[self.used(true)], Transfer::Fill { at: self.address, pattern, count })
    }

    fn require_stream(&self, stream: &StreamState) -> Result<()> {
        self.allocation.device.require_own(stream)
    }
}

fn start(stream: &Arc<StreamState>, uses: &[Use], transfer: Transfer) -> Result<()> {
    if graph::is_capturing() {
        return graph::add(stream, uses, Step::Transfer(transfer));
    }
    // SAFETY: the addresses are those of `uses`, whose allocations wait for the stream before
    // they are read, written or freed.
    let work = || stream.blame_last_kernel(unsafe { stream.queue.transfer(transfer) });
    work::submit(stream, uses, work)
}
