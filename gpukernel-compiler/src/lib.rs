//! The compiler of gpukernel: one source and one target in, images and diagnostics out.
//!
//! A front end turns a source into LLVM IR and kernel signatures; a back end turns those into
//! images. Neither calls the other. This crate knows nothing of Cargo or the cache.
//!
//! LLVM aborts and MLIR crashes on some valid input, and some checks fork, so a [`Compiler`]
//! belongs on the only thread of a process whose death costs one job.
//!
//! It is an inner crate of gpukernel, and its API changes between releases.

mod back;
mod compiler;
mod front;
mod header;
mod job;
mod llvm;
mod program;
mod source;
mod toolkit;
mod unsupported;

pub use back::measure_ptx;
pub use compiler::Compiler;
pub use header::Header;
pub use job::{Compiled, Image, Job, Outcome, Stage, StageText};
pub use source::{Language, ModuleInfo, Source, WrittenTarget};
pub use toolkit::{Missing, Tool, Toolkit};
