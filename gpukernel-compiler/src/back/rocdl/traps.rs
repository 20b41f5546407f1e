//! Has a trap happen before the rest of its wave goes on.
//!
//! A wave takes the sides of a branch one after the other, and LLVM puts a side that never comes back
//! last. Until then the other lanes would pass barriers, and read what the trapping ones never wrote.
//! So each trap is followed by a jump back, which it never gets to.

use std::collections::HashSet;

use inkwell::llvm_sys::LLVMOpcode::{LLVMPHI, LLVMUnreachable};

use crate::llvm::{Blocks, Direction, Editor, Unit, Value};

/// Comes after the optimiser, which would take the jumps out again.
pub(super) fn keep_in_place(unit: &Unit<'_>, barriers: &[&str]) {
    let editor = unit.editor();
    let waiting = unit
        .kernels()
        .into_iter()
        .map(Value::reachable)
        .filter(|all| all.iter().any(|it| barriers.contains(&&*it.name())));
    let waiting: HashSet<_> = waiting.flatten().collect();
    for function in
        unit.functions().into_iter().filter(|it| waiting.contains(it) && !it.is_declaration())
    {
        copy_bare_traps(&editor, &Blocks::of(function));
        let blocks = Blocks::of(function);
        let returns = blocks.all.iter().copied().filter(|&it| blocks.returns(it));
        let living =
            HashSet::<_>::from_iter(blocks.spread(returns, Direction::Backwards, |_| false));
        for &block in blocks.all.iter().filter(|it| living.contains(it)) {
            let (staying, leaving): (Vec<_>, Vec<_>) =
                blocks.end(block).successors().into_iter().partition(|it| living.contains(it));
            let doomed = blocks.spread(leaving, Direction::Forwards, |_| false);
            let is_own = |&it: &Value<'_>| {
                blocks
                    .neighbours(it, Direction::Backwards)
                    .iter()
                    .all(|it| *it == block || doomed.contains(it))
            };
            let Some(&back) = staying.first().filter(|_| doomed.iter().all(is_own)) else {
                continue;
            };
            for &last in doomed.iter().filter(|&&it| ends_in_trap(&blocks, it)) {
                for &phi in
                    blocks.instructions(back).iter().filter(|it| it.opcode() == Some(LLVMPHI))
                {
                    phi.incoming()
                        .iter()
                        .find(|it| it.1 == block)
                        .iter()
                        .for_each(|it| editor.add_incoming(phi, it.0, last));
                }
                editor.at(blocks.end(last)).jump(back);
                editor.remove(blocks.end(last));
            }
        }
    }
}

/// gfx11 has a sequence in the place of a trap. Where that ends its block, LLVM 22 goes on from the
/// end of the function, and leaves the pseudo-instructions in between as they are.
pub(super) fn keep_from_ending_blocks(unit: &Unit<'_>) {
    let editor = unit.editor();
    for next in
        unit.function("llvm.trap").into_iter().flat_map(Value::calls).filter_map(Value::next)
    {
        editor.at(next).assembly("", &[], &[], editor.void());
    }
}

fn ends_in_trap<'u>(blocks: &Blocks<'u>, block: Value<'u>) -> bool {
    matches!(*blocks.instructions(block), [.., call, end] if call.callee().is_some() && end.opcode() == Some(LLVMUnreachable))
}

/// Gives each jump to a block that only traps a block of its own.
fn copy_bare_traps<'u>(editor: &Editor<'u>, blocks: &Blocks<'u>) {
    for &block in blocks
        .all
        .iter()
        .filter(|&&it| ends_in_trap(blocks, it) && blocks.instructions(it).len() == 2)
    {
        let jumps =
            blocks.neighbours(block, Direction::Backwards).iter().skip(1).map(|&it| blocks.end(it));
        jumps.for_each(|jump| editor.replace_operand(jump, block, editor.copy_block(block)));
    }
}
