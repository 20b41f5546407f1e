//! Launches a crate's embedded GPU kernels on CUDA, HIP and the CPU.
//!
//! `gpukernel-build` compiles the kernels from the crate's build script, and [`include_kernels!`]
//! brings in a Rust module for each of their modules.
//!
//! ```ignore
//! use gpukernel::{Device, Launch};
//!
//! mod kernels {
//!     gpukernel::include_kernels!();
//! }
//!
//! let device = Device::open()?;
//! let blas = kernels::blas::load(&device)?;
//! let x = device.upload(&[1.0f32; 1000])?;
//! let mut y = device.upload(&[2.0f32; 1000])?;
//! // SAFETY: each thread touches one element, and checks its index first.
//! unsafe { blas.saxpy(Launch::linear(1000, 256), 3.0, &x, &mut y)? };
//! assert_eq!(y.download()?, [5.0; 1000]);
//! ```
//!
//! The features `cuda`, `hip` and `cpu`, all on by default, each add one kind of [`Device`].
//! Drivers are loaded at run time, so a program builds and starts on a machine that has none.
//! With no feature, a [`Module`] still gives its images to any other driver binding.

// Each driver uses only a part of the interface that they share.
#![cfg_attr(not(all(feature = "cuda", feature = "hip", feature = "cpu")), allow(dead_code))]

mod allocation;
mod argument;
mod buffer;
mod device;
mod driver;
mod element;
mod error;
mod event;
mod graph;
mod host;
mod launch;
mod loaded;
mod module;
mod open;
mod pinned;
mod slice;
mod stream;
mod transfer;
mod view;
mod work;

pub use argument::{Argument, Borrowed, Destination, Readable, Shaped, Writable};
pub use buffer::Buffer;
#[cfg(feature = "cuda")]
pub use cudarc;
pub use device::{Device, DeviceKind, MemoryInfo, Properties};
pub use element::Plain;
pub use error::{DriverError, Error, Fault, FaultKind, Gap, Result};
pub use event::Event;
pub use gpukernel_device::{Element, bf16, f16};
pub use gpukernel_model::Format;
pub use graph::Graph;
pub use launch::Launch;
pub use loaded::LoadedModule;
pub use module::{Image, Module};
pub use pinned::{Loan, Pinned};
pub use slice::{Global, RawSlice, Slice, SliceMut, access};
pub use stream::Stream;
pub use view::View;

/// Declares a Rust module for each module that the build script embedded.
///
/// Each has a static [`MODULE`](Module), a function `load` that takes a [`Device`], and a type
/// `Kernels` with a method for each kernel.
///
/// ```ignore
/// mod kernels {
///     gpukernel::include_kernels!();
/// }
/// ```
#[macro_export]
macro_rules! include_kernels {
    () => {
        ::core::include!(::core::concat!(
            ::core::env!(
                "OUT_DIR",
                "`include_kernels!` needs a build.rs that calls `gpukernel_build::build()`"
            ),
            "/gpukernel-embedded/kernels.rs"
        ));
    };
}

/// For the code that `gpukernel-build` writes, and for this project's tests.
#[doc(hidden)]
pub mod __private {
    pub use gpukernel_device::__private::{Instance, Listed, Parameter, constants};

    pub use crate::argument::{has_layout, plain};
    #[cfg(feature = "cpu")]
    pub use crate::driver::cpu::capture_printf;
    pub use crate::host::Link;
    pub use crate::module::{Aligned, ModuleTable, kernels};
}
