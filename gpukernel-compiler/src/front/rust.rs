//! The front end for Rust, in three steps.
//!
//! 1. The caller has [`Rustc`] compile each crate to bitcode, for a target that stands for any GPU.
//! 2. [`link`] cuts that into modules, each a [`Source`] that is the same for every chip.
//! 3. A job fills in the little that differs by chip.

mod description;
mod entry;
mod link;
mod meetings;
mod recursion;
mod rustc;
mod support;
mod types;

use std::rc::Rc;

use gpukernel_model::{Diagnostic, Location};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use self::description::{Declared, Generic, Instance, Parameter, Passing};
pub use self::link::{Crates, Module, link};
pub use self::rustc::{Rustc, TARGET};
pub use self::types::{FieldLayout, TypeLayout};
use super::{FrontEnd, Request};
use crate::llvm::{LlvmContext, Position};
use crate::program::{Program, Signature};
use crate::{ModuleInfo, Outcome, Source, source};

/// What a Rust module's [`Source::bytes`] hold.
#[derive(Serialize, Deserialize)]
struct Linked {
    name: String,
    /// With the code that puts a panic into words.
    #[serde(with = "serde_bytes")]
    for_cpu: Vec<u8>,
    /// With a trap for each panic.
    #[serde(with = "serde_bytes")]
    for_gpus: Vec<u8>,
    kernels: Vec<Signature>,
    warnings: Vec<Diagnostic>,
    gpu_warnings: Vec<Diagnostic>,
}

#[derive(Default)]
pub(super) struct Rust;

impl FrontEnd for Rust {
    fn scan(&mut self, source: &Source, _max_depth: u64) -> Outcome<Vec<ModuleInfo>> {
        Ok(vec![ModuleInfo {
            index: 0,
            name: read(source)?.name,
            location: None,
            targets: Vec::new(),
            fingerprint: format!("{:x}", Sha256::digest(&source.bytes)),
            first_line: 0,
            has_assertions: false,
            docs: Default::default(),
        }])
    }

    fn lower(&mut self, request: &Request<'_>) -> Outcome<Rc<Program>> {
        let Request { source, job, form, .. } = *request;
        let Linked { name, for_cpu, for_gpus, kernels, mut warnings, gpu_warnings } = read(source)?;
        let is_gpu = job.target.chip().backend().is_gpu();
        warnings.extend(gpu_warnings.into_iter().filter(|_| is_gpu));

        let llvm = LlvmContext::new();
        let bitcode = if is_gpu { for_gpus } else { for_cpu };
        let mut unit = llvm.parse(&bitcode).map_err(|error| unreadable(&error.message))?;
        support::fit_to_target(&unit, &job.target);
        unit.run("strip-dead-prototypes").map_err(|error| unreadable(&error))?;
        form.trim(&mut unit);
        Ok(Rc::new(Program { bitcode: unit.bitcode(), kernels, warnings, ..request.program(name) }))
    }
}

fn read(source: &Source) -> Outcome<Linked> {
    rmp_serde::from_slice(&source.bytes).map_err(|error| unreadable(&error.to_string()))
}

fn unreadable(reason: &str) -> Vec<Diagnostic> {
    Diagnostic::error("cannot use what rustc made of the kernels").note(reason.trim()).into()
}

/// A position by its file's name, since a Rust module has many files.
fn location(position: Option<Position>) -> Option<Location> {
    position.map(|(file, line, column)| source::location("", &file, line, column))
}
