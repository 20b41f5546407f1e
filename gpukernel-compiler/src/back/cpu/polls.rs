//! Lets other threads run where one counts on that: at volatile accesses, which a subgroup's lanes
//! make in step, and in loops that watch memory.

use std::collections::HashSet;

use gpukernel_model::SiteKind;
use inkwell::llvm_sys::LLVMOpcode::*;

use super::sites::Sites;
use super::{accesses, flatten};
use crate::interface::Function;
use crate::llvm::{Blocks, Direction, Editor, TypeKind, Unit, Value};

/// The function that such a loop calls in each round.
pub(super) const PAUSE: &str = "__gpukernel_pause_at";

/// Gives the reads that are meant to meet other threads' writes.
///
/// With `checks_races`, a loop that waits for a plain read to change pauses too, so that the write
/// comes and is found to race.
pub(super) fn let_others_run<'u>(
    sites: &mut Sites<'_>,
    unit: &'u Unit<'_>,
    checks_races: bool,
) -> Vec<Value<'u>> {
    let (editor, mut watched) = (unit.editor(), Vec::new());
    for function in flatten::working(unit) {
        let polls: Vec<_> = function.instructions().into_iter().filter(|&it| is_poll(it)).collect();
        if polls.is_empty() && !checks_races {
            continue;
        }
        let blocks = Blocks::of(function);
        let loops = blocks.jumps_back().into_iter();
        let loops: Vec<_> = loops
            .filter_map(|(last, first)| Watch::of(&blocks, first, last, checks_races))
            .collect();
        // The same word may be read once before the loop.
        let words: HashSet<_> =
            loops.iter().flat_map(|it| &it.polls).map(|it| it.operands()[0]).collect();
        watched.extend(polls.iter().filter(|it| words.contains(&it.operands()[0])));
        watched.extend(polls.into_iter().flat_map(guesses));
        loops.iter().for_each(|watch| watch.pause(sites, unit, &editor, function));
    }
    for access in accesses::all(unit, &[]) {
        if access.instruction.is_volatile() && !accesses::is_own(access.pointer) {
            editor.call_before(
                access.instruction,
                &Function::ActiveLanes.symbol(),
                &[],
                editor.integer(64),
            );
        }
    }
    watched
}

/// Whether an instruction reads memory that it expects other threads to change.
fn is_poll(instruction: Value<'_>) -> bool {
    (instruction.is_volatile() || instruction.ordering().is_some())
        && !instruction.ty().is_void()
        && !accesses::is_own(instruction.operands()[0])
}

/// The plain reads that only guess what a compare-and-swap will find.
fn guesses(swap: Value<'_>) -> Vec<Value<'_>> {
    let (mut found, mut seen) = (Vec::new(), HashSet::new());
    let mut pending =
        Vec::from_iter((swap.opcode() == Some(LLVMAtomicCmpXchg)).then(|| swap.operands()[1]));
    while let Some(value) = pending.pop() {
        match value.opcode() {
            Some(LLVMLoad) if value.operands()[0].origins() == swap.operands()[0].origins() => {
                found.push(value)
            }
            Some(LLVMPHI | LLVMBitCast | LLVMFreeze) => {
                pending.extend(value.operands().into_iter().filter(|&it| seen.insert(it)));
            }
            _ => {}
        }
    }
    found
}

/// A loop whose end depends on what it polls.
struct Watch<'u> {
    /// The jump that starts its next round.
    jump: Value<'u>,
    polls: Vec<Value<'u>>,
    /// Whether a round that finds the same as the last does the same, and so never ends it.
    only_waits: bool,
    /// Where a thread gets on, though it finds the same: it comes in anew, or changes memory.
    advances: Vec<Value<'u>>,
}

impl<'u> Watch<'u> {
    fn of(
        blocks: &Blocks<'u>,
        first: Value<'u>,
        last: Value<'u>,
        checks_races: bool,
    ) -> Option<Self> {
        let behind = blocks.spread([last], Direction::Backwards, |it| it == first);
        let body: HashSet<_> = behind.into_iter().chain([first]).collect();
        let ends = blocks.all.iter().filter(|it| body.contains(it)).map(|&it| blocks.end(it));
        let branches: Vec<_> = ends.filter(|it| it.successors().len() > 1).collect();
        let sources = |starts: Vec<Value<'u>>| {
            let (mut found, mut seen, mut next) = (Vec::new(), HashSet::new(), 0);
            let mut is_new = |it: &Value<'u>| {
                it.parent().is_some() && body.contains(&it.block()) && seen.insert(*it)
            };
            found.extend(starts.into_iter().filter(&mut is_new));
            while let Some(&value) = found.get(next) {
                let operands = Value::operands(value);
                // A flag says which way was taken.
                let is_flag = value.opcode() == Some(LLVMPHI)
                    && value.block() != first
                    && operands.iter().any(|it| it.is_constant());
                found.extend(
                    operands
                        .into_iter()
                        .chain(branches.iter().copied().filter(|_| is_flag))
                        .filter(&mut is_new),
                );
                next += 1;
            }
            found
        };
        let is_carried = |it: &Value<'u>| it.opcode() == Some(LLVMPHI) && it.block() == first;
        let exits = branches
            .iter()
            .copied()
            .filter(|it| it.successors().iter().any(|it| !body.contains(it)));
        let deciding = sources(exits.collect());

        // One that tries again with another value or place gets there by itself.
        let is_retry = |it: &Value<'u>| {
            it.opcode() == Some(LLVMAtomicCmpXchg)
                && sources(it.operands()[..2].to_vec()).iter().any(is_carried)
        };
        // A flag that is only passed on, or set to a constant, does not.
        let counts = |it: &Value<'u>| {
            let is_computed =
                it.opcode().is_some_and(|it| ![LLVMPHI, LLVMBr, LLVMSwitch].contains(&it));
            is_computed && !it.users().is_empty() && depends_on_itself(*it, &body)
        };
        let is_read =
            |it: &Value<'u>| it.opcode() == Some(LLVMLoad) && !accesses::is_own(it.operands()[0]);
        let inside = blocks.all.iter().filter(|it| body.contains(it));
        let inside: Vec<_> = inside.flat_map(|&it| blocks.instructions(it)).copied().collect();
        let is_watching = |it: &Value<'u>| is_poll(*it) && !is_retry(it);
        let only_waits = || !deciding.iter().any(counts);

        let mut polls: Vec<_> = deciding.iter().copied().filter(is_watching).collect();
        if polls.is_empty()
            && inside.iter().any(meets)
            && deciding.iter().any(|it| is_read(it) || meets(it))
        {
            // One thread may poll, and tell the others. One that draws a ticket does not wait.
            let draws = |it: &Value<'u>| it.update().is_some() && !it.operands()[1].is_null();
            polls.extend(
                inside.iter().filter(|it| is_watching(it) && !draws(it) && !it.users().is_empty()),
            );
        }
        if polls.is_empty()
            && checks_races
            && !inside.iter().any(|it| acts(it) || meets(it))
            && only_waits()
        {
            polls.extend(deciding.iter().copied().filter(is_read));
        }
        let entries =
            blocks.neighbours(first, Direction::Backwards).iter().filter(|it| !body.contains(it));
        let acting = inside.iter().copied().filter(|it| acts(it) && !polls.contains(it));
        let advances = entries.map(|&it| blocks.end(it)).chain(acting).collect();
        (!polls.is_empty()).then(|| Self {
            jump: blocks.end(last),
            only_waits: only_waits(),
            polls,
            advances,
        })
    }

    /// Has each round end in a pause, with a digest of what it has found.
    fn pause(
        &self,
        sites: &mut Sites<'_>,
        unit: &'u Unit<'_>,
        editor: &Editor<'u>,
        function: Value<'u>,
    ) {
        let (word, start) = (editor.integer(64), editor.at(function.first_instruction()));
        let (seen, mut only_waits) = (start.local(word, 8), self.only_waits);
        start.store(editor.i64(0), seen, 8);
        let progress = start.local(word, 8);
        start.store(editor.i64(0), progress, 8);
        for at in self.advances.iter().map(|&it| editor.at(it)) {
            at.store(
                at.binary(LLVMAdd, at.load(word, progress, 8), editor.i64(1 << 40 | 1)),
                progress,
                8,
            );
        }
        for &poll in &self.polls {
            let Some(at) = poll.next().map(|it| editor.at(it)) else { continue };
            let found =
                if poll.opcode() == Some(LLVMAtomicCmpXchg) { at.field(poll, 0) } else { poll };
            let bits = match (found.ty().kind(), unit.layout().bits(found.ty())) {
                (TypeKind::Pointer { .. }, _) => at.cast(LLVMPtrToInt, found, word),
                (TypeKind::Struct { .. } | TypeKind::Array { .. } | TypeKind::Vector { .. }, _)
                | (_, 65..) => {
                    only_waits = false;
                    continue;
                }
                (_, bits) => {
                    at.resize(at.cast(LLVMBitCast, found, editor.integer(bits)), 64, false)
                }
            };
            let earlier =
                at.binary(LLVMMul, at.load(word, seen, 8), editor.i64(0x9e37_79b9_7f4a_7c15));
            at.store(at.binary(LLVMAdd, earlier, bits), seen, 8);
        }
        let (at, site) = (editor.at(self.jump), sites.add(editor, self.polls[0], SiteKind::Poll));
        let digest = at.binary(LLVMXor, at.load(word, seen, 8), at.load(word, progress, 8));
        editor.call_before(
            self.jump,
            PAUSE,
            &[site, editor.i32(only_waits.into()), digest],
            editor.void(),
        );
        at.store(editor.i64(0), seen, 8);
    }
}

/// Whether one round of the loop with these `blocks` computes `value` from that of an earlier one.
fn depends_on_itself<'u>(value: Value<'u>, blocks: &HashSet<Value<'u>>) -> bool {
    let (mut pending, mut seen) = (value.operands(), HashSet::new());
    while let Some(next) = pending.pop() {
        if next.parent().is_some() && blocks.contains(&next.block()) && seen.insert(next) {
            pending.extend(next.operands());
        }
    }
    seen.contains(&value)
}

fn meets(instruction: &Value<'_>) -> bool {
    instruction
        .callee()
        .and_then(Function::of)
        .is_some_and(|it| it.definition().waits_for.is_some())
}

/// Whether an instruction may change memory, or give something else each time.
fn acts(instruction: &Value<'_>) -> bool {
    match instruction.opcode() {
        Some(LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg) => true,
        Some(LLVMCall) => instruction.callee().is_none_or(|it| match it.intrinsic() {
            Some(name) => name.starts_with("llvm.mem") || name.contains("counter"),
            None => Function::of(it).is_none() && !it.name().ends_with("_at"),
        }),
        _ => false,
    }
}
