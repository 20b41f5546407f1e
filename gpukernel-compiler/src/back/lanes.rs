//! Lets the lanes of a shuffle or a vote see each other's earlier writes, as they do on the cpu.
//!
//! No GPU's shuffle orders memory, and both LLVM and ptxas lift a load over one and over the store
//! before it. A barrier after each would cost every reduction. So each gets a mark that the
//! optimiser cannot move an access over, and afterwards only the marks that part two accesses of
//! one buffer become barriers. What may be two buffers, no compiler reorders anyway.

use std::collections::{HashMap, HashSet};

use inkwell::llvm_sys::LLVMOpcode::*;

use super::Build;
use crate::interface::{Function, Group};
use crate::llvm::{Blocks, Direction, Unit, Value};

/// The mark is inline assembly with this text, which never reaches a code generator.
const MARK: &str = "lanes meet";

pub(super) fn mark(build: &Build<'_>, unit: &Unit<'_>) {
    let editor = unit.editor();
    let is_exchange = |callee: &Value<'_>| match Function::of(*callee) {
        Some(Function::SubgroupBarrier) => false,
        Some(function) => {
            let definition = function.definition();
            definition.orders_memory && definition.waits_for == Some(Group::Subgroup)
        }
        None => build.traits.exchanges.iter().any(|start| callee.name().starts_with(start)),
    };
    let calls = unit.imports().into_iter().filter(is_exchange).flat_map(Value::calls);
    for next in calls.filter_map(Value::next) {
        let mark = editor.at(next).assembly(MARK, &[], &[], editor.void());
        editor.set_call_attribute(mark, "convergent");
    }
}

/// Takes the marks out of an optimised unit, and puts in the calls of the device interface that
/// some of them stand for.
pub(super) fn settle<'u>(build: &Build<'_>, unit: &'u Unit<'_>) {
    let (editor, kernels) = (unit.editor(), unit.kernels());
    let is_mark = |it: &Value<'_>| it.callee().and_then(Value::assembly).as_deref() == Some(MARK);
    for function in unit.functions() {
        let marks: Vec<_> = function.instructions().into_iter().filter(is_mark).collect();
        if marks.is_empty() {
            continue;
        }
        let event = |it: Value<'u>| {
            let callee = it.callee().map(Value::name).unwrap_or_default();
            match is_mark(&it) {
                true => vec![Event::Mark(it)],
                false if build.traits.barriers.contains(&&*callee) => vec![Event::Barrier],
                false => accesses(it).into_iter().map(Event::Access).collect(),
            }
        };
        let barriers = Outline::of(function, event).needed_marks(kernels.contains(&function));
        for mark in marks {
            if barriers.contains(&mark) {
                // Those that are here: the lanes of one shuffle may be at two calls of it.
                let here = editor.call_before(
                    mark,
                    &Function::ActiveLanes.symbol(),
                    &[],
                    editor.integer(64),
                );
                editor.call_before(
                    mark,
                    &Function::SubgroupBarrier.symbol(),
                    &[here],
                    editor.void(),
                );
            }
            editor.remove(mark);
        }
    }
}

#[derive(Clone, Copy)]
enum Event<'u> {
    Access(Access<'u>),
    Barrier,
    Mark(Value<'u>),
}

/// A function with nothing but its events. A kernel can have thousands of marks, each of which
/// looks at all that lies around it.
struct Outline<'u> {
    blocks: Vec<Block<'u>>,
}

struct Block<'u> {
    events: Vec<Event<'u>>,
    before: Vec<usize>,
    after: Vec<usize>,
}

impl<'u> Outline<'u> {
    fn of(function: Value<'u>, events: impl Fn(Value<'u>) -> Vec<Event<'u>>) -> Self {
        let blocks = Blocks::of(function);
        let index: HashMap<_, _> = blocks.all.iter().zip(0..).collect();
        let outline = |&block: &Value<'u>| {
            let mut events =
                Vec::from_iter(blocks.instructions(block).iter().copied().flat_map(&events));
            // A mark straight after another parts nothing that the first does not.
            events.dedup_by(|a, b| matches!((a, b), (Event::Mark(_), Event::Mark(_))));
            let [before, after] = [Direction::Backwards, Direction::Forwards]
                .map(|way| blocks.neighbours(block, way).iter().map(|it| index[it]).collect());
            Block { events, before, after }
        };
        Self { blocks: blocks.all.iter().map(outline).collect() }
    }

    /// The marks that must be barriers. Each that is found spares those that it stands before.
    fn needed_marks(mut self, is_kernel: bool) -> HashSet<Value<'u>> {
        let mut needed = HashSet::new();
        for block in 0..self.blocks.len() {
            for at in 0..self.blocks[block].events.len() {
                let Event::Mark(mark) = self.blocks[block].events[at] else { continue };
                let [before, after] = [Direction::Backwards, Direction::Forwards]
                    .map(|direction| self.accesses(block, at, direction, is_kernel));
                if before.iter().any(|&a| after.iter().any(|&b| conflict(a, b))) {
                    self.blocks[block].events[at] = Event::Barrier;
                    needed.insert(mark);
                }
            }
        }
        needed
    }

    /// Those on every way from an event, up to the barriers.
    fn accesses(
        &self,
        start: usize,
        at: usize,
        direction: Direction,
        is_kernel: bool,
    ) -> Vec<Access<'u>> {
        let (mut found, mut seen) = (Vec::new(), vec![false; self.blocks.len()]);
        let (earlier, later) = self.blocks[start].events.split_at(at);
        let is_forwards = matches!(direction, Direction::Forwards);
        let mut pending = vec![(start, if is_forwards { later } else { earlier })];
        while let Some((block, events)) = pending.pop() {
            let mut passes = |event: &Event<'u>| {
                match event {
                    Event::Access(access) if !found.contains(access) => found.push(*access),
                    _ => {}
                }
                !matches!(event, Event::Barrier)
            };
            let Block { before, after, .. } = &self.blocks[block];
            let next = match is_forwards {
                true if events.iter().all(&mut passes) => after,
                false if events.iter().rev().all(&mut passes) => before,
                _ => continue,
            };
            found.extend((next.is_empty() && !is_kernel).then_some(ANYTHING));
            let new = next.iter().filter(|&&it| !std::mem::replace(&mut seen[it], true));
            pending.extend(new.map(|&it| (it, &*self.blocks[it].events)));
        }
        found
    }
}

#[derive(Clone, Copy, PartialEq)]
struct Access<'u> {
    /// The parameter, variable or other value that the address is derived from, if it is known.
    buffer: Option<Value<'u>>,
    writes: bool,
}

const ANYTHING: Access<'static> = Access { buffer: None, writes: true };

fn conflict<'u>(a: Access<'u>, b: Access<'u>) -> bool {
    (a.writes || b.writes) && a.buffer.zip(b.buffer).is_none_or(|(a, b)| a == b)
}

/// What an instruction does to memory that other lanes can reach.
fn accesses(instruction: Value<'_>) -> Vec<Access<'_>> {
    let operands = instruction.operands();
    let callee = instruction.callee().filter(|callee| !callee.is_inline_asm());
    let pointers = match (instruction.opcode(), callee.and_then(Value::intrinsic).as_deref()) {
        (Some(LLVMLoad), _) => vec![(operands[0], false)],
        (Some(LLVMStore), _) => vec![(operands[1], true)],
        (Some(LLVMAtomicRMW | LLVMAtomicCmpXchg), _) => vec![(operands[0], true)],
        (_, Some(name)) => {
            let writes = !name.contains("load");
            let is_access = ["llvm.mem", "llvm.masked.", "llvm.nvvm.atomic."]
                .iter()
                .any(|it| name.starts_with(it));
            let pointers = operands.into_iter().filter(|it| it.ty().address_space().is_some());
            pointers.filter(|it| is_access && !it.is_function()).map(|it| (it, writes)).collect()
        }
        _ if instruction.callee().is_some_and(Value::is_inline_asm) => {
            let pointers =
                instruction.arguments().into_iter().filter(|it| it.ty().address_space().is_some());
            pointers.map(|it| (it, true)).collect()
        }
        _ if callee.is_some_and(|callee| !callee.is_declaration()) => return vec![ANYTHING],
        _ => Vec::new(),
    };
    let of_pointer = |(pointer, writes): (_, bool)| {
        let shared =
            Value::origins(pointer).into_iter().filter(|it| it.opcode() != Some(LLVMAlloca));
        // Two loads may give one address, and every dynamic shared array starts at the same.
        let is_named = |it: &Value<'_>| it.opcode().is_none() && !it.is_declaration();
        shared.map(move |origin| Access { buffer: Some(origin).filter(is_named), writes })
    };
    pointers.into_iter().flat_map(of_pointer).collect()
}
