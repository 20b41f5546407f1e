//! Where a split kernel's threads keep what they need after a wait.
//!
//! Each such value has a row in the frame, with a place for each thread. One that is quickly computed
//! again has none, so that LLVM still sees how it changes from thread to thread.

use std::collections::{HashMap, HashSet};

use inkwell::llvm_sys::LLVMOpcode::*;

use super::{Extra, is_question};
use crate::llvm::{Blocks, Direction, Editor, Insertion, Layout, Type, Unit, Value};

/// What the frame is aligned to.
pub(super) const ALIGN: u64 = 64;

/// The most instructions that are repeated for one value.
const MOST_REPEATED: usize = 32;

#[derive(Clone, Copy, Default)]
pub(super) struct Sizes {
    pub(super) frame: u64,
    pub(super) privates: u64,
    pub(super) private_align: u64,
    pub(super) common: u64,
}

/// A value that a group shares, to be copied from its first thread's place before it goes on. The
/// step cannot read it there, since that thread may have moved on by then.
#[derive(Clone, Copy)]
pub(super) struct Preload {
    pub(super) row: u64,
    pub(super) bytes: u64,
    pub(super) common: u64,
}

pub(super) struct Frame<'a, 'u> {
    editor: &'a Editor<'u>,
    layout: Layout<'u>,
    extra: Extra<'u>,
    threads: u64,
    sizes: Sizes,
    rows: HashMap<Value<'u>, Preload>,
    /// How many instructions each value takes to compute again, if it is worth that.
    costs: HashMap<Value<'u>, Option<usize>>,
}

/// The start of the code after one wait.
struct Resume<'a, 'u> {
    at: Insertion<'a, 'u>,
    /// Whether a uniform value is the same in all threads that are here together.
    is_shared: bool,
    restored: HashMap<Value<'u>, Value<'u>>,
    preloads: Vec<Preload>,
}

impl<'a, 'u> Frame<'a, 'u> {
    pub(super) fn new(
        unit: &'u Unit<'_>,
        editor: &'a Editor<'u>,
        extra: Extra<'u>,
        threads: u64,
    ) -> Self {
        let sizes = Sizes { private_align: ALIGN, ..Sizes::default() };
        Self {
            editor,
            layout: unit.layout(),
            extra,
            threads,
            sizes,
            rows: HashMap::new(),
            costs: HashMap::new(),
        }
    }

    pub(super) fn sizes(&self) -> Sizes {
        self.sizes
    }

    /// Gives each thread its own local variables, whose addresses a new first block computes. Gives
    /// the block that was the first.
    pub(super) fn move_locals(&mut self, step: Value<'u>) -> Value<'u> {
        let (editor, first) = (self.editor, step.first_instruction());
        let locals: Vec<_> =
            step.instructions().into_iter().filter(|it| it.is_static_alloca()).collect();
        let entry = first.block();
        editor.split_block(first);
        let (start, at) = (first.block(), editor.at(entry.terminator()));
        for local in locals {
            let (align, count) =
                (local.alignment().max(1), local.operands()[0].as_integer().unwrap_or(0));
            let bytes = (count * self.layout.size(local.content_type())).next_multiple_of(align);
            let row = self.sizes.privates.next_multiple_of(align);
            self.sizes.privates = row + bytes * self.threads;
            self.sizes.private_align = self.sizes.private_align.max(align);
            let is_marker = |it: &Value<'_>| {
                it.callee()
                    .and_then(Value::intrinsic)
                    .is_some_and(|it| it.starts_with("llvm.lifetime"))
            };
            local.users().into_iter().filter(is_marker).for_each(|it| editor.remove(it));
            editor.replace(local, self.place(at, self.extra.privates, row, bytes));
        }
        start
    }

    fn place(&self, at: Insertion<'_, 'u>, memory: Value<'u>, row: u64, bytes: u64) -> Value<'u> {
        let row = at.offset(memory, self.editor.i64(row));
        at.offset(row, at.binary(LLVMMul, self.extra.thread, self.editor.i64(bytes)))
    }

    /// Has each of the blocks `resumes` get back the values that are used after it, while it still
    /// follows its wait. Gives the preloads of each.
    pub(super) fn keep_values(
        &mut self,
        step: Value<'u>,
        resumes: &[(usize, Value<'u>)],
        uniform: &HashSet<Value<'u>>,
        is_shared: impl Fn(usize) -> bool,
    ) -> Vec<(usize, Vec<Preload>)> {
        let (editor, blocks) = (self.editor, Blocks::of(step));
        let mut states: HashMap<_, _> = (resumes.iter())
            .map(|&(number, block)| {
                let (at, is_shared) = (editor.at(blocks.start(block)), is_shared(number));
                (block, Resume { at, is_shared, restored: HashMap::new(), preloads: Vec::new() })
            })
            .collect();
        let values = blocks.all[1..]
            .iter()
            .flat_map(|&it| blocks.instructions(it))
            .filter(|it| !it.ty().is_void());
        let kept: Vec<_> = values
            .filter_map(|&value| {
                let uses = far_uses(value);
                let mut live =
                    blocks.spread(uses.iter().map(|it| it.2), Direction::Backwards, |it| {
                        it == value.block()
                    });
                live.retain(|it| states.contains_key(it));
                (!live.is_empty()).then_some((value, uses, live))
            })
            .collect();

        // A local variable for each leaves it to LLVM to find out which form reaches which use.
        let mut locals = Vec::new();
        for &(value, _, ref live) in &kept {
            let local = editor.at(step.first_instruction()).local(value.ty(), 1);
            editor.at(after(value)).store(value, local, 1);
            for block in live {
                let resume = states.get_mut(block).expect("only these were retained");
                let restored = self.restore(value, resume, &blocks, uniform);
                resume.at.store(restored, local, 1);
            }
            locals.push(local);
        }
        for ((value, uses, _), local) in kept.into_iter().zip(locals) {
            let mut at_ends = HashMap::new();
            for (user, operand, block) in uses {
                let load = |place| editor.at(place).load(value.ty(), local, 1);
                let is_phi = user.opcode() == Some(LLVMPHI);
                editor.set_operand(
                    user,
                    operand,
                    if is_phi {
                        *at_ends.entry(block).or_insert_with(|| load(blocks.end(block)))
                    } else {
                        load(user)
                    },
                );
            }
        }
        resumes
            .iter()
            .filter_map(|(number, block)| Some((*number, states.remove(block)?.preloads)))
            .collect()
    }

    /// `value` as it is after a wait.
    fn restore(
        &mut self,
        value: Value<'u>,
        resume: &mut Resume<'_, 'u>,
        blocks: &Blocks<'u>,
        uniform: &HashSet<Value<'u>>,
    ) -> Value<'u> {
        if value.parent().is_none() || value.block() == blocks.all[0] {
            return value;
        } else if let Some(&restored) = resume.restored.get(&value) {
            return restored;
        }
        let at = resume.at;
        let restored = if self.cost(value, blocks.all[0], uniform, MOST_REPEATED).is_some() {
            let operands: Vec<_> = value
                .operands()
                .into_iter()
                .map(|it| self.restore(it, resume, blocks, uniform))
                .collect();
            at.copy(value, &operands)
        } else {
            let (row, ty) = (self.row(value), self.stored_type(value));
            let align = self.layout.align(ty).min(ALIGN);
            let mut loaded =
                at.load(ty, self.place(at, self.extra.frame, row.row, row.bytes), align);
            if resume.is_shared && uniform.contains(&value) {
                let common =
                    at.load(ty, at.offset(self.extra.common, self.editor.i64(row.common)), 1);
                loaded = at.select(self.extra.is_together, common, loaded);
                resume.preloads.push(row);
            }
            at.cast(LLVMTrunc, loaded, value.ty())
        };
        resume.restored.insert(value, restored);
        restored
    }

    /// How many instructions compute `value` from the thread's position and what all threads share.
    fn cost(
        &mut self,
        value: Value<'u>,
        first: Value<'u>,
        uniform: &HashSet<Value<'u>>,
        depth: usize,
    ) -> Option<usize> {
        if value.parent().is_none() || value.block() == first {
            return (value != self.extra.answer).then_some(0);
        } else if let Some(&known) = self.costs.get(&value) {
            return known;
        }
        let depth = depth.checked_sub(1).filter(|_| is_repeatable(value))?;
        let operands = value
            .operands()
            .into_iter()
            .map(|it| self.cost(it, first, uniform, depth).or(uniform.contains(&it).then_some(0)));
        let cost =
            operands.sum::<Option<usize>>().map(|it| it + 1).filter(|&it| it <= MOST_REPEATED);
        self.costs.insert(value, cost);
        cost
    }

    /// A loop that loads or stores single bits is not vectorised.
    fn stored_type(&self, value: Value<'u>) -> Type<'u> {
        if value.ty() == self.editor.integer(1) { self.editor.integer(32) } else { value.ty() }
    }

    /// The row of `value`, to which each thread writes it as soon as it has it.
    fn row(&mut self, value: Value<'u>) -> Preload {
        if let Some(&known) = self.rows.get(&value) {
            return known;
        }
        let (ty, at) = (self.stored_type(value), self.editor.at(after(value)));
        let row = Preload {
            row: self.sizes.frame,
            bytes: self.layout.size(ty),
            common: self.sizes.common,
        };
        // Rows that are whole pages apart would compete for one place in the processor's cache.
        self.sizes.frame += (row.bytes * self.threads).next_multiple_of(ALIGN) + ALIGN;
        self.sizes.common += row.bytes.next_multiple_of(16);
        let place = self.place(at, self.extra.frame, row.row, row.bytes);
        at.store(at.cast(LLVMZExt, value, ty), place, self.layout.align(ty).min(ALIGN));
        self.rows.insert(value, row);
        row
    }
}

/// The first place where `value` can be used.
fn after(value: Value<'_>) -> Value<'_> {
    let mut later = std::iter::successors(value.next(), |it| it.next());
    later.find(|it| it.opcode() != Some(LLVMPHI)).expect("a block ends in a jump")
}

/// The uses of `value` outside its block: each user, its operand's place, and the block that needs it.
fn far_uses(value: Value<'_>) -> Vec<(Value<'_>, usize, Value<'_>)> {
    let mut uses = Vec::new();
    for user in value.users().into_iter().filter(|it| it.parent().is_some()) {
        let operands = match user.opcode() {
            Some(LLVMPHI) => user.incoming(),
            _ => user.operands().into_iter().map(|it| (it, user.block())).collect(),
        };
        let own = operands
            .into_iter()
            .enumerate()
            .filter(|&(_, (it, block))| it == value && block != value.block());
        uses.extend(own.map(|(place, (_, block))| (user, place, block)));
    }
    uses
}

/// Whether an instruction is cheap, and gives the same whenever it has the same operands.
fn is_repeatable(instruction: Value<'_>) -> bool {
    const INTRINSICS: [&str; 5] =
        ["llvm.umin", "llvm.umax", "llvm.smin", "llvm.smax", "llvm.usub.sat"];
    match instruction.opcode() {
        Some(LLVMCall) => instruction.callee().is_some_and(|it| {
            is_question(it) || it.intrinsic().is_some_and(|name| INTRINSICS.contains(&&*name))
        }),
        Some(LLVMUDiv | LLVMURem | LLVMSDiv | LLVMSRem) => instruction.operands()[1].is_constant(),
        Some(
            LLVMAdd | LLVMSub | LLVMMul | LLVMShl | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr
            | LLVMXor,
        ) => true,
        Some(
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMBitCast | LLVMAddrSpaceCast | LLVMPtrToInt
            | LLVMFreeze,
        ) => true,
        Some(LLVMGetElementPtr | LLVMICmp | LLVMSelect) => true,
        _ => false,
    }
}
