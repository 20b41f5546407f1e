//! Reductions over a subgroup and over a block.

use gpukernel_model::Diagnostic;

use super::lanes::{Lanes, Mask};
use super::memory::{runs_once, shared_variable};
use super::positions::stated_size;
use super::subgroups::{Words, lowest_lane};
use super::{Function, Lowering, Op, Outcome, Snippet, op, text};
use crate::front::mlir::snippet::scope;
use crate::front::mlir::types;
use crate::interface::Shuffle;

/// The most threads in a block.
const MAX_THREADS: u32 = 1024;

/// How two values become one.
enum Combine {
    /// By this operation of `arith`.
    Operation(String),
    /// By a call of this function.
    Function(String),
}

impl Combine {
    /// What the `op` attribute of a reduction names.
    fn named_by(op: Op<'_>) -> Option<Self> {
        let is_integer = types::lanes(op.results()[0].ty()).0.is_integer();
        Some(Self::Operation(match op.keyword("op")?.as_str() {
            name @ ("add" | "mul" | "and" | "or" | "xor") => {
                format!("{name}{}", if is_integer { 'i' } else { 'f' })
            }
            name => name.to_owned(),
        }))
    }

    /// Moves the region of a `gpu.all_reduce` to a function.
    fn outline(op: Op<'_>, ty: &str) -> Outcome<Self> {
        let mut code = Snippet::before(op);
        let symbol = code.fresh_symbol("combine");
        code.global(
            &symbol,
            format!(
                "func.func private @{symbol}(%a: {ty}, %b: {ty}) -> {ty} {{ return %a : {ty} }}"
            ),
        );
        code.insert(&[])?;
        let function = *scope(op).children().last().expect("it was just added");
        let (entry, module) = (function.body().expect("it was parsed with one"), op.module());

        let (template, mut blocks) = (entry.ops()[0], op.regions()[0].blocks().into_iter());
        let first = blocks.next().expect("the verifier wants a region or an `op`");
        first
            .arguments()
            .into_iter()
            .zip(entry.arguments())
            .for_each(|(old, new)| old.replace_uses(new));
        first.ops().into_iter().for_each(|op| op.move_to_end(entry));
        blocks.for_each(|block| function.regions()[0].append(block));
        for exit in function.children().into_iter().filter(|op| op.name() == "gpu.yield") {
            let replacement = module.copy(template);
            replacement.set_operand(0, exit.operands()[0]);
            replacement.move_before(exit);
            exit.erase();
        }
        template.erase();
        Ok(Self::Function(symbol))
    }

    fn apply(&self, code: &mut Snippet<'_>, a: &str, b: &str, ty: &str) -> String {
        match self {
            Self::Operation(name) => op!(code, "arith.{name} {a}, {b} : {ty}"),
            Self::Function(symbol) => {
                code.global(symbol, format!("func.func private @{symbol}({ty}, {ty}) -> {ty}"));
                op!(code, "func.call @{symbol}({a}, {b}) : ({ty}, {ty}) -> {ty}")
            }
        }
    }
}

/// A reduction among the lanes of each cluster.
struct Reduction<'a> {
    words: &'a Words,
    combine: Combine,
    /// The distances of a butterfly. Lanes that differ only in these bits are a cluster.
    distances: Vec<u32>,
}

impl Reduction<'_> {
    fn emit<'m>(
        &self,
        code: &mut Snippet<'m>,
        lanes: &Lanes<'m>,
        mask: Mask<'m>,
        value: &str,
    ) -> String {
        let full = lanes.name(code, Mask::Full);
        let Mask::Some(mask) = mask else { return self.butterfly(code, &full, value) };
        let (mask, ty) = (code.input(mask), &self.words.ty);
        let is_full = op!(code, "arith.cmpi eq, {mask}, {full} : i64");
        let result = op!(code, "scf.if {is_full} -> ({ty}) {{");
        let of_all = self.butterfly(code, &full, value);
        text!(code, "scf.yield {of_all} : {ty} }} else {{");
        let of_some = self.lane_by_lane(code, &mask, value);
        text!(code, "scf.yield {of_some} : {ty} }}");
        result
    }

    fn butterfly(&self, code: &mut Snippet<'_>, mask: &str, value: &str) -> String {
        self.distances.iter().fold(value.to_owned(), |own, distance| {
            let distance = code.constant(distance, "i32");
            let other = self.words.shuffle(code, Shuffle::Xor, mask, &own, &distance);
            self.combine.apply(code, &own, &other, &self.words.ty)
        })
    }

    /// A butterfly has holes where lanes are missing, so all lanes read each one that is there.
    fn lane_by_lane(&self, code: &mut Snippet<'_>, mask: &str, value: &str) -> String {
        let ty = &self.words.ty;
        let lane = code.call(Function::LaneId, &[]);
        let cluster_bits = code.constant(!self.distances.iter().sum::<u32>() as i32, "i32");
        let (none, one, same) =
            (code.constant(0, "i64"), code.constant(1, "i64"), code.constant(0, "i32"));
        let no = op!(code, "arith.constant false");
        let [results, left, sum, started, next_left, next_sum, next_started] =
            [(); 7].map(|()| code.fresh());

        let types = format!("i64, {ty}, i1");
        text!(
            code,
            "{results}:3 = scf.while ({left} = {mask}, {sum} = {value}, {started} = {no}) : ({types}) -> ({types}) {{"
        );
        let from = lowest_lane(code, &left);
        let theirs = self.words.shuffle(code, Shuffle::Idx, mask, value, &from);
        let difference = op!(code, "arith.xori {from}, {lane} : i32");
        let difference = op!(code, "arith.andi {difference}, {cluster_bits} : i32");
        let is_ours = op!(code, "arith.cmpi eq, {difference}, {same} : i32");
        let both = self.combine.apply(code, &sum, &theirs, ty);
        let with_theirs = op!(code, "arith.select {started}, {both}, {theirs} : {ty}");
        let sum = op!(code, "arith.select {is_ours}, {with_theirs}, {sum} : {ty}");
        let started = op!(code, "arith.ori {started}, {is_ours} : i1");
        let less = op!(code, "arith.subi {left}, {one} : i64");
        let left = op!(code, "arith.andi {left}, {less} : i64");
        let more = op!(code, "arith.cmpi ne, {left}, {none} : i64");
        text!(code, "scf.condition({more}) {left}, {sum}, {started} : {types} }} do {{");
        text!(code, "^next({next_left}: i64, {next_sum}: {ty}, {next_started}: i1):");
        text!(code, "scf.yield {next_left}, {next_sum}, {next_started} : {types} }}");
        format!("{results}#1")
    }
}

fn distances(size: u32, stride: u32) -> Vec<u32> {
    (0..size.ilog2()).map(|step| stride << step).collect()
}

/// The error for an operation that spans more lanes than a subgroup has.
pub(super) fn too_wide(op: Op<'_>, span: i64, size: u32) -> Diagnostic {
    Diagnostic::error(format!(
        "this `{}` spans {span} lanes, but a subgroup of this target has {size}",
        op.name()
    ))
    .at(op.position())
    .help("span fewer lanes, or keep the module to chips with `wave64`")
}

pub(super) fn subgroup_reduce<'m>(
    op: Op<'m>,
    words: &Words,
    lanes: &mut Lanes<'m>,
    lowering: &Lowering<'_>,
) -> Outcome<()> {
    let (size, stride) = (
        op.integer("cluster_size").unwrap_or(lanes.size.into()),
        op.integer("cluster_stride").unwrap_or(1),
    );
    if !(1..=lanes.size.into()).contains(&(size * stride)) {
        return Err(too_wide(op, size * stride, lanes.size)
            .note(format!("the target is {}", lowering.chip))
            .into());
    }
    let combine = Combine::named_by(op).ok_or_else(|| lowering.unsupported(op))?;
    let mask =
        if op.attribute("uniform").is_some() { lanes.existing(op)? } else { lanes.at(op)? };
    let mut code = Snippet::before(op);
    let value = code.input(op.operands()[0]);
    let result = Reduction { words, combine, distances: distances(size as u32, stride as u32) }
        .emit(&mut code, lanes, mask, &value);
    code.replace(&[&result])
}

/// Each subgroup reduces its own values and leaves the result in shared memory, where every thread
/// reads them all in the same order.
pub(super) fn all_reduce<'m>(op: Op<'m>, words: &Words, lanes: &Lanes<'m>) -> Outcome<()> {
    let ty = &words.ty;
    let combine = Combine::named_by(op).map_or_else(|| Combine::outline(op, ty), Ok)?;
    let reduction = Reduction { words, combine, distances: distances(lanes.size, 1) };
    let mask = lanes.existing(op)?;

    let mut code = Snippet::before(op);
    let value = code.input(op.operands()[0]);
    let own = reduction.emit(&mut code, lanes, mask, &value);
    let threads = stated_size(op, "block")
        .map_or(MAX_THREADS, |sizes| sizes.into_iter().fold(1, u32::saturating_mul));
    let memref =
        format!("memref<{}x{ty}, #gpu.address_space<workgroup>>", threads.div_ceil(lanes.size));
    let partials = shared_variable(&mut code, &memref, None);
    let [zero, one] = [0, 1].map(|number| code.constant(number, "index"));
    let (lane, subgroup, count) = (
        op!(code, "gpu.lane_id"),
        op!(code, "gpu.subgroup_id : index"),
        op!(code, "gpu.num_subgroups : index"),
    );
    let is_first = op!(code, "arith.cmpi eq, {lane}, {zero} : index");
    text!(code, "scf.if {is_first} {{ memref.store {own}, {partials}[{subgroup}] : {memref} }}");
    text!(code, "gpu.barrier");

    let first = op!(code, "memref.load {partials}[{zero}] : {memref}");
    let [at, sum] = [(); 2].map(|()| code.fresh());
    let result = op!(
        code,
        "scf.for {at} = {one} to {count} step {one} iter_args({sum} = {first}) -> ({ty}) {{"
    );
    let partial = op!(code, "memref.load {partials}[{at}] : {memref}");
    let sum = reduction.combine.apply(&mut code, &sum, &partial, ty);
    text!(code, "scf.yield {sum} : {ty} }}");
    // In a loop, the next round must not overwrite what a slow thread has yet to read.
    if !runs_once(op) {
        text!(code, "gpu.barrier");
    }
    code.replace(&[&result])
}
