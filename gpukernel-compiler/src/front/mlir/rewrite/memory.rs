//! Where memrefs live, and copies between them.

use super::{Function, Lowering, Op, Outcome, Snippet, Value, op, text};
use crate::front::mlir::extract::is_function;
use crate::front::mlir::ir::{MemRefType, is_contiguous, strides_and_offset};
use crate::front::mlir::signature::KERNEL;
use crate::front::mlir::types::{self, Space};

/// The most elements that a `memref.alloc` may have to be moved to the stack.
const MAX_STACK_ELEMENTS: u64 = 4096;

/// The alignment of dynamic shared memory, which is the most that a TMA swizzle needs.
const DYNAMIC_ALIGNMENT: u32 = 1024;

pub(in crate::front::mlir) fn memory(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    for op in root.walk().into_iter().filter(|op| op.dialect() == "memref" && op.block().is_some())
    {
        match op.name() {
            "memref.alloc" | "memref.alloca" => place_allocation(op, lowering)?,
            "memref.dealloc" if is_shared(op.operands()[0]) => op.erase(),
            "memref.copy" if op.operands().iter().all(|it| it.ty().is_mem_ref()) => copy(op)?,
            "memref.copy" => {
                return Err(lowering.unsupported(op).note("its memrefs need a known rank").into());
            }
            // A hint, which neither GPU's code generator takes.
            "memref.prefetch" => op.erase(),
            _ => {}
        }
    }
    root.find("memref.alloca_scope").into_iter().for_each(open_scope);
    root.find("affine.prefetch").into_iter().for_each(Op::erase);
    Ok(())
}

/// Declares a new variable in shared memory, and gives the name of its memref.
pub(in crate::front::mlir) fn shared_variable(
    code: &mut Snippet<'_>,
    memref: &str,
    align: Option<u64>,
) -> String {
    let symbol = code.fresh_symbol("shared");
    // Enough for the widest access, so that neighbouring loads can become one.
    let align = align.unwrap_or(0).max(16);
    code.global(
        &symbol,
        format!(
            "memref.global \"private\" @{symbol} : {memref} = uninitialized {{alignment = {align}}}"
        ),
    );
    op!(code, "memref.get_global @{symbol} : {memref}")
}

/// The first operation of the function around `op`.
pub(super) fn function_start(op: Op<'_>) -> Op<'_> {
    let function = op.ancestors().find(|&op| is_function(op));
    function.and_then(Op::body).map_or(op, |entry| entry.ops()[0])
}

/// Whether each thread runs `op` at most once in a launch.
pub(super) fn runs_once(op: Op<'_>) -> bool {
    op.parent()
        .is_some_and(|parent| parent.attribute(KERNEL).is_some() && parent.body() == op.block())
}

fn is_shared(memref: Value<'_>) -> bool {
    MemRefType::of(memref.ty()).is_some_and(|ty| Space::of(ty) == Some(Space::Workgroup))
}

/// The operations that use a memref or a view of it. `None` if it leaves its block's sight.
fn accesses(memref: Value<'_>) -> Option<Vec<Op<'_>>> {
    let mut found = Vec::new();
    for user in memref.users() {
        let escapes = matches!(user.dialect(), "scf" | "cf" | "builtin")
            || user.name().ends_with("yield")
            || user.name().ends_with("return")
            || (matches!(user.name(), "memref.store" | "affine.store")
                && user.operands()[0] == memref);
        if escapes
            || matches!(
                user.name(),
                "arith.select" | "affine.for" | "memref.extract_aligned_pointer_as_index"
            )
        {
            return None;
        }
        for view in user
            .results()
            .into_iter()
            .filter(|result| result.ty().is_mem_ref() || result.ty().is_unranked_mem_ref())
        {
            found.extend(accesses(view)?);
        }
        found.push(user);
    }
    Some(found)
}

/// Gives an allocation of a fixed size a fixed place. AMD has no heap, NVIDIA's is slow, and an
/// `alloca` in a loop would grow the stack with each round.
fn place_allocation(op: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let value = op.results()[0];
    let Some(memref) = MemRefType::of(value.ty()) else { return Ok(()) };
    let is_shared = is_shared(value);
    // What runs once in a launch can go anywhere, since no later round could take its place.
    let accesses = accesses(value).or((is_shared && runs_once(op)).then(Vec::new));
    let Some(accesses) = accesses.filter(|_| op.operands().is_empty()) else {
        return match is_shared {
            true => Err(lowering
                .unsupported(op)
                .note("shared memory needs a fixed size, and can be yielded only if the kernel allocates it once")
                .into()),
            false => Ok(()),
        };
    };

    let elements = memref.shape().into_iter().flatten().fold(1, u64::saturating_mul);
    let align = op.integer("alignment").map(|align| align as u64);
    let is_private = Space::of(memref) == Some(Space::Private);
    let is_small = Space::of(memref) == Some(Space::Flat) && elements <= MAX_STACK_ELEMENTS;
    let stays_here = !accesses.iter().any(|op| op.name().contains("call"));
    let mut code = Snippet::before(function_start(op));
    let placed = match op.name() {
        _ if is_shared => shared_variable(&mut code, &memref.to_string(), align),
        "memref.alloc" if !(is_private || is_small && stays_here) => return Ok(()),
        _ => op!(
            code,
            "memref.alloca() {{{}}} : {memref}",
            align.map(|align| format!("alignment = {align}")).unwrap_or_default()
        ),
    };
    accesses.into_iter().filter(|op| op.name() == "memref.dealloc").for_each(Op::erase);
    let placed = code.value(&placed, memref)?;
    placed.definer().into_iter().for_each(|new| new.set_location(op.location()));
    op.replace(&[placed]);
    Ok(())
}

/// A scope whose allocations all have fixed places has no stack to restore, which few chips can.
fn open_scope(scope: Op<'_>) {
    if scope.find("memref.alloca").is_empty() && scope.find("llvm.alloca").is_empty() {
        let mut ops = scope.children();
        let results = ops.pop().expect("the region returns").operands();
        ops.into_iter().for_each(|op| op.move_before(scope));
        scope.replace(&results);
    }
}

/// Comes after the checks of bounds, which could not see through what it leaves.
pub(in crate::front::mlir) fn type_casts(root: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    root.find("vector.type_cast").into_iter().try_for_each(|op| type_cast(op, lowering))
}

/// Sees a memref as one vector. MLIR's lowering takes `index` to have 64 bits, and misses that LLVM
/// pads each row to a power of two.
fn type_cast(op: Op<'_>, lowering: &Lowering<'_>) -> Outcome<()> {
    let (source, result) = (op.operands()[0], op.results()[0]);
    let descriptor = |value: Value<'_>| {
        let (memref, bits) = (MemRefType::of(value.ty())?, lowering.settings.index_bits);
        let is_flat = types::lanes(memref.element()).1.is_none_or(|shape| shape.len() < 2);
        types::descriptor(memref, bits)
            .filter(|_| is_flat || types::element(memref.element(), bits).is_some())
    };
    let (from, to) = descriptor(source).zip(descriptor(result)).ok_or_else(|| {
        lowering
            .unsupported(op)
            .note("a vector's rows lie as a memref's do only if their length is a power of two")
    })?;
    let mut code = Snippet::before(op);
    let name = code.input(source);
    let old = op!(code, "builtin.unrealized_conversion_cast {name} : {} to {from}", source.ty());
    let fields = [0, 1, 2].map(|at| (at, op!(code, "llvm.extractvalue {old}[{at}] : {from}")));
    let new = code.aggregate(&to, &fields);
    let new = op!(code, "builtin.unrealized_conversion_cast {new} : {to} to {}", result.ty());
    code.replace(&[&new])
}

/// For each dimension of `memref`, the name of an index and the head of the loop that runs it.
pub(super) fn loops_over<'m>(
    code: &mut Snippet<'m>,
    memref: Value<'m>,
) -> (Vec<String>, Vec<String>) {
    let (name, ty) = (code.input(memref), memref.ty());
    let rank = MemRefType::of(ty).map_or(0, |memref| memref.rank());
    let [zero, one] = [0, 1].map(|number| code.constant(number, "index"));
    let loops = (0..rank).map(|dimension| {
        let (index, dimension) = (code.fresh(), code.constant(dimension, "index"));
        let size = op!(code, "memref.dim {name}, {dimension} : {ty}");
        let head = format!("scf.for {index} = {zero} to {size} step {one}");
        (index, head)
    });
    loops.unzip()
}

/// MLIR would call its host runtime for any but a contiguous copy.
fn copy(op: Op<'_>) -> Outcome<()> {
    let (operands, mut code) = (op.operands(), Snippet::before(op));
    let [(from, from_type), (to, to_type)] =
        [0, 1].map(|at| (code.input(operands[at]), operands[at].ty()));
    let (indices, loops) = loops_over(&mut code, operands[0]);
    loops.iter().for_each(|head| text!(code, "{head} {{"));
    let indices = indices.join(", ");
    let element = op!(code, "memref.load {from}[{indices}] : {from_type}");
    text!(code, "memref.store {element}, {to}[{indices}] : {to_type} {}", "}".repeat(loops.len()));
    code.replace(&[])
}

/// Gives `gpu.dynamic_shared_memory` its address, and the size that the launch asked for.
pub(in crate::front::mlir) fn dynamic_shared_memory(
    root: Op<'_>,
    lowering: &Lowering<'_>,
) -> Outcome<()> {
    const SYMBOL: &str = "__gpukernel_dynamic_shared_memory";
    for op in root.find("gpu.dynamic_shared_memory") {
        let mut code = Snippet::before(op);
        code.global(SYMBOL, format!("llvm.mlir.global external @{SYMBOL}() {{addr_space = 3 : i32, alignment = {DYNAMIC_ALIGNMENT}}} : !llvm.array<0 x i8>"));
        let start = op!(code, "llvm.mlir.addressof @{SYMBOL} : !llvm.ptr<3>");
        let bytes = code.call(Function::DynamicSharedBytes, &[]);
        let index = lowering.index_type();
        let bytes =
            if index == "i32" { bytes } else { op!(code, "arith.extui {bytes} : i32 to {index}") };
        let [zero, one] = [0, 1].map(|number| code.constant(number, &index));

        let ty = format!(
            "!llvm.struct<(ptr<3>, ptr<3>, {index}, array<1 x {index}>, array<1 x {index}>)>"
        );
        let fields = [("0", &start), ("1", &start), ("2", &zero), ("3, 0", &bytes), ("4, 0", &one)];
        let whole = code.aggregate(&ty, &fields);
        let memref = op!(
            code,
            "builtin.unrealized_conversion_cast {whole} : {ty} to {}",
            op.results()[0].ty()
        );
        code.replace(&[&memref])?;
    }
    Ok(())
}

/// Whether a memref in the module may step backwards through memory. An open stride can, be it a
/// view's or a parameter's.
pub(in crate::front::mlir) fn has_negative_strides(root: Op<'_>) -> bool {
    let values = root.walk().into_iter().flat_map(Op::results);
    let memrefs = values.filter_map(|value| MemRefType::of(value.ty()));
    let layouts = memrefs.filter(|&memref| !is_contiguous(memref)).filter_map(strides_and_offset);
    layouts.flat_map(|(strides, _)| strides).any(|stride| stride.is_none_or(|it| it < 0))
}
