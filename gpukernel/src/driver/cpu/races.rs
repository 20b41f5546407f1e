//! Finds accesses that nothing orders, whichever thread happens to run first.
//!
//! Each word of memory keeps records of its last write and of two other accesses (`shadow`). Time is
//! counted in *epochs*, of which a new one starts whenever threads synchronise. A thread knows up to
//! which epoch it has met the others of its block and subgroup, and what it has learned of any thread
//! through fences and atomics (`knowledge`).

mod knowledge;
mod shadow;

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;

use self::knowledge::{Fact, Knowledge, Known};
use self::shadow::{Cell, Level, Record, Shadow};
use super::block::Grid;
use super::fault::{Cause, Problem};

// The bits of an access's manner, and the events, as docs/cpu-abi.md has them.
const WRITES: u32 = 1;
const VOLATILE: u32 = 2;
const ATOMIC: u32 = 4;
const READS: u32 = 8;
const OBSERVES: u32 = 16;
pub(super) const KEEPS_VALUE: u32 = 32;
const COPIES: u32 = 64;
const ALLOCATES: u32 = 128;
pub(super) const FILLS: u32 = 256;

const BARRIER: u32 = 0;
const LANES: u32 = 1;
const BLOCK_FENCE: u32 = 2;

/// The first of two accesses that race.
#[derive(Clone, Copy)]
pub(super) struct Earlier {
    pub(super) site: u32,
    pub(super) thread: usize,
    pub(super) block: u64,
    pub(super) is_shared: bool,
}

/// What the blocks of a launch have done so far.
pub(super) struct History {
    global: Shadow,
    past: Past,
}

#[derive(Default)]
struct Past {
    epoch: u32,
    /// The first epoch of each stretch in which one block ran, and that block.
    stretches: Vec<(u32, u64)>,
    knowledge: Knowledge,
    /// What an atomic read of each global address teaches.
    released: HashMap<u64, Known>,
}

impl History {
    /// Every access is made of `granule` bytes, a power of two.
    pub(super) fn new(granule: u32) -> Self {
        Self { global: Shadow::new(granule), past: Past::default() }
    }
}

impl Past {
    fn next_epoch(&mut self) -> u32 {
        self.epoch = self.epoch.saturating_add(1);
        self.epoch
    }

    fn block_of(&self, epoch: u32) -> u64 {
        self.stretches[self.stretches.partition_point(|it| it.0 <= epoch) - 1].1
    }
}

#[derive(Clone, Copy, Default)]
struct Thread {
    /// How many it has passed.
    barriers: u32,
    /// Whether another lane has already told of the meeting that it comes from.
    is_announced: bool,
    learned: Known,
    /// What its fences have made ready for an atomic to hand on.
    published: Known,
}

/// The order among the threads of the block that is running.
#[derive(Default)]
struct Order {
    block: u64,
    first_epoch: u32,
    /// Since when no other block has run.
    stretch: u32,
    barrier_epoch: u32,
    subgroup_size: usize,
    /// For each subgroup, when all its lanes last met.
    subgroup_epochs: Vec<u32>,
    /// For each lane that has met only some, when it last met each.
    lane_epochs: HashMap<usize, Vec<u32>>,
    threads: Vec<Thread>,
    /// What barriers have spread among all of them.
    all: Thread,
    released: HashMap<u64, Known>,
}

/// Checks the accesses of one block at a time.
pub(super) struct Watcher<'a> {
    history: &'a RefCell<History>,
    order: Order,
    shared: Range<u64>,
    cells: Vec<Cell>,
    /// The first read of shared memory that nothing had written. A write may yet turn out to race
    /// with it, which says more.
    unwritten: Option<Cause>,
}

impl<'a> Watcher<'a> {
    /// `shared` is where the block's shared memory lies.
    pub(super) fn new(history: &'a RefCell<History>, grid: &Grid, shared: Range<u64>) -> Self {
        let cells = vec![
            Cell::default();
            ((shared.end - shared.start) >> history.borrow().global.shift) as usize
        ];
        let (threads, subgroup_size) =
            (vec![Thread::default(); grid.threads()], grid.entry.subgroup_size as usize);
        Self {
            history,
            order: Order { threads, subgroup_size, ..Order::default() },
            shared,
            cells,
            unwritten: None,
        }
    }

    pub(super) fn begin(&mut self, block: u64) {
        let Order { threads, subgroup_size, .. } = &self.order;
        let (threads, subgroup_epochs) = (
            vec![Thread::default(); threads.len()],
            vec![0; threads.len().div_ceil(*subgroup_size)],
        );
        let past = &mut self.history.borrow_mut().past;
        self.order = Order {
            block,
            threads,
            subgroup_epochs,
            subgroup_size: *subgroup_size,
            ..Order::default()
        };
        self.order.take_over(past);
        self.order.first_epoch = self.order.stretch;
        self.cells.fill(Cell::default());
    }

    pub(super) fn take_unwritten(&mut self) -> Option<Cause> {
        self.unwritten.take()
    }

    /// Notes that `thread` has synchronised. A barrier ends the doubt about an unwritten read.
    pub(super) fn order(&mut self, thread: u32, event: u32, lanes: u64) -> Option<Cause> {
        let (past, order, thread) =
            (&mut self.history.borrow_mut().past, &mut self.order, thread as usize);
        match event {
            BARRIER => {
                order.pass_barrier(past, thread);
                return self.unwritten.take();
            }
            LANES => order.meet_lanes(past, thread, lanes),
            _ => order.fence(past, thread, event == BLOCK_FENCE),
        }
        None
    }

    /// Notes an access, unless it races with an earlier one.
    #[inline]
    pub(super) fn touch(
        &mut self,
        site: u32,
        thread: u32,
        mut manner: u32,
        address: u64,
        bytes: u64,
    ) -> Result<(), Earlier> {
        let History { global, past } = &mut *self.history.borrow_mut();
        let (order, is_shared) = (&mut self.order, self.shared.contains(&address));
        order.take_over(past);
        if manner & (ATOMIC | VOLATILE) != 0 {
            manner = order.communicate(past, thread as usize, manner, (address, is_shared));
        }
        let level = [Level::Plain, Level::Volatile, Level::Atomic, Level::Atomic]
            [(manner & (ATOMIC | VOLATILE)) as usize >> 1];
        let new = Record::new(past.epoch, thread, site, level, manner & WRITES != 0);
        let new =
            new.marked(level == Level::Atomic && manner & (OBSERVES | WRITES) == OBSERVES | WRITES);
        let (first, count, mut unwritten) = (address >> global.shift, bytes >> global.shift, 0);
        for index in first..first + count {
            let cell = match is_shared {
                true => self.cells.get_mut((index - (self.shared.start >> global.shift)) as usize),
                false => Some(global.cell(index)),
            };
            let Some(cell) = cell else { break };
            unwritten += u64::from(cell.write.is_empty());
            if manner & ALLOCATES != 0 {
                *cell = Cell::default();
            } else if let Err(old) = order.visit(past, cell, new, manner) {
                return Err(Earlier {
                    site: old.site(),
                    thread: old.thread(),
                    block: past.block_of(old.epoch()),
                    is_shared,
                });
            }
        }
        // A copy of a struct takes its padding along.
        if unwritten > 0
            && is_shared
            && manner & READS != 0
            && (manner & COPIES == 0 || unwritten == count)
        {
            self.unwritten.get_or_insert(Cause::At {
                site,
                thread: thread as usize,
                problem: Problem::Unwritten,
            });
        }
        Ok(())
    }
}

impl Order {
    /// Starts a stretch, if another block has run since this one did.
    #[inline]
    fn take_over(&mut self, past: &mut Past) {
        if past.stretches.last() != Some(&(self.stretch, self.block)) {
            self.stretch = past.next_epoch();
            past.stretches.push((self.stretch, self.block));
        }
    }

    fn pass_barrier(&mut self, past: &mut Past, thread: usize) {
        self.threads[thread].barriers += 1;
        if self.threads[thread].barriers > self.all.barriers {
            self.take_over(past);
            (self.all.barriers, self.barrier_epoch) = (self.all.barriers + 1, past.next_epoch());
            for each in &mut self.threads {
                self.all.learned =
                    past.knowledge.join(self.all.learned, std::mem::take(&mut each.learned));
                self.all.published =
                    past.knowledge.join(self.all.published, std::mem::take(&mut each.published));
            }
        }
    }

    fn meet_lanes(&mut self, past: &mut Past, thread: usize, lanes: u64) {
        if std::mem::take(&mut self.threads[thread].is_announced) {
            return;
        }
        self.take_over(past);
        let (size, epoch) = (self.subgroup_size, past.next_epoch());
        let subgroup = thread / size * size..self.threads.len().min((thread / size + 1) * size);
        let met = || subgroup.clone().filter(|&it| lanes >> (it % size) & 1 == 1 || it == thread);
        let (mut learned, mut published) = Default::default();
        for each in met() {
            learned = past.knowledge.join(learned, self.threads[each].learned);
            published = past.knowledge.join(published, self.threads[each].published);
        }
        met().for_each(|it| {
            self.threads[it] =
                Thread { learned, published, is_announced: it != thread, ..self.threads[it] }
        });
        if met().count() == subgroup.len() {
            self.subgroup_epochs[thread / size] = epoch;
            return;
        }
        let mut epochs = vec![0; size];
        for theirs in met().filter_map(|it| self.lane_epochs.get(&it)) {
            epochs.iter_mut().zip(theirs).for_each(|(ours, &theirs)| *ours = theirs.max(*ours));
        }
        met().for_each(|it| epochs[it % size] = epoch);
        self.lane_epochs.extend(met().map(|it| (it, epochs.clone())));
    }

    /// Publishes all that comes before the thread's next access.
    fn fence(&mut self, past: &mut Past, thread: usize, is_local: bool) {
        self.take_over(past);
        let (size, first) = (self.subgroup_size, thread / self.subgroup_size * self.subgroup_size);
        let of_lanes = self
            .lane_epochs
            .get(&thread)
            .into_iter()
            .flatten()
            .zip(first..)
            .map(|(&epoch, it)| (it..it + 1, epoch));
        let met = [
            (0..self.threads.len(), self.barrier_epoch),
            (first..first + size, self.subgroup_epochs[thread / size]),
        ];
        let facts =
            met.into_iter().chain(of_lanes).chain([(thread..thread + 1, past.next_epoch())]);
        let mut published = self.threads[thread].published;
        for known in [self.all.learned, self.threads[thread].learned] {
            published = past.knowledge.join(published, known);
        }
        for (threads, before) in facts.filter(|it| it.1 > 0) {
            published = past
                .knowledge
                .with(published, Fact { block: self.block, threads, before, is_local });
        }
        self.threads[thread].published = published;
    }

    /// Learns what an atomic or volatile access reads, and hands on what it writes. Gives its manner,
    /// in which a volatile write after a fence is atomic.
    fn communicate(
        &mut self,
        past: &mut Past,
        thread: usize,
        manner: u32,
        (address, is_shared): (u64, bool),
    ) -> u32 {
        let (released, own) = (
            if is_shared { &mut self.released } else { &mut past.released },
            &mut self.threads[thread],
        );
        let before = if released.is_empty() {
            Known::default()
        } else {
            released.get(&address).copied().unwrap_or_default()
        };
        if manner & OBSERVES != 0 {
            own.learned = past.knowledge.join(own.learned, before);
        }
        let is_fenced = [own.published, self.all.published] != [Known::default(); 2];
        if manner & WRITES == 0 || !is_fenced {
            return manner;
        }
        let of_all = past.knowledge.join(before, self.all.published);
        released.insert(address, past.knowledge.join(of_all, own.published));
        manner | ATOMIC
    }

    #[inline]
    fn is_own(&self, past: &Past, old: Record) -> bool {
        old.epoch() >= self.stretch
            || old.epoch() >= self.first_epoch && past.block_of(old.epoch()) == self.block
    }

    /// Whether `old` is the same thread's as `new`, or a barrier or a meeting of lanes lies between.
    #[inline]
    fn has_met(&self, past: &Past, old: Record, new: Record) -> bool {
        let (ours, theirs, size) = (new.thread(), old.thread(), self.subgroup_size);
        let among_lanes = || {
            ours ^ theirs < size
                && (old.epoch() < self.subgroup_epochs[ours >> size.trailing_zeros()]
                    || !self.lane_epochs.is_empty()
                        && self
                            .lane_epochs
                            .get(&ours)
                            .is_some_and(|it| old.epoch() < it[theirs % size]))
        };
        self.is_own(past, old)
            && (old.epoch() < self.barrier_epoch || ours == theirs || among_lanes())
    }

    #[inline]
    fn comes_before(&self, past: &mut Past, old: Record, new: Record) -> bool {
        old.is_empty() || self.has_met(past, old, new) || self.has_learned(past, old, new)
    }

    fn has_learned(&self, past: &mut Past, old: Record, new: Record) -> bool {
        let learned = [self.threads[new.thread()].learned, self.all.learned];
        learned.into_iter().filter(|&it| it != Known::default()).any(|known| {
            let block = past.block_of(old.epoch());
            past.knowledge.covers(known, block, |fact| {
                fact.threads.contains(&old.thread())
                    && old.epoch() < fact.before
                    && (!fact.is_local || block == self.block)
            })
        })
    }

    /// Checks `new` against a word's records, and gives it a place among them.
    #[inline]
    fn visit(
        &self,
        past: &mut Past,
        cell: &mut Cell,
        new: Record,
        manner: u32,
    ) -> Result<(), Record> {
        // Threads may store what is there already. To a later change that is as much as a read. The
        // first such store after a barrier starts a new round, in which its value is mere chance.
        let keeps_value = manner & KEEPS_VALUE != 0
            && !cell.write.is_empty()
            && cell.write.level() != Level::Atomic;
        if keeps_value
            && !(self.is_own(past, cell.write) && cell.write.epoch() < self.barrier_epoch)
        {
            let is_first = self.comes_before(past, cell.write, new);
            let other = if is_first { new } else { std::mem::replace(&mut cell.write, new) };
            self.keep(past, cell, other.as_read().marked(true));
            return Ok(());
        }
        for old in [cell.write, cell.others[0], cell.others[1]] {
            let stored_the_same = keeps_value && old.is_marked() && !old.writes();
            if old.conflicts_with(new)
                && !self.comes_before(past, old, new)
                && !stored_the_same
                && !self.is_last_in_line(past, cell, old, new)
            {
                return Err(old);
            }
        }
        if !new.writes() {
            self.keep(past, cell, new);
            return Ok(());
        }
        // What a later access could race with though it does not with this one must stay.
        let stays = |old: Record| {
            old.level() < new.level()
                || new.level() == Level::Atomic && !self.has_met(past, old, new)
        };
        let last = std::mem::replace(&mut cell.write, new);
        cell.others = cell.others.map(|it| if stays(it) { it } else { Record::default() });
        if !last.is_empty() && stays(last) {
            self.keep(past, cell, last);
        }
        Ok(())
    }

    /// Whether `new` follows an atomic that has seen what the atomic `old` did, as when the thread
    /// with the last ticket resets the counter, or the last to wait for a lock clears it. To read it
    /// takes a fence too.
    #[cold]
    fn is_last_in_line(&self, past: &mut Past, cell: &Cell, old: Record, new: Record) -> bool {
        let has_learned =
            [self.threads[new.thread()].learned, self.all.learned] != [Known::default(); 2];
        let is_later_read = |it: &Record| {
            it.level() == Level::Atomic && !it.writes() && it.epoch() > cell.write.epoch()
        };
        let reads = cell.others.into_iter().filter(|it| old.writes() && is_later_read(it));
        let mut witnesses = Some(cell.write).filter(|it| it.is_marked()).into_iter().chain(reads);
        old.level() == Level::Atomic
            && (new.writes() || has_learned)
            && witnesses.any(|it| self.comes_before(past, it, new))
    }

    /// Of many accesses, keeps the two that are hardest for a later one to come after.
    #[inline]
    fn keep(&self, past: &Past, cell: &mut Cell, new: Record) {
        let [first, second] = cell.others;
        let is_covered = |old: Record| {
            old.is_empty()
                || new.level() <= old.level()
                    && new.writes() >= old.writes()
                    && self.has_met(past, old, new)
        };
        let distance = |it: Record| {
            if self.is_own(past, it) == self.is_own(past, first) {
                it.thread() ^ first.thread()
            } else {
                usize::MAX
            }
        };
        if is_covered(first) {
            cell.others[0] = new;
        } else if is_covered(second)
            || (second.level(), distance(new)) > (new.level(), distance(second))
        {
            cell.others[1] = new;
        }
    }
}
