//! The words that the gpukernel crates share: chips, targets, kernel signatures and diagnostics.
//!
//! Everything here is plain data, or a pure function of it. This crate does no I/O and knows
//! nothing of LLVM.
//!
//! It is an inner crate of gpukernel. Its Rust API changes between releases, apart from what
//! `gpukernel` re-exports; the JSON that its types read and write does not.

mod chip;
mod diagnostic;
mod format;
pub mod ident;
mod kernel;
pub mod manifest;
mod options;
mod param;
pub mod selection;
mod target;
mod tool;

pub use chip::{AmdChip, Backend, Chip, ChipError, NvidiaChip, PtxVersion, Specialization};
pub use diagnostic::{Diagnostic, Label, Location, Obstacle, Severity};
pub use format::Format;
pub use kernel::{
    ARRIVALS, CPU_INTERFACE, CpuEntry, Global, Kernel, LaunchBounds, Resources, Site, SiteKind,
    Storage,
};
pub use options::{CallingConvention, FastMath, Options};
pub use param::{
    Access, Element, Field, Layout, Memref, Param, ParamType, Pointee, Role, Scalar, Slot, Struct,
};
pub use target::{Target, TargetError};
pub use tool::Tool;
