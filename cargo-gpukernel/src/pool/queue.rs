//! Which task a free worker gets.
//!
//! A worker keeps its last source parsed and its last module lowered. So it stays with one group,
//! and then with the groups of that source. Otherwise the longest groups start first. When none is
//! left, a worker takes from the far end of another's.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// What the queue knows of a task.
#[derive(Clone, Copy)]
pub(super) struct Ticket {
    /// What tells its source from the others.
    pub(super) source: usize,
    pub(super) group: usize,
    pub(super) cost: u64,
}

/// Tasks, each as its index and cost.
type Group = VecDeque<(usize, u64)>;

/// A group's place in line: its cost, and the index of its first task.
type Rank = (Reverse<u64>, usize);

#[derive(Default)]
pub(super) struct Queue {
    /// The groups that nobody has started, with their sources.
    waiting: BTreeMap<Rank, (usize, Group)>,
    /// The same groups, by their sources.
    by_source: BTreeMap<usize, BTreeSet<Rank>>,
    /// What is left of each worker's group.
    claimed: BTreeMap<u32, Group>,
    len: usize,
}

impl Queue {
    /// Adds tasks, each with its index. Their groups are new ones.
    pub(super) fn extend(&mut self, tickets: impl Iterator<Item = (usize, Ticket)>) {
        let mut groups = BTreeMap::new();
        for (index, Ticket { source, group, cost }) in tickets {
            groups.entry(group).or_insert((source, Group::new())).1.push_back((index, cost));
        }
        for (source, group) in groups.into_values() {
            let rank = (Reverse(cost_of(&group)), group[0].0);
            self.len += group.len();
            self.by_source.entry(source).or_default().insert(rank);
            self.waiting.insert(rank, (source, group));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The index of the next task for `worker`, which holds the source `held`.
    pub(super) fn next_for(&mut self, worker: u32, held: usize) -> Option<usize> {
        if self.claimed.get(&worker).is_none_or(Group::is_empty) {
            let group = self.start_group(held).unwrap_or_default();
            self.claimed.insert(worker, group);
        }
        let (index, _) = self.claimed.get_mut(&worker)?.pop_front().or_else(|| {
            let others = self.claimed.values_mut().filter(|group| !group.is_empty());
            others.max_by_key(|group| cost_of(group))?.pop_back()
        })?;
        self.len -= 1;
        Some(index)
    }

    fn start_group(&mut self, held: usize) -> Option<Group> {
        let (&longest, _) = self.waiting.first_key_value()?;
        // A source that is held saves one parse, which is not worth leaving a long job to the end.
        let is_near = |rank: &&Rank| rank.0.0 >= longest.0.0 / 4;
        let of_held = self.by_source.get(&held).and_then(BTreeSet::first).filter(is_near);
        let rank = of_held.copied().unwrap_or(longest);
        let (source, group) = self.waiting.remove(&rank)?;
        self.by_source.get_mut(&source)?.remove(&rank);
        Some(group)
    }
}

fn cost_of(group: &Group) -> u64 {
    group.iter().map(|&(_, cost)| cost).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives `tasks`, each a source, group and cost, to the workers in `askers`.
    #[track_caller]
    fn check(tasks: &[(usize, usize, u64)], askers: &[u32], expected: &[usize]) {
        let tickets = tasks.iter().map(|&(source, group, cost)| Ticket { source, group, cost });
        let (mut queue, mut held) = (Queue::default(), BTreeMap::new());
        queue.extend(tickets.enumerate());
        let given = askers.iter().filter_map(|&worker| {
            let index = queue.next_for(worker, held.get(&worker).copied().unwrap_or(0))?;
            held.insert(worker, tasks[index].0);
            Some(index)
        });
        assert_eq!(given.collect::<Vec<_>>(), expected);
        assert_eq!(queue.len(), 0);
    }

    #[test]
    fn the_longest_group_starts_first_and_stays_with_its_worker() {
        check(&[(1, 0, 1), (1, 0, 1), (2, 1, 5), (2, 1, 5)], &[7, 8, 8, 7], &[2, 0, 1, 3]);
    }

    #[test]
    fn a_worker_stays_with_its_source_unless_a_much_longer_job_waits() {
        check(&[(1, 0, 9), (2, 1, 8), (1, 2, 7), (1, 3, 1)], &[7; 4], &[0, 2, 1, 3]);
    }

    #[test]
    fn no_worker_idles_while_another_has_a_backlog() {
        check(&[(1, 0, 0); 4], &[7, 8, 7, 8, 7], &[0, 3, 1, 2]);
    }
}
