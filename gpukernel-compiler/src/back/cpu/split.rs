//! Splits a kernel at its barriers and subgroup operations, so that its threads can be the rounds of
//! loops and need no stacks of their own.
//!
//! The kernel becomes a *step*: a function that takes one thread from a *point* at which it waits to
//! the next, and says which that is. What it needs later it keeps in a frame (`frame`). While a group
//! of threads stays together, a loop that LLVM can vectorise takes all of them on at once (`driver`).
//! Once they part, `scheduler.ll` goes on with one at a time, by the same rules as for fibers.

mod driver;
mod frame;

use std::collections::{BTreeSet, HashMap, HashSet};

use gpukernel_model::Kernel;
use inkwell::llvm_sys::LLVMOpcode::*;

pub(super) use self::driver::SCHEDULER;
use self::frame::{Frame, Preload};
use super::provenance::OF_ARGUMENT;
use super::{flatten, sites};
use crate::Outcome;
use crate::back::Build;
use crate::interface::{Function, Position, Shuffle};
use crate::llvm::{Blocks, Direction, Editor, Insertion, Unit, Value};
use crate::uniformity::Uniformity;

/// Leaves fewer values to keep, and unrolls the short loops that would keep one over threads from
/// being vectorised.
const TIDY: &str = "always-inline,function(sroa,instcombine<no-verify-fixpoint>,simplifycfg,\
    loop(loop-rotate,indvars,loop-unroll-full),sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg,adce,lcssa)";

/// The most local memory of all threads together. A fiber's costs nothing until it is touched.
const MOST_PRIVATE_BYTES: u64 = 16 << 20;

/// Why a thread has stopped. Its number is that of docs/cpu-abi.md.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Returned,
    Barrier,
    Shuffle,
    Ballot,
    ActiveLanes,
}

const WAITS: [(Function, Stop); 4] = [
    (Function::Barrier, Stop::Barrier),
    (Function::Shuffle(Shuffle::Idx), Stop::Shuffle),
    (Function::Ballot, Stop::Ballot),
    (Function::ActiveLanes, Stop::ActiveLanes),
];

/// The numbers of the two points that every kernel has. Its waits follow.
const RETURNED: usize = 0;
const START: usize = 1;

/// A kernel that has become a step.
pub(super) struct Split {
    points: Vec<Point>,
    frame: frame::Sizes,
    subgroup_size: u32,
    /// Whether it asks for a thread's y or z.
    reads_rows: bool,
    /// Whether it calls no function, so that all its accesses are known to be independent.
    is_whole: bool,
    /// Whether the code after its points overlaps so much that loops for each would be too large.
    is_tangled: bool,
}

struct Point {
    stop: Stop,
    site: u32,
    /// For a shuffle, the lane that each lane reads, if that is always the same.
    sources: Option<Vec<u32>>,
    /// The points that can come next.
    exits: BTreeSet<usize>,
    /// Whether threads that leave it together can stop apart, or with different masks.
    may_part: bool,
    preloads: Vec<Preload>,
}

/// The parameters that a step has beyond the kernel's.
#[derive(Clone, Copy)]
struct Extra<'u> {
    frame: Value<'u>,
    privates: Value<'u>,
    /// What the lanes send, then what they receive: 64 words each.
    exchange: Value<'u>,
    /// The values that are the same in all threads of the group.
    common: Value<'u>,
    /// Where to describe the stop for the run time, or null.
    record: Value<'u>,
    thread: Value<'u>,
    lane: Value<'u>,
    /// The result of the wait, but for a shuffle of a group that is together.
    answer: Value<'u>,
    point: Value<'u>,
    is_together: Value<'u>,
}

/// How many they are.
const EXTRA_PARAMS: usize = 10;

/// Prepares all kernels for [`split`].
pub(super) fn tidy(build: &Build<'_>, unit: &mut Unit<'_>) -> Outcome<()> {
    unit.imports()
        .into_iter()
        .filter(|&it| is_question(it))
        .for_each(|it| unit.editor().set_pure(it));
    build.machine.run(unit, TIDY).map_err(|error| build.failure(&error))
}

/// Whether a function only tells a thread something of its launch.
fn is_question(function: Value<'_>) -> bool {
    matches!(
        Function::of(function),
        Some(
            Function::Position(..)
                | Function::LaneId
                | Function::DynamicSharedBytes
                | Function::SharedToGeneric
                | Function::IsShared
                | Function::IsGlobal
        )
    ) || OF_ARGUMENT.contains(&&*function.name())
}

fn stop_at(instruction: Value<'_>) -> Option<Stop> {
    let name = instruction.callee()?.name();
    WAITS.iter().find(|it| name == sites::symbol_at_site(it.0)).map(|it| it.1)
}

/// Makes a step of `function`, unless its threads need stacks.
pub(super) fn split<'u>(
    unit: &'u Unit<'_>,
    function: Value<'u>,
    kernel: &Kernel,
    subgroup_size: u32,
) -> Option<Split> {
    let bounds = &kernel.bounds;
    let threads = bounds
        .block
        .map(|it| it.iter().product())
        .or(bounds.max_threads)
        .map_or(1024, |it: u32| it.min(1024));
    let instructions = function.instructions();
    let mut others = function.reachable().into_iter().skip(1).filter(|it| it.is_function());
    if !function.users().is_empty()
        || others.any(|it| it.instructions().into_iter().any(|it| stop_at(it).is_some()))
        || instructions.iter().any(|it| it.opcode() == Some(LLVMAlloca) && !it.is_static_alloca())
        || sites::local_bytes(unit, function).saturating_mul(threads.into()) > MOST_PRIVATE_BYTES
    {
        return None;
    }
    let callees: Vec<_> = instructions.iter().filter_map(|it| it.callee()).collect();
    let is_known = |&it: &Value<'_>| {
        it.is_function() && (it.is_declaration() || flatten::is_after_failure(it))
    };
    let is_row = |&it: &Value<'_>| matches!(Function::of(it), Some(Function::Position(Position::ThreadId, axis)) if axis as u32 > 0);
    let (is_whole, reads_rows) = (callees.iter().all(is_known), callees.iter().any(is_row));

    let waits: Vec<_> = instructions.iter().copied().filter(|&it| stop_at(it).is_some()).collect();
    let facts = Facts::of(function, &waits);
    let editor = unit.editor();
    let (step, extra) = add_params(&editor, function);
    let mut frame = Frame::new(unit, &editor, extra, threads.into());
    let start = frame.move_locals(step);

    let unvisited = |stop, site| Point {
        stop,
        site,
        sources: None,
        exits: BTreeSet::new(),
        may_part: false,
        preloads: Vec::new(),
    };
    let mut points = vec![unvisited(Stop::Returned, u32::MAX), unvisited(Stop::Barrier, u32::MAX)];
    // Each wait ends a block, and what follows it starts one.
    let mut resumes = vec![(START, start)];
    for &wait in &waits {
        let (stop, site) = (stop_at(wait)?, wait.arguments()[0].as_integer()?);
        let sources = (stop == Stop::Shuffle)
            .then(|| {
                (0..subgroup_size)
                    .map(|lane| source(&editor, wait.arguments()[3], lane, subgroup_size))
                    .collect()
            })
            .flatten();
        let next = wait.next()?;
        editor.split_block(next);
        resumes.push((points.len(), next.block()));
        points.push(Point { sources, ..unvisited(stop, site as u32) });
    }
    let is_tangled = connect(step, &waits, &resumes, &facts, &mut points);

    let ends: Vec<_> = waits.iter().map(|it| it.block()).collect();
    for (&wait, &(number, resume)) in waits.iter().zip(&resumes[1..]) {
        exchange(&editor, extra, wait, resume, &points[number], subgroup_size);
    }
    if points.iter().any(Point::is_of_lanes) {
        for call in Function::LaneId.calls(unit).into_iter().filter(|it| it.parent() == Some(step))
        {
            editor.replace(call, editor.at(call).resize(extra.lane, 32, false));
        }
    }
    let is_shared = |number: usize| number == START || !facts.parted.contains(&waits[number - 2]);
    for (number, preloads) in frame.keep_values(step, &resumes, &facts.uniform, is_shared) {
        points[number].preloads = preloads;
    }

    let dispatch = step.first_instruction().block().terminator();
    for end in step.instructions().into_iter().filter(|it| it.opcode() == Some(LLVMRet)) {
        record(&editor, extra, end, Stop::Returned, None);
        leave(&editor, end, RETURNED);
    }
    ends.iter().zip(2..).for_each(|(block, number)| leave(&editor, block.terminator(), number));
    let cases: Vec<_> =
        resumes.iter().map(|&(number, block)| (editor.i32(number as u32), block)).collect();
    editor.at(dispatch).switch(extra.point, &cases);
    editor.remove(dispatch);
    Some(Split { points, frame: frame.sizes(), subgroup_size, reads_rows, is_whole, is_tangled })
}

impl Point {
    fn is_of_lanes(&self) -> bool {
        !matches!(self.stop, Stop::Returned | Stop::Barrier)
    }
}

/// What is known of a kernel's threads before it is taken apart.
struct Facts<'u> {
    /// The instructions that give the same in all threads.
    uniform: HashSet<Value<'u>>,
    /// The waits that only some threads may come to, though others have not returned.
    parted: HashSet<Value<'u>>,
    /// The branches at which some threads may go on to their end, and others to a wait.
    exits: HashSet<Value<'u>>,
}

impl<'u> Facts<'u> {
    fn of(function: Value<'u>, waits: &[Value<'u>]) -> Self {
        let blocks = Blocks::of(function);
        let before = |ends: Vec<_>| {
            HashSet::<_>::from_iter(blocks.spread(ends, Direction::Backwards, |_| false))
        };
        let waiting = before(waits.iter().map(|it| it.block()).collect());
        let returning =
            before(blocks.all.iter().copied().filter(|&it| blocks.returns(it)).collect());
        let is_exit = |branch: Value<'u>| {
            let (staying, leaving): (Vec<_>, Vec<_>) =
                branch.successors().into_iter().partition(|it| waiting.contains(it));
            staying.len() == 1 && leaving.iter().any(|it| returning.contains(it))
        };
        let known = |it: Value<'u>| match it.opcode() {
            Some(LLVMAlloca) => Some(true),
            _ => it.callee().filter(|it| OF_ARGUMENT.contains(&&*it.name())).map(|_| false),
        };
        let (uniformity, all) = (Uniformity::of(function, known, is_exit), function.instructions());
        let values = all.iter().copied().filter(|it| !it.ty().is_void());
        Self {
            uniform: values.filter(|&it| !uniformity.varies(it)).collect(),
            parted: waits
                .iter()
                .copied()
                .filter(|it| uniformity.parted_by(it.block()).is_some())
                .collect(),
            exits: all.into_iter().filter(|&it| uniformity.varies(it) && is_exit(it)).collect(),
        }
    }
}

fn add_params<'u>(editor: &Editor<'u>, function: Value<'u>) -> (Value<'u>, Extra<'u>) {
    let (pointer, word) = (editor.pointer(0), editor.integer(64));
    let more = [
        pointer,
        pointer,
        pointer,
        pointer,
        pointer,
        word,
        word,
        word,
        editor.integer(32),
        editor.integer(1),
    ];
    let params: Vec<_> = function.params().into_iter().map(Value::ty).chain(more).collect();
    let step = editor.retype(function, editor.integer(32), &params);
    let [frame, privates, exchange, common, record, thread, lane, answer, point, is_together] =
        *step.params().last_chunk::<EXTRA_PARAMS>().expect("they were just added");
    (
        step,
        Extra {
            frame,
            privates,
            exchange,
            common,
            record,
            thread,
            lane,
            answer,
            point,
            is_together,
        },
    )
}

/// What `value` is in `lane`, if it depends on nothing else, as a lane.
fn source<'u>(editor: &Editor<'u>, value: Value<'u>, lane: u32, size: u32) -> Option<u32> {
    fn of<'u>(value: Value<'u>, lane: Value<'u>, depth: u32) -> Option<Value<'u>> {
        match value.callee() {
            _ if value.is_constant() => Some(value),
            Some(callee) if Function::of(callee) == Some(Function::LaneId) => Some(lane),
            _ if value.opcode().is_none_or(|it| it == LLVMPHI) => None,
            _ => {
                let operands =
                    value.operands().into_iter().map(|it| of(it, lane, depth.checked_sub(1)?));
                value.fold(&operands.collect::<Option<Vec<_>>>()?)
            }
        }
    }
    Some(of(value, editor.i32(lane), 12)?.as_integer()? as u32 % size)
}

/// Finds where each point leads. Gives whether the ways overlap too much.
fn connect<'u>(
    step: Value<'u>,
    waits: &[Value<'u>],
    resumes: &[(usize, Value<'u>)],
    facts: &Facts<'u>,
    points: &mut [Point],
) -> bool {
    let blocks = Blocks::of(step);
    let starts: HashSet<_> = resumes.iter().map(|it| it.1).collect();
    let ends: HashMap<_, _> = waits.iter().map(|it| it.block()).zip(2..).collect();
    let mut total = 0;
    for &(number, start) in resumes {
        let after = blocks.neighbours(start, Direction::Forwards).iter().copied();
        let region =
            [vec![start], blocks.spread(after, Direction::Forwards, |it| starts.contains(&it))]
                .concat();
        total += region.iter().map(|&it| blocks.instructions(it).len()).sum::<usize>();
        let exits = region.iter().filter_map(|&it| {
            if blocks.returns(it) { Some(RETURNED) } else { ends.get(&it).copied() }
        });
        let exits: BTreeSet<_> = exits.collect();

        let wait = |number: usize| number.checked_sub(2).map(|at| waits[at]);
        let is_parted = |&number: &usize| wait(number).is_some_and(|it| facts.parted.contains(&it));
        let has_own_mask = |&exit: &usize| {
            let mask = wait(exit)
                .filter(|_| matches!(points[exit].stop, Stop::Shuffle | Stop::Ballot))
                .map(|it| it.arguments()[1]);
            let is_all_here =
                |mask| points[number].stop == Stop::ActiveLanes && Some(mask) == wait(number);
            mask.is_some_and(|it| {
                it.opcode().is_some()
                    && !is_all_here(it)
                    && (is_parted(&exit) || !facts.uniform.contains(&it))
            })
        };
        let branches = exits.iter().chain([&number]).any(is_parted)
            || region.iter().any(|&it| facts.exits.contains(&blocks.end(it)));
        points[number].may_part = exits.len() > 1 && branches || exits.iter().any(has_own_mask);
        points[number].exits = exits;
    }
    total > 4 * step.instructions().len() + 2000
}

/// Replaces a wait by what a lane sends before it, and what it receives in the block `resume`.
fn exchange<'u>(
    editor: &Editor<'u>,
    extra: Extra<'u>,
    wait: Value<'u>,
    resume: Value<'u>,
    point: &Point,
    size: u32,
) {
    let (before, after, arguments) =
        (editor.at(wait), editor.at(resume.first_in_block()), wait.arguments());
    let word = |at: Insertion<'_, 'u>, index| {
        at.offset(extra.exchange, at.binary(LLVMShl, index, editor.i64(2)))
    };
    let sent = arguments.get(2).map(|&it| before.resize(it, 32, false));
    sent.iter().for_each(|&it| _ = before.store(it, word(before, extra.lane), 4));
    record(editor, extra, wait, point.stop, sent);
    let result = match point.stop {
        Stop::Shuffle => {
            let source =
                || after.resize(after.binary(LLVMURem, arguments[3], editor.i32(size)), 64, false);
            let place = after.binary(
                LLVMAdd,
                if point.sources.is_some() { extra.lane } else { source() },
                editor.i64(64),
            );
            let received = after.load(editor.integer(32), word(after, place), 4);
            after.select(extra.is_together, received, after.resize(extra.answer, 32, false))
        }
        // An instruction, so that it is kept for after the next wait.
        _ => after.binary(LLVMAdd, extra.answer, editor.i64(0)),
    };
    editor.replace(wait, result);
}

fn record<'u>(
    editor: &Editor<'u>,
    extra: Extra<'u>,
    place: Value<'u>,
    stop: Stop,
    sent: Option<Value<'u>>,
) {
    let given = |at: usize| {
        Some(place)
            .filter(|_| stop != Stop::Returned)
            .and_then(|it| it.arguments().get(at).copied())
    };
    let [site, value, from] = [given(0), sent, given(3)].map(|it| it.unwrap_or(editor.i32(0)));
    let arguments = [
        extra.record,
        editor.i32(stop as u32),
        site,
        value,
        from,
        given(1).unwrap_or(editor.i64(0)),
    ];
    editor.call_before(place, "__gpukernel_record", &arguments, editor.void());
}

fn leave<'u>(editor: &Editor<'u>, end: Value<'u>, point: usize) {
    editor.at(end).give_back(editor.i32(point as u32));
    editor.remove(end);
}
