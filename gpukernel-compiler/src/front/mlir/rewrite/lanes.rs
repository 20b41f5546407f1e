//! Works out which lanes of a subgroup run an operation together.
//!
//! NVIDIA's lanes need not come together again after a branch, so asking the hardware who is here
//! can give any subset. The lanes at an operation are instead derived from the `scf` around it: each
//! condition is put to a ballot among the lanes that reach it.

use std::collections::HashMap;

use super::positions::stated_size;
use super::{Function, Op, Outcome, Snippet, Value, op, text};
use crate::front::mlir::ir::Block;
use crate::front::mlir::signature::KERNEL;

/// A set of lanes.
#[derive(Clone, Copy)]
pub(super) enum Mask<'m> {
    /// Every lane of a whole subgroup.
    Full,
    /// The bits of an `i64`.
    Some(Value<'m>),
}

/// The masks that have been worked out so far.
pub(super) struct Lanes<'m> {
    pub(super) size: u32,
    of_blocks: HashMap<Block<'m>, Mask<'m>>,
    uniform: HashMap<Value<'m>, bool>,
}

impl<'m> Lanes<'m> {
    pub(super) fn new(size: u32) -> Self {
        Self { size, of_blocks: HashMap::new(), uniform: HashMap::new() }
    }

    /// The name of a mask in `code`.
    pub(super) fn name(&self, code: &mut Snippet<'m>, mask: Mask<'m>) -> String {
        match mask {
            Mask::Full => code.constant((u64::MAX >> (64 - self.size)) as i64, "i64"),
            Mask::Some(value) => code.input(value),
        }
    }

    /// The lanes that the subgroup has. The last of a block may be short of some.
    pub(super) fn existing(&self, op: Op<'m>) -> Outcome<Mask<'m>> {
        if stated_size(op, "block")
            .is_some_and(|sizes| sizes.into_iter().fold(1, u32::wrapping_mul) % self.size == 0)
        {
            return Ok(Mask::Full);
        }
        let mut code = Snippet::before(op);
        let [x, y, z] = ["x", "y", "z"].map(|axis| op!(code, "gpu.block_dim {axis}"));
        let (size, all) = (code.constant(self.size, "index"), code.constant(-1, "i64"));
        let subgroup = op!(code, "gpu.subgroup_id : index");
        let plane = op!(code, "arith.muli {x}, {y} : index");
        let threads = op!(code, "arith.muli {plane}, {z} : index");
        let before = op!(code, "arith.muli {subgroup}, {size} : index");
        let left = op!(code, "arith.subi {threads}, {before} : index");
        let count = op!(code, "arith.minui {left}, {size} : index");
        let (count, bits) =
            (op!(code, "arith.index_castui {count} : index to i64"), code.constant(64, "i64"));
        let missing = op!(code, "arith.subi {bits}, {count} : i64");
        let mask = op!(code, "arith.shrui {all}, {missing} : i64");
        Ok(Mask::Some(code.value(&mask, "i64")?))
    }

    /// The lanes that reach `op` together.
    pub(super) fn at(&mut self, op: Op<'m>) -> Outcome<Mask<'m>> {
        let block = op.block().expect("the operation is in place");
        if !self.of_blocks.contains_key(&block) {
            let mask = self.entering(block)?;
            self.of_blocks.insert(block, mask);
        }
        Ok(self.of_blocks[&block])
    }

    fn entering(&mut self, block: Block<'m>) -> Outcome<Mask<'m>> {
        let (first, parent) = (block.ops()[0], block.parent().expect("the block is in place"));
        let region = parent
            .regions()
            .into_iter()
            .position(|region| Some(region) == block.region())
            .unwrap_or(0);
        let is_entry = parent.regions()[region].blocks()[0] == block;
        let operands = parent.operands();
        match parent.name() {
            _ if !is_entry => happen_to_be_at(first),
            _ if parent.attribute(KERNEL).is_some() => self.existing(first),
            "scf.execute_region" | "memref.alloca_scope" => self.at(parent),
            "scf.if" | "scf.index_switch" if self.is_uniform(operands[0]) => self.at(parent),
            "scf.for" if operands[..3].iter().all(|&bound| self.is_uniform(bound)) => {
                self.at(parent)
            }
            "scf.if" => self.ballot(parent, |code| {
                let (condition, wanted) =
                    (code.input(operands[0]), op!(code, "arith.constant {}", region == 0));
                op!(code, "arith.cmpi eq, {condition}, {wanted} : i1")
            }),
            // The default region is the first.
            "scf.index_switch" => self.ballot(parent, |code| {
                let cases = parent.longs("cases");
                let (predicate, cases) = if region == 0 {
                    ("ne", &cases[..])
                } else {
                    ("eq", &cases[region - 1..region])
                };
                let (key, always) = (code.input(operands[0]), op!(code, "arith.constant true"));
                cases.iter().fold(always, |so_far, case| {
                    let case = code.constant(case, "index");
                    let matches = op!(code, "arith.cmpi {predicate}, {key}, {case} : index");
                    op!(code, "arith.andi {so_far}, {matches} : i1")
                })
            }),
            "scf.for" => self.track_for(parent, block),
            "scf.while" => self.track_while(parent).map(|masks| masks[region]),
            _ => happen_to_be_at(first),
        }
    }

    /// The lanes at `place` for which `vote` holds.
    fn ballot(
        &mut self,
        place: Op<'m>,
        vote: impl FnOnce(&mut Snippet<'m>) -> String,
    ) -> Outcome<Mask<'m>> {
        let outer = self.at(place)?;
        let mut code = Snippet::before(place);
        let (outer, vote) = (self.name(&mut code, outer), vote(&mut code));
        let mask = code.call(Function::Ballot, &[&outer, &vote]);
        Ok(Mask::Some(code.value(&mask, "i64")?))
    }

    /// In a loop that lanes leave one by one, each round asks who stays for the next.
    fn track_for(&mut self, for_op: Op<'m>, body: Block<'m>) -> Outcome<Mask<'m>> {
        let (bounds, counter) = (for_op.operands(), body.arguments()[0]);
        let ty = counter.ty();
        let less = if for_op.attribute("unsignedCmp").is_some() { "ult" } else { "slt" };
        let entering = self.ballot(for_op, |code| {
            let (start, end) = (code.input(bounds[0]), code.input(bounds[1]));
            op!(code, "arith.cmpi {less}, {start}, {end} : {ty}")
        })?;
        let variable = self.variable(for_op, entering)?;
        let mask = self.load_at_start(body, variable)?;
        let last = *body.ops().last().expect("a loop yields");
        let staying = self.ballot(last, |code| {
            let [counter, end, step] =
                [counter, bounds[1], bounds[2]].map(|value| code.input(value));
            let next = op!(code, "arith.addi {counter}, {step} : {ty}");
            op!(code, "arith.cmpi {less}, {next}, {end} : {ty}")
        })?;
        self.store(last, staying, variable).map(|()| mask)
    }

    /// The masks of both regions.
    fn track_while(&mut self, while_op: Op<'m>) -> Outcome<[Mask<'m>; 2]> {
        let entering = self.at(while_op)?;
        let variable = self.variable(while_op, entering)?;
        let [before, after] = [0, 1].map(|region| while_op.regions()[region].blocks()[0]);
        let masks = [self.load_at_start(before, variable)?, self.load_at_start(after, variable)?];
        let condition = *before.ops().last().expect("a loop has a condition");
        let staying = self.ballot(condition, |code| code.input(condition.operands()[0]))?;
        self.store(condition, staying, variable).map(|()| masks)
    }

    /// A private variable that holds `mask` when `place` is reached.
    fn variable(&self, place: Op<'m>, mask: Mask<'m>) -> Outcome<Value<'m>> {
        let mut code = Snippet::before(super::memory::function_start(place));
        let variable = op!(code, "memref.alloca() : memref<i64>");
        let variable = code.value(&variable, "memref<i64>")?;
        self.store(place, mask, variable).map(|()| variable)
    }

    fn store(&self, place: Op<'m>, mask: Mask<'m>, variable: Value<'m>) -> Outcome<()> {
        let mut code = Snippet::before(place);
        let (mask, variable) = (self.name(&mut code, mask), code.input(variable));
        text!(code, "memref.store {mask}, {variable}[] : memref<i64>");
        code.insert(&[]).map(drop)
    }

    fn load_at_start(&mut self, block: Block<'m>, variable: Value<'m>) -> Outcome<Mask<'m>> {
        let mut code = Snippet::before(block.ops()[0]);
        let variable = code.input(variable);
        let mask = op!(code, "memref.load {variable}[] : memref<i64>");
        let mask = Mask::Some(code.value(&mask, "i64")?);
        self.of_blocks.insert(block, mask);
        Ok(mask)
    }

    /// Whether all lanes that have a value have the same. Saying no only costs a ballot.
    fn is_uniform(&mut self, value: Value<'m>) -> bool {
        if let Some(&known) = self.uniform.get(&value) {
            return known;
        }
        let owner = value.block().and_then(Block::parent);
        let sources = match (value.definer(), owner) {
            (Some(op), _) => follows_operands(op).then(|| op.operands()),
            (_, Some(op)) if op.body() != value.block() => None,
            (_, Some(op)) if op.attribute(KERNEL).is_some() => Some(Vec::new()),
            (_, Some(op))
                if op.name() == "scf.for"
                    && op.body().is_some_and(|body| body.arguments()[0] == value) =>
            {
                Some(op.operands()[..3].to_vec())
            }
            _ => None,
        };
        let is_uniform = sources
            .is_some_and(|sources| sources.into_iter().all(|source| self.is_uniform(source)));
        self.uniform.insert(value, is_uniform);
        is_uniform
    }
}

/// Whether an operation gives the same to all lanes of a subgroup that give it the same.
fn follows_operands(op: Op<'_>) -> bool {
    #[rustfmt::skip]
    const OTHERS: [&str; 12] = [
        "gpu.block_id", "gpu.block_dim", "gpu.grid_dim", "gpu.subgroup_id", "gpu.subgroup_size",
        "gpu.num_subgroups", "memref.dim", "builtin.unrealized_conversion_cast", "llvm.insertvalue",
        "llvm.mul", "llvm.mlir.poison", "llvm.mlir.constant",
    ];
    matches!(op.dialect(), "arith" | "index" | "math") || OTHERS.contains(&op.name())
}

/// For control flow that has no structure, where the hardware's answer is all there is.
fn happen_to_be_at(op: Op<'_>) -> Outcome<Mask<'_>> {
    let mut code = Snippet::before(op);
    let mask = code.call(Function::ActiveLanes, &[]);
    Ok(Mask::Some(code.value(&mask, "i64")?))
}
