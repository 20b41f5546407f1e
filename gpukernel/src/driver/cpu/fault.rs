//! Why a block failed, and how to say that in the terms of its source.

use gpukernel_model::{Kernel, SiteKind};

use super::block::{Grid, position};
use super::memory::Area;
use super::races::Earlier;
use super::subgroup::Status;
use crate::{Error, Fault, FaultKind};

pub(super) struct Failure {
    /// The block's index in the grid.
    pub(super) block: u64,
    pub(super) cause: Cause,
}

pub(super) enum Cause {
    /// The kernel called `fail`.
    Check { site: u32, thread: [u32; 3], numbers: [i64; 2] },
    /// The kernel called `panic`.
    Panic { thread: [u32; 3], message: String, file: String, line: u32 },
    /// `thread` is its index in the block.
    At { site: u32, thread: usize, problem: Problem },
}

// What `memory` is besides a slot of the arguments, from 0 up, and a variable, from -2 down.
pub(super) const LOOSE: i32 = -1;
const NULL: i32 = i32::MIN;
pub(super) const SHARED: i32 = NULL + 1;
pub(super) const LOCAL: i32 = NULL + 2;

/// What is wrong with a pointer.
#[derive(Clone, Copy)]
pub(super) enum Invalid {
    Null,
    Freed,
    Wild(u64),
}

pub(super) enum Problem {
    Outside {
        memory: i32,
        offset: i64,
        size: u64,
        bytes: u64,
    },
    Misaligned {
        memory: i32,
        bytes: u64,
        excess: u64,
    },
    Invalid {
        why: Invalid,
        bytes: u64,
    },
    Stack,
    Race {
        other: Earlier,
        address: u64,
    },
    Unwritten,
    /// It waits for `other`, which has this status and will not come.
    Stuck {
        other: usize,
        status: Status,
    },
    Deadlock {
        unstarted: u64,
    },
}

pub(super) fn explain(failure: &Failure, source: &str, grid: &Grid, kernel: &Kernel) -> Error {
    let words = Words { source, grid, kernel };
    let ((file, line), thread, (kind, message)) = match failure.cause {
        Cause::Check { site, thread, numbers } => {
            (words.place(site), thread, failed_check(words.kind(site), numbers))
        }
        Cause::Panic { thread, ref message, ref file, line } => {
            ((&**file, Some(line)), thread, (FaultKind::Panic, format!("panicked: {message}")))
        }
        Cause::At { site, thread, ref problem } => {
            (words.place(site), words.thread(thread), words.problem(site, problem, failure.block))
        }
    };
    let (kernel, block) = (kernel.name.clone(), position(failure.block, grid.geometry.grid));
    Error::Fault(Box::new(Fault { kind, message, kernel, file: file.into(), line, block, thread }))
}

struct Words<'a> {
    source: &'a str,
    grid: &'a Grid<'a>,
    kernel: &'a Kernel,
}

impl Words<'_> {
    fn kind(&self, site: u32) -> Option<&SiteKind> {
        self.grid.entry.sites.get(site as usize).map(|site| &site.kind)
    }

    fn place(&self, site: u32) -> (&str, Option<u32>) {
        let location =
            self.grid.entry.sites.get(site as usize).and_then(|site| site.location.as_ref());
        let file = location.and_then(|location| location.file.as_deref());
        (file.unwrap_or(self.source), location.map(|location| location.line))
    }

    fn thread(&self, index: usize) -> [u32; 3] {
        position(index as u64, self.grid.geometry.block)
    }

    /// What happens at a site.
    fn what(&self, site: u32) -> &'static str {
        match self.kind(site) {
            Some(SiteKind::Barrier) => "barrier",
            Some(SiteKind::Access { writes: true, .. }) => "write",
            Some(SiteKind::Access { .. }) => "read",
            _ => "subgroup operation",
        }
    }

    /// The same of a site other than the fault's own.
    fn other(&self, site: u32) -> String {
        match self.place(site) {
            (file, Some(line)) => format!("the {} at {file}:{line}", self.what(site)),
            (_, None) => format!("another {}", self.what(site)),
        }
    }

    fn memory(&self, number: i32) -> String {
        let param = usize::try_from(number).ok().and_then(|slot| self.kernel.param_of_slot(slot));
        let variable = usize::try_from(-2 - i64::from(number))
            .ok()
            .and_then(|it| self.grid.entry.variables.get(it));
        let param = param.map(|(index, it)| {
            format!("`{}`", it.name.clone().unwrap_or_else(|| format!("arg{index}")))
        });
        param.or(variable.cloned()).unwrap_or_else(|| match number {
            SHARED => "a shared array".to_owned(),
            LOCAL => "the thread's stack".to_owned(),
            _ => "a buffer".to_owned(),
        })
    }

    fn problem(&self, site: u32, problem: &Problem, block: u64) -> (FaultKind, String) {
        let (what, areas) = (self.what(site), &self.grid.extents.areas);
        let access = |bytes| format!("a {what} of {}", counted(bytes, "byte"));
        let invalid = |why| match why {
            Invalid::Null => "is null".to_owned(),
            Invalid::Freed => "points into a freed buffer".to_owned(),
            Invalid::Wild(address) => format!("leads to {address:#x}, where no memory is"),
        };
        match *problem {
            Problem::Outside { memory: NULL, bytes, .. } => {
                self.problem(site, &Problem::Invalid { why: Invalid::Null, bytes }, block)
            }
            Problem::Outside { memory, offset, size, bytes } => {
                let name = self.memory(memory);
                if let Some(area @ (Area::Null | Area::Freed)) =
                    usize::try_from(memory).ok().and_then(|it| areas.get(it))
                {
                    return (
                        FaultKind::InvalidPointer,
                        format!(
                            "{} through {name}, which {}",
                            access(bytes),
                            invalid(if *area == Area::Freed {
                                Invalid::Freed
                            } else {
                                Invalid::Null
                            })
                        ),
                    );
                }
                let distance = match u64::try_from(offset) {
                    Ok(offset) => format!(
                        "reaches {} past the end",
                        counted(offset.saturating_add(bytes).saturating_sub(size), "byte")
                    ),
                    Err(_) => format!(
                        "begins {} before the start",
                        counted(offset.unsigned_abs(), "byte")
                    ),
                };
                let message = format!(
                    "{} at offset {offset} is out of bounds: it {distance} of {name}, which has {}",
                    access(bytes),
                    counted(size, "byte")
                );
                (FaultKind::OutOfBounds, message)
            }
            Problem::Misaligned { memory, bytes, excess } => {
                let align = if let Some(SiteKind::Access { align, .. }) = self.kind(site) {
                    *align
                } else {
                    bytes
                };
                let distance = counted(excess, "byte");
                (
                    FaultKind::Misaligned,
                    format!(
                        "{} in {} is misaligned: its address is {distance} past a multiple of {align}",
                        access(bytes),
                        self.memory(memory)
                    ),
                )
            }
            Problem::Invalid { why, bytes } => (
                FaultKind::InvalidPointer,
                format!("{} through a pointer that {}", access(bytes), invalid(why)),
            ),
            Problem::Stack => (
                FaultKind::StackOverflow,
                "stack overflow: the thread has no room for this".to_owned(),
            ),
            Problem::Race {
                other: Earlier { site, thread, block: theirs, is_shared },
                address,
            } => {
                let slot = areas
                    .iter()
                    .position(|it| matches!(it, Area::Buffer(range) if range.contains(&address)));
                let of_param = slot.map(|it| self.memory(it as i32));
                let memory = if is_shared {
                    "shared memory".to_owned()
                } else {
                    of_param.unwrap_or_else(|| "global memory".to_owned())
                };
                let of_block = (theirs != block)
                    .then(|| format!(" of block {:?}", position(theirs, self.grid.geometry.grid)));
                let (other, thread) = (self.other(site), self.thread(thread));
                (
                    FaultKind::Race,
                    format!(
                        "data race in {memory}: nothing orders this {what} and {other} by thread {thread:?}{}",
                        of_block.unwrap_or_default()
                    ),
                )
            }
            Problem::Unwritten => (
                FaultKind::Uninitialized,
                "a read of uninitialised shared memory: nothing has written it".to_owned(),
            ),
            Problem::Stuck { other, status } => {
                let instead = match status {
                    Status::Waiting { site: theirs, .. } if theirs == site => {
                        "names other lanes in its mask".to_owned()
                    }
                    Status::Waiting { site, .. } => format!("waits at {}", self.other(site)),
                    _ => "has returned".to_owned(),
                };
                (
                    FaultKind::Divergence,
                    format!(
                        "only some threads reach this {what}: thread {:?} {instead}",
                        self.thread(other)
                    ),
                )
            }
            Problem::Deadlock { unstarted } => {
                let rest = (unstarted > 0).then(|| {
                    format!(", and {} cannot start until others end", counted(unstarted, "block"))
                });
                (
                    FaultKind::Deadlock,
                    format!(
                        "deadlock: this loop waits for a change that no running thread will make{}",
                        rest.unwrap_or_default()
                    ),
                )
            }
        }
    }
}

fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn failed_check(kind: Option<&SiteKind>, [first, second]: [i64; 2]) -> (FaultKind, String) {
    match kind {
        Some(SiteKind::Index { dimension, of }) => {
            let distance = match first {
                ..0 => format!("{} before the start", first.unsigned_abs()),
                _ => format!("{} past the end", i128::from(first) - i128::from(second) + 1),
            };
            let within =
                of.as_ref().map(|name| format!(": {distance} of {name}")).unwrap_or_default();
            (
                FaultKind::OutOfBounds,
                format!(
                    "index {first} is out of bounds for dimension {dimension} of size {second}{within}"
                ),
            )
        }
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
