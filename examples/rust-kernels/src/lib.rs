//! The demo's seven algorithms as kernels in Rust. Neither they nor their launches are `unsafe`.

#![deny(unsafe_code)]

pub mod blas;
pub mod histogram;
mod launches;
pub mod reduction;
pub mod scan;
pub mod softmax;
pub mod transpose;

pub use launches::InRust;

/// A module for each file in `rust-sources`.
pub mod kernels {
    gpukernel::include_kernels!();
}
