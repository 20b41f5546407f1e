//! The kernels in `kernels/`, and for each a check of its results against plain Rust.

pub mod checks;
mod launches;

pub use launches::InMlir;

/// A module for each `gpu.module`.
pub mod kernels {
    gpukernel::include_kernels!();
}
