//! Lowers the `vector` dialect to the operations that convert one to one.

use super::accesses::accesses;
use super::unrolling::unroll;
use super::{Op, Outcome, Snippet, op};
use crate::front::mlir::ir::Module;
use crate::front::mlir::types;

/// Applies sets of patterns. MLIR's pass for these patterns also converts, and does
/// so with an `index` of 64 bits and without the GPU's memory spaces.
fn apply(module: &mut Module<'_>, patterns: &[&str]) -> Outcome<()> {
    let patterns: String =
        patterns.iter().map(|name| format!("transform.apply_patterns.vector.{name}\n")).collect();
    let script = format!(
        "module attributes {{transform.with_named_sequence}} {{
           transform.named_sequence @lower(%module: !transform.any_op {{transform.readonly}}) {{
             transform.apply_patterns to %module {{ {patterns} }} : !transform.any_op
             transform.yield
           }}
         }}"
    );
    module.apply(&Module::parse(module.context(), script.as_bytes())?)
}

pub(in crate::front::mlir) fn vectors(module: &mut Module<'_>) -> Outcome<()> {
    widen_factors(module.root())?;
    module.run("gpu.module(func.func(lower-vector-mask,lower-vector-multi-reduction))")?;
    apply(
        module,
        &[
            "lower_contraction lowering_strategy = outerproduct",
            "transfer_permutation_patterns",
            "lower_scan",
            "lower_multi_reduction",
        ],
    )?;
    module.run("gpu.module(convert-vector-to-scf{full-unroll=true})")?;
    apply(
        module,
        &[
            "lower_contraction",
            "lower_outerproduct",
            "lower_transfer max_transfer_rank = 1",
            "materialize_masks",
            "lower_create_mask",
            "lower_masks",
            "lower_gather",
            "lower_broadcast",
            "lower_bitcast",
            "lower_interleave",
            "lower_shape_cast",
            "lower_transpose",
            "unroll_from_elements",
            "unroll_to_elements",
        ],
    )?;
    module.lower_steps_and_slices();
    accesses(module.root())?;
    unroll(module.root())
}

/// A contraction's factors count as having the type of its sum. Few of MLIR's patterns know that.
fn widen_factors(root: Op<'_>) -> Outcome<()> {
    for op in root.find("vector.contract") {
        let wide = types::lanes(op.results()[0].ty()).0;
        for (at, factor) in op.operands().into_iter().enumerate().take(2) {
            let (narrow, shape) = types::lanes(factor.ty());
            if narrow != wide {
                // A `vector.mask` holds nothing but the operation that it masks.
                let mut code = Snippet::before(
                    op.parent().filter(|it| it.name() == "vector.mask").unwrap_or(op),
                );
                let (name, ty) = (code.input(factor), types::shaped(wide, shape.as_deref()));
                let extend = if wide.is_float() { "extf" } else { "extsi" };
                let widened = op!(code, "arith.{extend} {name} : {} to {ty}", factor.ty());
                op.set_operand(at, code.value(&widened, ty)?);
            }
        }
    }
    Ok(())
}
