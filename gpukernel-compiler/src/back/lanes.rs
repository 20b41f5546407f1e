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
use crate::llvm::{Direction, Unit, Value};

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
pub(super) fn settle(build: &Build<'_>, unit: &Unit<'_>) {
    let (editor, kernels) = (unit.editor(), unit.kernels());
    let is_mark = |it: &Value<'_>| it.callee().and_then(Value::assembly).as_deref() == Some(MARK);
    for function in unit.functions() {
        let instructions = function.instructions();
        let marks: Vec<_> = instructions.iter().copied().filter(is_mark).collect();
        if marks.is_empty() {
            continue;
        }
        let is_barrier = |it: &Value<'_>| {
            let callee = it.callee().map(Value::name).unwrap_or_default();
            build.traits.barriers.contains(&&*callee)
        };
        let mut barriers: HashSet<_> = instructions.iter().copied().filter(is_barrier).collect();
        let accesses: HashMap<_, _> = instructions.iter().map(|&it| (it, accesses(it))).collect();
        for &mark in &marks {
            let [before, after] = [Direction::Backwards, Direction::Forwards].map(|direction| {
                let (passed, leaves) = mark.ways(direction, |it| barriers.contains(&it));
                let found = passed.iter().flat_map(|it| accesses[it].iter().copied());
                let beyond = (leaves && !kernels.contains(&function)).then_some(ANYTHING);
                found.chain(beyond).collect::<HashSet<_>>()
            });
            if before.iter().any(|&a| after.iter().any(|&b| conflict(a, b))) {
                barriers.insert(mark);
            }
        }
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

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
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
