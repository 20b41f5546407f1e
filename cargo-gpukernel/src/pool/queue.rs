//! Which task a free worker gets.
//!
//! A worker stays with one group, since it keeps the parsed and lowered module between tasks. The
//! longest groups start first. When none is left, a worker takes from the far end of another's.

use std::collections::{BTreeMap, VecDeque};

/// Tasks, each as its index and cost.
type Group = VecDeque<(usize, u64)>;

pub(super) struct Queue {
    /// The groups that nobody has started, the longest last.
    waiting: Vec<Group>,
    /// What is left of each worker's group.
    claimed: BTreeMap<u32, Group>,
    len: usize,
}

impl Queue {
    /// Queues tasks, each given as its group and cost.
    pub(super) fn new(tasks: impl Iterator<Item = (usize, u64)>) -> Self {
        let mut groups = BTreeMap::<_, Group>::new();
        for (index, (group, cost)) in tasks.enumerate() {
            groups.entry(group).or_default().push_back((index, cost));
        }
        let mut waiting: Vec<_> = groups.into_values().rev().collect();
        waiting.sort_by_cached_key(cost_of);
        Self { len: waiting.iter().map(Group::len).sum(), waiting, claimed: BTreeMap::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn clear(&mut self) {
        *self = Self::new(std::iter::empty());
    }

    /// The index of the next task for `worker`.
    pub(super) fn next_for(&mut self, worker: u32) -> Option<usize> {
        let own = self.claimed.entry(worker).or_default();
        if own.is_empty() {
            *own = self.waiting.pop().unwrap_or_default();
        }
        let (index, _) = own.pop_front().or_else(|| {
            let others = self.claimed.values_mut().filter(|group| !group.is_empty());
            others.max_by_key(|group| cost_of(group))?.pop_back()
        })?;
        self.len -= 1;
        Some(index)
    }
}

fn cost_of(group: &Group) -> u64 {
    group.iter().map(|&(_, cost)| cost).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(tasks: &[(usize, u64)], askers: &[u32], expected: &[usize]) {
        let mut queue = Queue::new(tasks.iter().copied());
        let given: Vec<_> = askers.iter().filter_map(|&worker| queue.next_for(worker)).collect();
        assert_eq!((&*given, queue.len()), (expected, 0));
    }

    #[test]
    fn the_longest_group_starts_first_and_stays_with_its_worker() {
        check(&[(0, 1), (0, 1), (1, 5), (1, 5)], &[7, 8, 8, 7], &[2, 0, 1, 3]);
    }

    #[test]
    fn no_worker_idles_while_another_has_a_backlog() {
        check(&[(0, 0), (0, 0), (0, 0), (0, 0)], &[7, 8, 7, 8, 7], &[0, 3, 1, 2]);
    }
}
