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

pub use chip::{AmdChip, Backend, Chip, ChipError, NvidiaChip, PtxVersion, Specialization};
pub use diagnostic::{Diagnostic, Label, Location, Severity};
pub use format::Format;
pub use kernel::{CpuEntry, Kernel, LaunchBounds, Resources, Site, SiteKind};
pub use options::{CallingConvention, Options};
pub use param::{
    Access, Element, Field, Layout, Memref, Param, ParamType, Pointee, Role, Scalar, Slot, Struct,
};
pub use target::{Target, TargetError};
