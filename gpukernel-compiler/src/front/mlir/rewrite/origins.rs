//! Follows a memref back, through views and control flow, to the buffers that it can be a view of.

use super::{Op, Value};
use crate::front::mlir::extract::is_function;
use crate::front::mlir::ir::MemRefType;

/// The operations each of whose results is another look at the operand in its place.
#[rustfmt::skip]
pub(in crate::front::mlir) const VIEWS: [&str; 13] = [
    "memref.subview", "memref.view", "memref.reinterpret_cast", "memref.cast", "memref.reshape",
    "memref.expand_shape", "memref.collapse_shape", "memref.transpose", "memref.memory_space_cast",
    "memref.assume_alignment", "memref.extract_strided_metadata", "memref.distinct_objects",
    "vector.type_cast",
];

/// The buffers that `memref` can lie in at `access`; only itself, if it is no view. None, if one of
/// them cannot be measured there.
pub(super) fn buffers<'m>(memref: Value<'m>, access: Op<'m>) -> Vec<Value<'m>> {
    let is_view = |value: Value<'m>| value.definer().is_some_and(|op| VIEWS.contains(&op.name()));
    let (mut seen, mut buffers, mut next) = (vec![memref], Vec::new(), 0);
    while let Some(&value) = seen.get(next) {
        match sources(value) {
            Some(sources) => {
                for source in sources {
                    seen.extend((!seen.contains(&source)).then_some(source));
                }
            }
            None => buffers.push(value),
        }
        next += 1;
    }
    if !seen.into_iter().any(is_view) {
        return vec![memref];
    }
    // An empty variable stands for the dynamic shared memory, whose size is not in its type.
    let has_size = |buffer: Value<'m>| {
        MemRefType::of(buffer.ty()).is_some_and(|ty| !ty.shape().contains(&Some(0)))
    };
    if buffers.iter().all(|&buffer| has_size(buffer) && exists_at(buffer, access)) {
        buffers
    } else {
        Vec::new()
    }
}

/// The values that `value` is, or is a view of. For control flow, all of its type that flow there.
fn sources(value: Value<'_>) -> Option<Vec<Value<'_>>> {
    let owner = value.definer().or_else(|| value.block()?.parent())?;
    if VIEWS.contains(&owner.name()) {
        let place = owner.results().into_iter().position(|result| result == value)?;
        return Some(vec![owner.operands()[place]]);
    }
    let is_branched_to = is_function(owner) && owner.body() != value.block();
    (is_branched_to || owner.dialect() == "scf" || owner.name() == "arith.select").then(|| {
        let blocks = owner.regions().into_iter().flat_map(|region| region.blocks());
        let passed =
            blocks.filter_map(|block| block.ops().pop()).chain([owner]).flat_map(Op::operands);
        passed.filter(|passed| passed.ty() == value.ty()).collect()
    })
}

/// Whether `value` is sure to have been defined when `op` runs.
fn exists_at<'m>(value: Value<'m>, op: Op<'m>) -> bool {
    let Some(definer) = value.definer() else { return true };
    let Some(block) = definer.block() else { return false };
    let beside = [op].into_iter().chain(op.ancestors()).find(|op| op.block() == Some(block));
    match beside {
        Some(beside) => {
            block.ops().into_iter().take_while(|&op| op != beside).any(|op| op == definer)
        }
        None => {
            block.parent().is_some_and(|parent| is_function(parent) && parent.body() == Some(block))
        }
    }
}
