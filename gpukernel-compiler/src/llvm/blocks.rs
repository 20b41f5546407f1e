//! A function's basic blocks, and the jumps between them, as they were at one time.

use std::collections::{HashMap, HashSet};

use inkwell::llvm_sys::LLVMOpcode::{LLVMPHI, LLVMRet};

use super::{Direction, Value};

pub(crate) struct Blocks<'u> {
    /// In the order of the function.
    pub(crate) all: Vec<Value<'u>>,
    each: HashMap<Value<'u>, Block<'u>>,
}

#[derive(Default)]
struct Block<'u> {
    instructions: Vec<Value<'u>>,
    before: Vec<Value<'u>>,
    after: Vec<Value<'u>>,
}

impl<'u> Blocks<'u> {
    pub(crate) fn of(function: Value<'u>) -> Self {
        let mut this = Self { all: Vec::new(), each: HashMap::new() };
        for instructions in function.instructions().chunk_by(|a, b| a.block() == b.block()) {
            let (block, after) =
                (instructions[0].block(), instructions[instructions.len() - 1].successors());
            after.iter().for_each(|&it| this.each.entry(it).or_default().before.push(block));
            let entry = this.each.entry(block).or_default();
            (entry.instructions, entry.after) = (instructions.to_vec(), after);
            this.all.push(block);
        }
        this
    }

    pub(crate) fn instructions(&self, block: Value<'u>) -> &[Value<'u>] {
        &self.each[&block].instructions
    }

    /// The first instruction that is no `phi`.
    pub(crate) fn start(&self, block: Value<'u>) -> Value<'u> {
        let start = self.instructions(block).iter().find(|it| it.opcode() != Some(LLVMPHI));
        *start.expect("a block ends in a jump")
    }

    pub(crate) fn end(&self, block: Value<'u>) -> Value<'u> {
        *self.instructions(block).last().expect("a block ends in a jump")
    }

    pub(crate) fn returns(&self, block: Value<'u>) -> bool {
        self.end(block).opcode() == Some(LLVMRet)
    }

    pub(crate) fn neighbours(&self, block: Value<'u>, direction: Direction) -> &[Value<'u>] {
        match direction {
            Direction::Backwards => &self.each[&block].before,
            Direction::Forwards => &self.each[&block].after,
        }
    }

    /// `starts` and the blocks that they lead to, the nearest first, but for those that `is_end`.
    pub(crate) fn spread(
        &self,
        starts: impl IntoIterator<Item = Value<'u>>,
        direction: Direction,
        is_end: impl Fn(Value<'u>) -> bool,
    ) -> Vec<Value<'u>> {
        let mut seen = HashSet::new();
        let (mut found, mut next) =
            (Vec::from_iter(starts.into_iter().filter(|&it| !is_end(it) && seen.insert(it))), 0);
        while let Some(&block) = found.get(next) {
            found.extend(
                self.neighbours(block, direction)
                    .iter()
                    .filter(|&&it| !is_end(it) && seen.insert(it)),
            );
            next += 1;
        }
        found
    }

    /// The jumps that close a loop, each from one block to the loop's first.
    pub(crate) fn jumps_back(&self) -> Vec<(Value<'u>, Value<'u>)> {
        let (mut found, mut is_open) = (Vec::new(), HashMap::from([(self.all[0], true)]));
        let mut path = vec![(self.all[0], self.each[&self.all[0]].after.iter())];
        while let Some((block, rest)) = path.last_mut() {
            let block = *block;
            match rest.next().map(|&next| (next, is_open.get(&next).copied())) {
                Some((next, Some(true))) => found.push((block, next)),
                Some((_, Some(false))) => {}
                Some((next, None)) => {
                    is_open.insert(next, true);
                    path.push((next, self.each[&next].after.iter()));
                }
                None => {
                    is_open.insert(block, false);
                    path.pop();
                }
            }
        }
        found
    }
}
