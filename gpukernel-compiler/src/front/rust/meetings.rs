//! Proves that the threads of a block come to each barrier of a safe kernel together.
//!
//! Safe shared memory rests on this.

use gpukernel_model::Diagnostic;

use super::support::{self, SUBGROUP_SIZE, TOGETHER};
use super::{location, unreadable};
use crate::Outcome;
use crate::interface::Function;
use crate::llvm::{Place, Unit, Value};
use crate::program::Signature;
use crate::uniformity::Uniformity;

/// Enough to turn iterators and handles into plain values. None of it copies a barrier.
const PASSES: &str = "globaldce,always-inline,globaldce,function(sroa,early-cse,simplifycfg,\
    instcombine<no-verify-fixpoint>,sroa,simplifycfg,early-cse,adce,simplifycfg)";

const BARRIERS: [Function; 2] = [Function::Barrier, Function::GridBarrier];

/// Fails for a kernel that would race in shared memory. One that would only hang gets a warning.
pub(super) fn check(unit: &Unit<'_>, kernels: &[Signature]) -> Outcome<Vec<Diagnostic>> {
    if kernels.is_empty() || BARRIERS.iter().all(|it| it.calls(unit).is_empty()) {
        return Ok(Vec::new());
    }
    let mut unit = unit.duplicate();
    let editor = unit.editor();
    support::panics(&unit).into_iter().for_each(|panic| editor.remove(panic));
    for function in unit.functions().into_iter().filter(|it| !it.is_declaration()) {
        editor.remove_attribute(function, Place::Function, "noinline");
        editor.set_attribute(function, "alwaysinline", "");
    }
    drop(editor);
    unit.run(PASSES).map_err(|error| unreadable(&error))?;

    let found = kernels.iter().filter_map(|kernel| {
        let function = unit.function(&kernel.function)?;
        let diagnostic = fault(function)?;
        let diagnostic = diagnostic.note(format!("in the kernel `{}`", kernel.name));
        if function.reachable().iter().any(|it| it.name() == TOGETHER) {
            let note = "its threads could then race in shared memory";
            return Some(diagnostic.note(note));
        }
        let severity = gpukernel_model::Severity::Warning;
        Some(Diagnostic { severity, ..diagnostic.note("a GPU may then hang") })
    });
    let found: Vec<_> = found.collect();
    if found.iter().any(Diagnostic::is_error) { Err(found) } else { Ok(found) }
}

fn is_meeting(instruction: Value<'_>) -> bool {
    let callee = instruction.callee();
    callee.is_some_and(|it| {
        it.name() == TOGETHER || Function::of(it).is_some_and(|it| BARRIERS.contains(&it))
    })
}

fn fault(kernel: Value<'_>) -> Option<Diagnostic> {
    let at = |instruction: Value<'_>| location(instruction.blamed_position());
    let mut others = kernel.reachable().into_iter().skip(1).filter(|it| it.is_function());
    if let Some(hidden) =
        others.find_map(|it| it.instructions().into_iter().find(|&it| is_meeting(it)))
    {
        return Some(
            Diagnostic::error("cannot tell whether all threads of a block come here together")
                .at(at(hidden))
                .help("call this directly, without recursion, `dyn` or a function pointer"),
        );
    }
    let is_constant = |it: Value<'_>| it.callee().is_some_and(|it| it.name() == SUBGROUP_SIZE);
    let uniformity = Uniformity::of(kernel, |it| is_constant(it).then_some(false), |_| false);
    let mut meetings = kernel.instructions().into_iter().filter(|&it| is_meeting(it));
    let meeting = meetings.find(|it| uniformity.varies(*it))?;
    let Some(branch) = uniformity.parted_by(meeting.block()) else {
        let error =
            Diagnostic::error("the threads of a block may each mean another shared memory here");
        return Some(
            error.at(at(meeting)).help("choose it by something that all threads agree on"),
        );
    };
    let mut error = Diagnostic::error("only some threads of a block may come to this barrier")
        .at(at(meeting))
        .help("let every thread come here, and skip only the work that some do not have");
    if let Some(place) = at(branch) {
        error = error.label(place, "they can part here");
    }
    Some(error)
}
