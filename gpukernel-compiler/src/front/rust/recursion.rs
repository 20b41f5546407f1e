//! Recursion, which leaves a kernel's stack with no known size.

use std::collections::{HashMap, HashSet};

use gpukernel_model::Diagnostic;

use super::location;
use crate::llvm::{Unit, Value, demangle};
use crate::program::Signature;

/// How often a recursion is written out.
const LEVELS: usize = 2;

/// Writes out the first levels of each recursion, so that one which constants end leaves none, as
/// that of a seed that must not be zero. Warns of the `kernels` that still have one.
pub(super) fn unroll(unit: &Unit<'_>, kernels: &[Signature]) -> Result<Vec<Diagnostic>, String> {
    let circling = in_circles(&unit.kernels(), false);
    if in_circles(&unit.kernels(), true).is_empty() {
        return Ok(Vec::new());
    }
    let editor = unit.editor();
    let mut callers: Vec<_> =
        unit.functions().into_iter().filter(|it| !circling.contains(it)).collect();
    for _ in 0..LEVELS {
        let copies: Vec<_> = circling.iter().map(|&it| editor.copy_function(it)).collect();
        for (place, (&original, &copy)) in circling.iter().zip(&copies).enumerate() {
            // A call that leads back is left for the next level.
            let is_above = |it: Value<'_>| callers.contains(&it) || copies[..place].contains(&it);
            for call in original.calls().into_iter().filter(|it| it.parent().is_some_and(is_above))
            {
                editor.replace_operand(call, original, copy);
            }
        }
        callers = copies;
    }
    drop(editor);
    let mut optimized = unit.duplicate();
    optimized.run("default<O2>")?;
    Ok(kernels.iter().filter_map(|kernel| warning(&optimized, kernel)).collect())
}

/// The functions that `roots` reach and that can call themselves, the nearest first. With `by_pointer`,
/// a call through one may be of any of the user's functions that has its type and an address.
fn in_circles<'u>(roots: &[Value<'u>], by_pointer: bool) -> Vec<Value<'u>> {
    let mut seen = HashSet::new();
    let mut all: Vec<_> = roots.iter().flat_map(|it| it.reachable()).collect();
    all.retain(|&it| it.is_function() && seen.insert(it));
    let pointed_at = all
        .iter()
        .copied()
        .filter(|it| by_pointer && it.users().len() > it.calls().len() && it.is_users());
    let pointed_at: Vec<_> = pointed_at.collect();
    let callees = |function: Value<'u>| {
        let of_call = |call: Value<'u>| match call.callee() {
            Some(callee) if !callee.is_function() => pointed_at
                .iter()
                .copied()
                .filter(|it| it.content_type() == call.called_type())
                .collect(),
            callee => Vec::from_iter(callee),
        };
        Vec::from_iter(function.instructions().into_iter().flat_map(of_call))
    };
    let mut left: HashMap<_, _> = all.iter().map(|&it| (it, callees(it))).collect();
    // Those that call none of the others go, and those that none of them calls.
    loop {
        let called: HashSet<_> = left.values().flatten().copied().collect();
        let calling: HashSet<_> = left
            .iter()
            .filter(|it| it.1.iter().any(|it| left.contains_key(it)))
            .map(|it| *it.0)
            .collect();
        let before = left.len();
        left.retain(|function, _| called.contains(function) && calling.contains(function));
        if left.len() == before {
            all.retain(|it| left.contains_key(it));
            return all;
        }
    }
}

fn warning(unit: &Unit<'_>, kernel: &Signature) -> Option<Diagnostic> {
    let circling = *in_circles(&[unit.function(&kernel.function)?], true).first()?;
    let name = demangle(&circling.name());
    // The paths of `rust-sources` start with two names of ours.
    let name = name.split("::").filter(|it| !it.starts_with("__")).collect::<Vec<_>>().join("::");
    let message = format!("the kernel `{}` is recursive, through `{name}`", kernel.name);
    Some(
        Diagnostic::warning(message)
            .at(location(circling.position_of_use()))
            .note("a GPU's thread has about 1 KB of stack, and may overrun it unnoticed")
            .help(
                "use a loop; or make the kernel an `unsafe fn`, whose caller vouches for the depth",
            ),
    )
}
