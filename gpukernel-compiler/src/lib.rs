//! The compiler of gpukernel: one source and one target in, images and diagnostics out.
//!
//! A front end turns a source into a [`Program`]; a back end turns that into images. Neither calls
//! the other. This crate knows nothing of Cargo or the cache, so its errors state an
//! [`Obstacle`](gpukernel_model::Obstacle) where the remedy lies in settings or tools.
//!
//! LLVM aborts and MLIR crashes on some valid input, and some checks fork, so a [`Compiler`]
//! belongs on the only thread of a process whose death costs one job.
//!
//! It is an inner crate of gpukernel, and its API changes between releases.

mod back;
mod compiler;
pub mod declarations;
mod front;
mod header;
mod interface;
mod job;
mod llvm;
mod parts;
mod program;
mod scratch;
mod source;
mod stamp;
mod toolkit;
mod uniformity;
mod unsupported;

pub use back::{measure_ptx, ptx_parts};
pub use compiler::Compiler;
pub use front::{clangd_arguments, rust};
pub use gpukernel_model::Tool;
pub use header::Header;
pub use job::{Compiled, HostSide, Image, Job, Outcome, Stage, StageText};
pub use parts::{Outline, Part, Started};
pub use program::Program;
pub use source::{Language, ModuleInfo, Source, WrittenTarget};
pub use stamp::Stamp;
pub use toolkit::{RECEIPT, Toolkit};
