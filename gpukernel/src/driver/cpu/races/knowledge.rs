//! What threads have learned of each other through fences and atomics.
//!
//! A counter that every block adds to passes on what all before it knew. So sets of facts share their
//! parts, and are read only as far as a question needs.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

/// How many sets keep what has been read of them.
const MOST_READINGS: usize = 64;

/// The accesses of these threads before this epoch are done.
#[derive(Clone)]
pub(super) struct Fact {
    pub(super) block: u64,
    pub(super) threads: Range<usize>,
    pub(super) before: u32,
    /// Whether that holds only for threads of the same block.
    pub(super) is_local: bool,
}

/// A set of facts. The default is empty.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Known(Option<usize>);

enum Node {
    /// The later part is the second.
    Both(Known, Known),
    With(Known, Fact),
}

#[derive(Default)]
pub(super) struct Knowledge {
    nodes: Vec<Node>,
    readings: HashMap<Known, Reading>,
}

#[derive(Default)]
struct Reading {
    by_block: HashMap<u64, Vec<Fact>>,
    unread: Vec<Known>,
    seen: HashSet<usize>,
}

impl Knowledge {
    fn add(&mut self, node: Node) -> Known {
        self.nodes.push(node);
        Known(Some(self.nodes.len() - 1))
    }

    pub(super) fn with(&mut self, known: Known, fact: Fact) -> Known {
        self.add(Node::With(known, fact))
    }

    pub(super) fn join(&mut self, earlier: Known, later: Known) -> Known {
        match (earlier.0.map(|it| &self.nodes[it]), later.0) {
            (None, _) => later,
            (_, None) => earlier,
            (Some(&Node::Both(_, last)), _) if last == later => earlier,
            _ if earlier == later => earlier,
            _ => self.add(Node::Both(earlier, later)),
        }
    }

    /// Whether `known` has a fact about `block` that `suffices`.
    pub(super) fn covers(
        &mut self,
        known: Known,
        block: u64,
        suffices: impl Fn(&Fact) -> bool,
    ) -> bool {
        if self.readings.len() == MOST_READINGS && !self.readings.contains_key(&known) {
            self.readings.clear();
        }
        let reading = self
            .readings
            .entry(known)
            .or_insert_with(|| Reading { unread: vec![known], ..Reading::default() });
        if reading.by_block.get(&block).is_some_and(|facts| facts.iter().any(&suffices)) {
            return true;
        }
        while let Some(Known(next)) = reading.unread.pop() {
            match next.filter(|&it| reading.seen.insert(it)).map(|it| &self.nodes[it]) {
                Some(&Node::Both(earlier, later)) => reading.unread.extend([earlier, later]),
                Some(Node::With(rest, fact)) => {
                    reading.unread.push(*rest);
                    reading.by_block.entry(fact.block).or_default().push(fact.clone());
                    if fact.block == block && suffices(fact) {
                        return true;
                    }
                }
                None => {}
            }
        }
        false
    }
}
