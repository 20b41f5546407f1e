//! Why a block failed, and how to say that in the terms of its source.

use gpukernel_model::SiteKind;

use super::CpuProgram;
use super::block::position;
use super::subgroup::Status;
use crate::driver::Dispatch;
use crate::{Error, Fault, FaultKind};

pub(super) struct Failure {
    /// The block's index in the grid.
    pub(super) block: u64,
    pub(super) cause: Cause,
}

pub(super) enum Cause {
    /// The kernel called `fail`.
    Check { site: u32, thread: [u32; 3], numbers: [i64; 2] },
    /// `thread` waits at `site` for `other`, which has this status and will not come.
    Stuck { site: u32, thread: usize, other: usize, status: Status },
}

pub(super) fn explain(failure: &Failure, program: &CpuProgram, dispatch: &Dispatch) -> Error {
    let site = |index: u32| program.entry.sites.get(index as usize);
    let place = |index| {
        let location = site(index).and_then(|site| site.location.as_ref());
        let file = location.and_then(|location| location.file.as_deref());
        (file.unwrap_or(program.source), location.map(|location| location.line))
    };
    let kind_of = |index| site(index).map(|site| &site.kind);
    let waits_at = |index| match kind_of(index) {
        Some(SiteKind::Barrier) => "barrier",
        _ => "subgroup operation",
    };
    let thread_at = |index: usize| position(index as u64, dispatch.geometry.block);

    let (index, thread, (kind, message)) = match failure.cause {
        Cause::Check { site, thread, numbers } => {
            (site, thread, failed_check(kind_of(site), numbers))
        }
        Cause::Stuck { site, thread, other, status } => {
            let instead = match status {
                Status::Waiting { site: theirs, .. } if theirs == site => {
                    "names other lanes in its mask".to_owned()
                }
                Status::Waiting { site, .. } => match place(site) {
                    (file, Some(line)) => {
                        format!("waits at the {} at {file}:{line}", waits_at(site))
                    }
                    (_, None) => format!("waits at another {}", waits_at(site)),
                },
                _ => "has returned".to_owned(),
            };
            let (what, other) = (waits_at(site), thread_at(other));
            let message =
                format!("only some threads reach this {what}: thread {other:?} {instead}");
            (site, thread_at(thread), (FaultKind::Divergence, message))
        }
    };
    let (file, line) = place(index);
    let (kernel, block) =
        (dispatch.kernel.name.clone(), position(failure.block, dispatch.geometry.grid));
    Error::Fault(Box::new(Fault { kind, message, kernel, file: file.into(), line, block, thread }))
}

fn failed_check(kind: Option<&SiteKind>, [first, second]: [i64; 2]) -> (FaultKind, String) {
    match kind {
        Some(SiteKind::Index { dimension }) => (
            FaultKind::OutOfBounds,
            format!("index {first} is out of bounds for dimension {dimension} of size {second}"),
        ),
        Some(SiteKind::View) => (
            FaultKind::OutOfBounds,
            format!("an access at byte {first} is out of bounds for a buffer of {second} bytes"),
        ),
        Some(SiteKind::Assertion { message }) => {
            (FaultKind::Assertion, format!("assertion failed: {message}"))
        }
        _ => (FaultKind::Assertion, "the kernel trapped".to_owned()),
    }
}
