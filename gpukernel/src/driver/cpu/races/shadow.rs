//! The records of past accesses that each word of memory has.

use std::collections::HashMap;

/// How much an access expects other threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Plain,
    Volatile,
    Atomic,
}

/// An access: its epoch in the upper half, then a mark, its site, its thread, its level and whether
/// it writes. Epochs start from 1, so that 0 is no access.
#[derive(Clone, Copy, Default)]
pub(super) struct Record(u64);

const SITES: u64 = 1 << 18;
const MARK: u64 = 1 << 31;

impl Record {
    #[inline]
    pub(super) fn new(epoch: u32, thread: u32, site: u32, level: Level, writes: bool) -> Self {
        let place = u64::from(site).min(SITES - 1) << 13 | u64::from(thread) << 3;
        Self(u64::from(epoch) << 32 | place | (level as u64) << 1 | u64::from(writes))
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.0 == 0
    }

    #[inline]
    pub(super) fn epoch(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub(super) fn site(self) -> u32 {
        (self.0 & !MARK) as u32 >> 13
    }

    #[inline]
    pub(super) fn thread(self) -> usize {
        self.0 as usize >> 3 & 1023
    }

    #[inline]
    pub(super) fn level(self) -> Level {
        match self.0 >> 1 & 3 {
            0 => Level::Plain,
            1 => Level::Volatile,
            _ => Level::Atomic,
        }
    }

    #[inline]
    pub(super) fn writes(self) -> bool {
        self.0 & 1 == 1
    }

    /// The mark is for an atomic that uses what it has replaced, and for a read that stands for a store.
    #[inline]
    pub(super) fn marked(self, is_marked: bool) -> Self {
        Self(self.0 | if is_marked { MARK } else { 0 })
    }

    pub(super) fn is_marked(self) -> bool {
        self.0 & MARK != 0
    }

    pub(super) fn as_read(self) -> Self {
        Self(self.0 & !1)
    }

    /// Whether the two are a race unless they are ordered. An atomic is none with another, or with a
    /// volatile access.
    #[inline]
    pub(super) fn conflicts_with(self, other: Self) -> bool {
        (self.writes() || other.writes()) && self.level() as u8 + (other.level() as u8) < 3
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    pub(super) write: Record,
    pub(super) others: [Record; 2],
}

const PAGE: u64 = 1024;

/// A prime, so that buffers a power of two apart do not displace each other.
const RECENT: usize = 509;

/// A cell for each word of the address space, made when it is first asked for.
pub(super) struct Shadow {
    /// An address, shifted by this, is the index of its cell.
    pub(super) shift: u32,
    pages: Vec<Box<[Cell]>>,
    places: HashMap<u64, usize>,
    /// Some entries of `places`, each where a few bits of its key say.
    recent: Vec<(u64, usize)>,
}

impl Shadow {
    pub(super) fn new(granule: u32) -> Self {
        let shift = granule.trailing_zeros().min(2);
        Self {
            shift,
            pages: Vec::new(),
            places: HashMap::new(),
            recent: vec![(u64::MAX, 0); RECENT],
        }
    }

    #[inline]
    pub(super) fn cell(&mut self, index: u64) -> &mut Cell {
        let (page, pages) = (index / PAGE, &mut self.pages);
        let recent = &mut self.recent[(page % RECENT as u64) as usize];
        if recent.0 != page {
            let place = self.places.entry(page).or_insert_with(|| {
                pages.push(vec![Cell::default(); PAGE as usize].into());
                pages.len() - 1
            });
            *recent = (page, *place);
        }
        &mut pages[recent.1][(index % PAGE) as usize]
    }
}
