//! What the test binaries share: the real `cargo-gpukernel`, and scratch folders to run it in.

pub mod cpu;
mod programs;
mod project;
mod run;

pub use programs::{
    cargo, compiler, file_check, llvm_tool, nested_target_dir, repository, vendor_tool,
};
pub use project::Project;
pub use run::{Output, Run};
