//! What is the same in all threads of a block, in a kernel that has no race.
//!
//! A value *varies* if it may differ among them. A branch on one *parts* them until the first block
//! that all its ways pass. A trap ends the launch, so ways that lead straight to one do not count.

use std::collections::{HashMap, HashSet, VecDeque};

use inkwell::llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingMonotonic;
use inkwell::llvm_sys::LLVMOpcode::*;

use crate::interface::{Function, Position};
use crate::llvm::{Blocks, Direction, Value};

pub(crate) struct Uniformity<'u> {
    blocks: Blocks<'u>,
    /// The blocks that return, and those that start a loop which never does.
    ends: HashSet<Value<'u>>,
    varying: HashSet<Value<'u>>,
    /// For each block that only some threads may run, a branch that parts them.
    parted: HashMap<Value<'u>, Value<'u>>,
}

impl<'u> Uniformity<'u> {
    /// `known` says of some instructions whether they vary by themselves. At a branch that
    /// `is_exit`, the threads that leave no longer count.
    pub(crate) fn of(
        kernel: Value<'u>,
        known: impl Fn(Value<'u>) -> Option<bool>,
        is_exit: impl Fn(Value<'u>) -> bool,
    ) -> Self {
        let instructions = kernel.instructions();
        let blocks = Blocks::of(kernel);
        let mut ends: HashSet<_> =
            blocks.all.iter().copied().filter(|&it| blocks.returns(it)).collect();
        let returning =
            HashSet::<_>::from_iter(blocks.spread(ends.clone(), Direction::Backwards, |_| false));
        ends.extend(
            blocks.jumps_back().into_iter().map(|it| it.1).filter(|it| !returning.contains(it)),
        );
        let mut this = Self { blocks, ends, varying: HashSet::new(), parted: HashMap::new() };

        // Behind a lock, threads can find different values at one address without a race.
        let mut reached = kernel
            .reachable()
            .into_iter()
            .filter(|it| it.is_function())
            .flat_map(Value::instructions);
        let has_locks = reached
            .any(|it| it.ordering().is_some_and(|order| order != LLVMAtomicOrderingMonotonic));
        let starts = instructions
            .iter()
            .copied()
            .filter(|&it| known(it).unwrap_or_else(|| varies_by_itself(it, has_locks)));
        let mut pending: VecDeque<_> = starts.collect();
        // A local variable is the same in all threads as long as all that writes it is.
        let mut written = HashMap::<_, Vec<_>>::new();
        for local in instructions.into_iter().filter(|it| it.opcode() == Some(LLVMAlloca)) {
            match writers(local) {
                Some(writers) => {
                    writers.into_iter().for_each(|it| written.entry(it).or_default().push(local))
                }
                None => pending.push_back(local),
            }
        }
        while let Some(value) = pending.pop_front() {
            if !this.varying.insert(value) {
                continue;
            }
            pending.extend(
                value.users().into_iter().chain(written.remove(&value).unwrap_or_default()),
            );
            if value.successors().len() > 1
                && !this.parted.contains_key(&value.block())
                && !is_exit(value)
            {
                pending.extend(this.part_at(value));
            }
        }
        this
    }

    pub(crate) fn varies(&self, value: Value<'u>) -> bool {
        self.varying.contains(&value)
    }

    /// A branch that may keep some threads from `block`.
    pub(crate) fn parted_by(&self, block: Value<'u>) -> Option<Value<'u>> {
        self.parted.get(&block).copied()
    }

    /// Notes the blocks in which `branch` keeps threads apart, and gives what varies for that.
    fn part_at(&mut self, branch: Value<'u>) -> Vec<Value<'u>> {
        let (start, blocks) = (branch.block(), &self.blocks);
        let before =
            |end| blocks.spread(branch.successors(), Direction::Forwards, |it| Some(it) == end);
        let ends = |some: &[Value<'u>]| some.iter().any(|it| self.ends.contains(it));
        let later = Some(before(None)).filter(|it| ends(it)).unwrap_or_default();
        let meeting = later.into_iter().find(|&it| it != start && !ends(&before(Some(it))));
        let apart = before(meeting);

        let mut varying: Vec<_> =
            apart.iter().flat_map(|&it| blocks.instructions(it)).copied().collect();
        let phis = meeting
            .iter()
            .flat_map(|&it| blocks.instructions(it))
            .filter(|it| it.opcode() == Some(LLVMPHI));
        varying.extend(phis.filter(|phi| {
            let values = phi
                .incoming()
                .into_iter()
                .filter(|(_, from)| *from == start || apart.contains(from));
            values.map(|(value, _)| value).collect::<HashSet<_>>().len() > 1
        }));
        apart.into_iter().for_each(|block| _ = self.parted.entry(block).or_insert(branch));
        varying
    }
}

/// Whether an instruction can give each thread something else, from operands that are the same.
fn varies_by_itself(instruction: Value<'_>, has_locks: bool) -> bool {
    match instruction.opcode() {
        Some(LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        // Otherwise no thread writes what another reads, until the next barrier.
        Some(LLVMLoad) => {
            let origins = || instruction.operands()[0].origins();
            let parameters = instruction.parent().map(Value::params).unwrap_or_default();
            instruction.may_synchronize()
                || has_locks && !origins().iter().all(|it| parameters.contains(it))
        }
        Some(LLVMCall) if !instruction.ty().is_void() => {
            let Some(callee) = instruction.callee() else { return true };
            match Function::of(callee) {
                Some(Function::Position(position, _)) => position == Position::ThreadId,
                Some(Function::DynamicSharedBytes | Function::Math(..)) => false,
                _ => !callee.is_intrinsic() || callee.is_target_intrinsic(),
            }
        }
        Some(LLVMCall) => has_locks && calls_intrinsic(instruction, "llvm.mem"),
        _ => false,
    }
}

fn calls_intrinsic(instruction: Value<'_>, family: &str) -> bool {
    instruction.callee().is_some_and(|it| it.is_intrinsic() && it.name().starts_with(family))
}

/// What may write a local variable, unless its address gets out of sight.
fn writers(local: Value<'_>) -> Option<Vec<Value<'_>>> {
    let (mut addresses, mut writers, mut next) = (vec![local], Vec::new(), 0);
    while let Some(&address) = addresses.get(next) {
        for user in address.users() {
            match user.opcode()? {
                LLVMGetElementPtr | LLVMPHI | LLVMSelect => {
                    addresses.extend((!addresses.contains(&user)).then_some(user))
                }
                LLVMLoad => {}
                LLVMStore if user.operands()[0] != address => writers.push(user),
                LLVMICmp
                    if user
                        .operands()
                        .iter()
                        .all(|it| it.origins().iter().all(|&it| it == local)) => {}
                LLVMCall if calls_intrinsic(user, "llvm.lifetime") => {}
                LLVMCall if calls_intrinsic(user, "llvm.mem") => writers.push(user),
                _ => return None,
            }
        }
        next += 1;
    }
    Some(writers)
}
