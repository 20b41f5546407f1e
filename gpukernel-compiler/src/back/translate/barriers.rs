//! Barriers: of a warp, of the block, of some of its warps, and those that lie in memory.

use super::atomics::{modify, swap, watch};
use super::code::{Code, Ty, Val};
use super::memory::{self, Space};
use super::routine::Routine;
use super::step::Step;
use super::types::Type;
use super::warps::Warp;
use super::{Attempt, positions};
use crate::interface::{Function, SHARED};

/// The shared variable with a word for each of the 16 barriers that count threads. The lower half
/// of a word has those that have come, and the upper how often all had.
pub(super) const COUNTERS: &str = "__gpukernel_barrier_counters";

/// The one in which a barrier counts votes.
const VOTES: &str = "__gpukernel_barrier_votes";

fn shared_words<'c>(code: &'c Code, name: &str, count: u32) -> Val<'c> {
    code.declare(format!("@{name} = addrspace({SHARED}) global [{count} x i32] undef, align 4"));
    code.named(Ty::Pointer(SHARED), format_args!("@{name}"))
}

/// The scope of the block, with `order`.
fn in_block(routine: &Routine<'_>, order: &str) -> String {
    format!("syncscope(\"{}\") {order}", routine.setting.block_scope)
}

/// `bar` and `barrier`.
pub(super) fn barrier(step: &Step<'_, '_>) -> Attempt<()> {
    if step.has("warp") {
        step.one_of(&["sync"])?;
        Warp::of(step.routine).among(step.read(0, Type::WORD)?).sync();
        return Ok(());
    }
    if step.has("cluster") {
        return Err("clusters are not translated".into());
    }
    step.has("cta");
    step.has("aligned");
    match step.one_of(&["sync", "arrive", "red"])? {
        "red" => count_votes(step),
        "sync" if step.count() == 1 => {
            note(step, |it| &mut it.whole)?;
            if step.routine.setting.warps_run_in_step {
                trap_if_left_behind(step.routine);
            }
            step.code.tell(Function::Barrier, &[]);
            Ok(())
        }
        kind => note(step, |it| &mut it.counted).and_then(|()| among_warps(step, kind == "sync")),
    }
}

/// A bit for each barrier that some code uses for the whole block, and for a number of threads.
/// The two kinds are translated apart, and so cannot meet.
#[derive(Clone, Copy, Default)]
pub(super) struct Barriers {
    pub(super) whole: u16,
    pub(super) counted: u16,
}

fn note(step: &Step<'_, '_>, kind: impl Fn(&mut Barriers) -> &mut u16) -> Attempt<()> {
    step.operand(0)?;
    // Barrier 0 is that of `__syncthreads`, which kernels keep clear of when they compute a number.
    let bits = step.constant(0).map_or(!1, |it| 1 << (it & 15));
    *kind(&mut step.routine.barriers.borrow_mut()) |= bits;
    Ok(())
}

/// In PTX, each warp may come to a barrier at an instruction of its own. A wave would wait at both,
/// each time with one of its warps. So a warp that its wave has once left out must have ended.
fn trap_if_left_behind(routine: &Routine<'_>) {
    let (code, how) = (routine.code, in_block(routine, "monotonic"));
    let (missed, warp) =
        (shared_words(code, COUNTERS, 16), positions::thread_in_block(routine) >> 5);
    let (here, bit) = (code.ask(Function::ActiveLanes, &[]), |warp| code.int(32, 1) << warp);
    code.when((watch(missed, 32, &how) & bit(warp)).is("ne", 0), || {
        code.leave("call void @llvm.trap()\nunreachable");
    });
    let is_alone = here.to(32).is("eq", 0) | (here >> 32).is("eq", 0);
    code.when(is_alone, || modify("or", missed, bit(warp ^ 1), &how));
}

/// `bar.red`, for the whole block.
fn count_votes(step: &Step<'_, '_>) -> Attempt<()> {
    if step.count() > 3 {
        return Err("it is translated only for the whole block".into());
    }
    let (code, kind, vote) =
        (step.code, step.one_of(&["popc", "and", "or"])?, step.read(2, Type::PREDICATE)?);
    let (votes, relaxed) = (shared_words(code, VOTES, 1), in_block(step.routine, "monotonic"));
    step.ty()?;
    // Some threads may still be reading the count of the barrier before.
    code.tell(Function::Barrier, &[]);
    modify("xchg", votes, code.int(32, 0), &relaxed);
    code.tell(Function::Barrier, &[]);
    modify("add", votes, if kind == "and" { !vote } else { vote }.to(32), &relaxed);
    code.tell(Function::Barrier, &[]);
    let count = votes.load(Ty::Int(32));
    step.give(match kind {
        "popc" => count,
        "and" => count.is("eq", 0),
        _ => count.is("ne", 0),
    })
}

/// Refuses to have one warp wait for another in a loop, where that may keep the other from running.
fn check_warps_are_free(step: &Step<'_, '_>) -> Attempt<()> {
    match step.routine.setting.warps_run_in_step {
        true => Err("here two warps share a wave of 64, so one cannot wait for the other".into()),
        false => Ok(()),
    }
}

/// A barrier for a number of threads. Each warp counts as 32.
fn among_warps(step: &Step<'_, '_>, waits: bool) -> Attempt<()> {
    check_warps_are_free(step)?;
    let (code, routine, warp) = (step.code, step.routine, Warp::of(step.routine));
    let (which, threads) = (step.read(0, Type::WORD)?, step.read(1, Type::WORD)?);
    let counter = shared_words(code, COUNTERS, 16).offset((which & 15) << 2);
    code.when(warp.lane().is("eq", warp.present().total("cttz")), || {
        let found = change(routine, counter, 32, |old| {
            (old + 32).unless(((old & 0xffff) + 32).is("uge", threads), (old | 0xffff) + 1)
        });
        if waits {
            let how = in_block(routine, "acquire");
            code.until(|| (watch(counter, 32, &how) >> 16).is("ne", found >> 16));
        }
    });
    warp.sync();
    Ok(())
}

/// What a kernel that has such a barrier starts with.
pub(super) fn clear_counters(routine: &Routine<'_>) {
    let (code, counters) = (routine.code, shared_words(routine.code, COUNTERS, 16));
    code.when(positions::thread_in_block(routine).is("eq", 0), || {
        code.repeat(16, |at| counters.offset(at << 2).store(code.int(32, 0)));
    });
    code.tell(Function::Barrier, &[]);
}

/// Replaces a number in shared memory by the `next`, atomically, and gives the old one.
fn change<'c>(
    routine: &Routine<'c>,
    pointer: Val<'c>,
    bits: u32,
    next: impl FnOnce(Val<'c>) -> Val<'c>,
) -> Val<'c> {
    let found = routine.code.local(watch(pointer, bits, &in_block(routine, "monotonic")));
    routine.code.until(|| {
        let old = found.get();
        found.set(swap(pointer, old, next(old), &in_block(routine, "acq_rel monotonic")));
        found.get().is("eq", old)
    });
    found.get()
}

/// The bits of each count of an `mbarrier`. The arrivals that are pending are the lowest, those of
/// a whole phase the next, and the highest bit is the parity of the phase.
const COUNT_BITS: u32 = 20;

const COUNT: u32 = (1 << COUNT_BITS) - 1;

/// `mbarrier`.
pub(super) fn in_memory(step: &Step<'_, '_>) -> Attempt<()> {
    let kinds = ["init", "inval", "arrive", "arrive_drop", "test_wait", "pending_count"];
    let (kind, ty) = (step.one_of(&kinds)?, step.ty_that(|it| it.bits == 64)?);
    if kind == "pending_count" {
        return step.give(step.read(1, ty)?.to(32) & COUNT);
    }
    let barrier = memory::pointer(step, (!kind.starts_with("in")).into(), Space::of(step))?;
    step.any_of(&["acquire", "release"]);
    step.has("cta");
    match kind {
        "inval" => Ok(()),
        "init" => {
            let count = step.read(1, Type::WORD)?.to(64);
            barrier.store((count << COUNT_BITS) | count);
            Ok(())
        }
        "test_wait" => {
            check_warps_are_free(step)?;
            let phase = match step.has("parity") {
                true => step.read(2, Type::WORD)?.to(1),
                false => step.read(2, ty)?.is("slt", 0),
            };
            step.give(watch(barrier, 64, &in_block(step.routine, "acquire")).is("slt", 0) ^ phase)
        }
        _ => {
            step.has("noComplete");
            let count =
                if step.count() > 2 { step.read(2, Type::WORD)? } else { step.code.int(32, 1) };
            step.give(arrive(step.routine, barrier, count.to(64), kind == "arrive_drop"))
        }
    }
}

fn arrive<'c>(routine: &Routine<'c>, barrier: Val<'c>, count: Val<'c>, leaves: bool) -> Val<'c> {
    change(routine, barrier, 64, |old| {
        let new = if leaves { old - (count << COUNT_BITS) } else { old } - count;
        let restarted = (new | ((new >> COUNT_BITS) & COUNT)) ^ (1i128 << 63);
        new.unless((new & COUNT).is("eq", 0), restarted)
    })
}

/// `cp.async.mbarrier.arrive`. Without `.noinc`, it makes up for its own arrival.
pub(super) fn arrive_after_copies(step: &Step<'_, '_>) -> Attempt<()> {
    step.one_of(&["arrive"])?;
    step.ty()?;
    let barrier = memory::pointer(step, 0, Space::of(step))?;
    arrive(step.routine, barrier, step.code.int(64, step.has("noinc")), false);
    Ok(())
}
