//! Tells the run time of each access that another thread could make too, and of all that orders them.

use inkwell::llvm_sys::LLVMAtomicOrdering::*;
use inkwell::llvm_sys::LLVMAtomicRMWBinOp::LLVMAtomicRMWBinOpXchg;
use inkwell::llvm_sys::LLVMIntPredicate::LLVMIntEQ;
use inkwell::llvm_sys::LLVMOpcode::*;

use super::accesses::{self, Access};
use super::flatten;
use super::sites::Sites;
use crate::interface::{Function, Group};
use crate::llvm::{Editor, TypeKind, Unit, Value};

// The bits of an access's manner, and the events, as docs/cpu-abi.md has them.
const WRITES: u32 = 1;
const VOLATILE: u32 = 2;
const ATOMIC: u32 = 4;
const READS: u32 = 8;
const OBSERVES: u32 = 16;
const KEEPS_VALUE: u32 = 32;
const COPIES: u32 = 64;
const ALLOCATES: u32 = 128;
const FILLS: u32 = 256;

const BARRIER: u32 = 0;
const LANES: u32 = 1;
const BLOCK_FENCE: u32 = 2;
const FENCE: u32 = 3;

/// The most bytes that share one record.
const WORD: u64 = 4;

/// Gives a number of bytes that every access is made of.
pub(super) fn check<'u>(sites: &mut Sites<'_>, unit: &'u Unit<'_>, accesses: &[Access<'u>]) -> u32 {
    let (editor, mut bits) = (unit.editor(), WORD);
    for instruction in flatten::working(unit).into_iter().flat_map(Value::instructions) {
        announce_event(&editor, instruction);
    }
    for access in accesses.iter().filter(|it| !accesses::is_own(it.pointer)) {
        bits |= access.align | access.bytes.as_integer().unwrap_or(1);
        let Access { instruction, pointer, bytes, .. } = *access;
        // Only afterwards is it known whether a compare-and-swap has written.
        let place = instruction.next().filter(|_| instruction.opcode() == Some(LLVMAtomicCmpXchg));
        let (site, place) = (sites.of_access(&editor, access), place.unwrap_or(instruction));
        touch(&editor, place, [site, manner(unit, &editor, access, place), pointer, bytes]);
    }
    for name in ["malloc", "calloc"] {
        for call in unit.function(name).into_iter().flat_map(Value::calls) {
            let Some(next) = call.next() else { continue };
            let bytes =
                call.arguments().into_iter().reduce(|a, b| editor.at(next).binary(LLVMMul, a, b));
            touch(
                &editor,
                next,
                [editor.i32(0), editor.i32(ALLOCATES), call, bytes.unwrap_or(editor.i64(0))],
            );
        }
    }
    1 << bits.trailing_zeros()
}

fn touch<'u>(
    editor: &Editor<'u>,
    place: Value<'u>,
    [site, manner, pointer, bytes]: [Value<'u>; 4],
) {
    let at = editor.at(place);
    let arguments = [
        site,
        manner,
        at.cast(LLVMPtrToInt, pointer, editor.integer(64)),
        at.resize(bytes, 64, false),
    ];
    editor.call_before(place, "__gpukernel_touch_at", &arguments, editor.void());
}

fn announce_event<'u>(editor: &Editor<'u>, instruction: Value<'u>) {
    let announce = |place, event, lanes| {
        editor.call_before(place, "__gpukernel_order", &[editor.i32(event), lanes], editor.void());
    };
    let meeting = instruction
        .callee()
        .and_then(Function::of)
        .map(Function::definition)
        .filter(|it| it.orders_memory);
    match (meeting.and_then(|it| it.waits_for), instruction.next()) {
        (Some(Group::Block), Some(next)) => announce(next, BARRIER, editor.i64(0)),
        (Some(Group::Subgroup), Some(next)) => announce(next, LANES, instruction.arguments()[0]),
        _ => {}
    }
    let releases = [
        LLVMAtomicOrderingRelease,
        LLVMAtomicOrderingAcquireRelease,
        LLVMAtomicOrderingSequentiallyConsistent,
    ];
    if instruction.ordering().is_some_and(|it| releases.contains(&it))
        && !instruction.has_scope("singlethread")
    {
        let is_local =
            ["block", "workgroup", "wavefront"].iter().any(|it| instruction.has_scope(it));
        announce(instruction, if is_local { BLOCK_FENCE } else { FENCE }, editor.i64(0));
    }
}

fn manner<'u>(
    unit: &'u Unit<'_>,
    editor: &Editor<'u>,
    access: &Access<'u>,
    place: Value<'u>,
) -> Value<'u> {
    let Access { instruction, pointer, writes, is_watched, .. } = *access;
    let (at, operands) = (editor.at(place), instruction.operands());
    let is_atomic = instruction.ordering().is_some() || is_watched;
    let is_used = !instruction.users().is_empty();
    let updates = match instruction.update() {
        Some(LLVMAtomicRMWBinOpXchg) => is_used,
        other => other.is_some() || instruction.opcode() == Some(LLVMAtomicCmpXchg),
    };
    let reads = !writes || updates;
    let flags = [
        (writes, WRITES),
        (instruction.is_volatile() && !is_atomic, VOLATILE),
        (is_atomic, ATOMIC),
        (reads, READS),
        (reads && is_used, OBSERVES),
        (instruction.callee().is_some(), COPIES),
    ];
    let plain: u32 = flags.into_iter().filter_map(|(is_set, flag)| is_set.then_some(flag)).sum();
    let either = |condition, yes, no| at.select(condition, editor.i32(yes), editor.i32(no));
    let bits = match instruction.opcode() {
        Some(LLVMAtomicCmpXchg) => return either(at.field(instruction, 1), plain, plain - WRITES),
        Some(LLVMStore) if !is_atomic => match operands[0].ty().lanes().0.kind() {
            TypeKind::Pointer { .. } if operands[0].ty().lanes().1.is_none() => {
                Some(at.cast(LLVMPtrToInt, operands[0], editor.integer(64)))
            }
            TypeKind::Pointer { .. } | TypeKind::Array { .. } | TypeKind::Struct { .. } => None,
            _ => Some(at.cast(
                LLVMBitCast,
                operands[0],
                editor.integer(unit.layout().bits(operands[0].ty())),
            )),
        },
        Some(LLVMCall) if writes && operands[1].ty().address_space().is_some() => {
            let [to, from] =
                [pointer, operands[1]].map(|it| at.cast(LLVMAddrSpaceCast, it, editor.pointer(0)));
            let difference = editor.call_before(
                place,
                "memcmp",
                &[to, from, at.resize(access.bytes, 64, false)],
                editor.integer(32),
            );
            return either(
                at.compare(LLVMIntEQ, difference, editor.i32(0)),
                plain + KEEPS_VALUE,
                plain,
            );
        }
        Some(LLVMCall) if writes => {
            let byte = at.binary(LLVMShl, at.resize(operands[1], 32, false), editor.i32(16));
            return at.binary(LLVMOr, byte, editor.i32(plain + FILLS));
        }
        _ => None,
    };
    bits.map_or(editor.i32(plain), |new| {
        either(
            at.compare(LLVMIntEQ, at.load(new.ty(), pointer, 1), new),
            plain + KEEPS_VALUE,
            plain,
        )
    })
}
