//! The atomic updates that LLVM has no instruction for, as compare-and-swap loops.
//!
//! MLIR's own loop swaps floats, which LLVM refuses
//! (<https://github.com/llvm/llvm-project/issues/64493>), and cannot hold control flow.

use gpukernel_model::Backend;

use super::{Lowering, Op, Outcome, Snippet, Value, op, text};
use crate::front::mlir::ir::MemRefType;
use crate::front::mlir::types;

/// The numbers that MLIR 22 gives `mulf` and `muli` in `AtomicRMWKind`.
const MULTIPLICATIONS: [(i64, &str); 2] = [(12, "mulf"), (13, "muli")];

pub(in crate::front::mlir) fn atomics(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.find("memref.atomic_rmw") {
        let Some((_, name)) = MULTIPLICATIONS.iter().find(|it| Some(it.0) == op.integer("kind"))
        else {
            continue;
        };
        let operands = op.operands();
        let (current, next) = swap_loop(op, &operands[1..], lowering)?;
        let mut code = Snippet::before(next);
        let ([a, b], ty) = ([current, operands[0]].map(|value| code.input(value)), current.ty());
        let product = op!(code, "arith.{name} {a}, {b} : {ty}");
        next.set_operand(0, code.value(&product, ty)?);
        op.erase();
    }
    for op in root.find("memref.generic_atomic_rmw") {
        let (current, next) = swap_loop(op, &op.operands(), lowering)?;
        let body = op.body().expect("it has a region");
        body.arguments()[0].replace_uses(current);
        let mut ops = body.ops();
        next.set_operand(0, ops.pop().expect("the region yields").operands()[0]);
        ops.into_iter().for_each(|op| op.move_before(next));
        op.erase();
    }
    Ok(())
}

/// Gives the users of `op` the result of a loop on the element that `place`, a memref and its
/// indices, names. Gives the element's value in the loop, and the operation whose operand is the
/// value to swap in.
fn swap_loop<'m>(
    op: Op<'m>,
    place: &[Value<'m>],
    lowering: &Lowering<'_>,
) -> Outcome<(Value<'m>, Op<'m>)> {
    let (index, index_bits, ty) =
        (lowering.index_type(), lowering.settings.index_bits, op.results()[0].ty());
    let described = MemRefType::of(place[0].ty()).and_then(|memref| {
        Some((
            types::descriptor(memref, index_bits)?,
            types::pointer(memref)?,
            types::bits(ty, index_bits)?,
        ))
    });
    let (descriptor, pointer, bits) = described.ok_or_else(|| lowering.unsupported(op))?;
    let word = format!("i{bits}");

    let mut code = Snippet::before(op);
    let memref = code.input(place[0]);
    let fields = op!(
        code,
        "builtin.unrealized_conversion_cast {memref} : {} to {descriptor}",
        place[0].ty()
    );
    let [start, mut offset] =
        [1, 2].map(|at| op!(code, "llvm.extractvalue {fields}[{at}] : {descriptor}"));
    for (dimension, &at) in place[1..].iter().enumerate() {
        let at = code.input(at);
        let at = op!(code, "arith.index_cast {at} : index to {index}");
        let stride = op!(code, "llvm.extractvalue {fields}[4, {dimension}] : {descriptor}");
        let step = op!(code, "arith.muli {at}, {stride} : {index}");
        offset = op!(code, "arith.addi {offset}, {step} : {index}");
    }
    let address = op!(
        code,
        "llvm.getelementptr {start}[{offset}] : ({pointer}, {index}) -> {pointer}, {word}"
    );
    let first = op!(
        code,
        "llvm.load {address} atomic monotonic {{alignment = {}}} : {pointer} -> {word}",
        bits.div_ceil(8)
    );

    let [expected, seen_again] = [(); 2].map(|()| code.fresh());
    let last = op!(code, "scf.while ({expected} = {first}) : ({word}) -> {word} {{");
    let current = op!(code, "arith.bitcast {expected} : {word} to {ty}");
    let next = op!(code, "arith.bitcast {current} : {ty} to {word}");
    let pair = op!(
        code,
        "llvm.cmpxchg {address}, {expected}, {next} acq_rel monotonic : {pointer}, {word}"
    );
    let seen = op!(code, "llvm.extractvalue {pair}[0] : !llvm.struct<({word}, i1)>");
    let has_changed = op!(code, "arith.cmpi ne, {seen}, {expected} : {word}");
    text!(code, "scf.condition({has_changed}) {seen} : {word} }} do {{");
    text!(code, "^again({seen_again}: {word}): scf.yield {seen_again} : {word} }}");
    let result = op!(code, "arith.bitcast {last} : {word} to {ty}");

    let result = code.value(&result, ty)?;
    op.results()[0].replace_uses(result);
    let while_op = result.definer().and_then(|cast| cast.operands()[0].definer());
    let steps = while_op.expect("the result is a cast of the loop's").children();
    Ok((steps[0].results()[0], steps[1]))
}

/// On an `llvm.atomicrmw` that states its own ordering, as against one that the conversion makes.
const WRITTEN: &str = "gpukernel.written";

pub(in crate::front::mlir) fn mark_written_atomics(root: Op<'_>) {
    let unit = root.module().context().attribute("unit");
    root.find("llvm.atomicrmw").into_iter().for_each(|op| op.set_attribute(WRITTEN, unit));
}

/// `memref.atomic_rmw` orders no other access. MLIR converts it to an update that does, for the
/// whole system, which on NVIDIA would take two fences.
pub(in crate::front::mlir) fn relax_atomics(root: Op<'_>, backend: Backend) {
    /// The number that MLIR gives `monotonic` in `AtomicOrdering`.
    const RELAXED: &str = "2 : i64";
    let scope = match backend {
        Backend::Nvvm => "device",
        Backend::Rocdl | Backend::Cpu => return,
    };
    for op in root.find("llvm.atomicrmw").into_iter().filter(|op| op.attribute(WRITTEN).is_none()) {
        op.set_attribute("ordering", root.module().context().attribute(RELAXED));
        op.set_text("syncscope", scope);
    }
}
