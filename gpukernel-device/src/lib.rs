//! What a GPU kernel in Rust is written with.
//!
//! ```
//! use gpukernel_device::{Split, kernel};
//!
//! /// `y = a * x + y`.
//! #[kernel]
//! pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
//!     for (i, y) in y.each() {
//!         *y += a * x[i];
//!     }
//! }
//!
//! // On the host it is a plain function, which runs as a grid of one thread.
//! let mut y = [1.0, 2.0];
//! saxpy(3.0, &[10.0, 20.0], Split::from(&mut y[..]));
//! assert_eq!(y, [31.0, 62.0]);
//! ```
//!
//! A safe kernel writes only to memory that is its thread's own, and the type of each parameter
//! says which that is.
//!
//! | To write | Take |
//! |---|---|
//! | An element, a chunk or a row for each thread | [`Split`], [`Chunks`], [`Rows`] |
//! | An element or a row for each block | [`PerBlock`], [`BlockRows`] |
//! | A matrix, with a grid laid over it | [`Tiles`] |
//! | Anywhere | A slice of [`Atomic`] |
//! | The block's shared memory | [`Shared`], [`SharedTile`], [`DynamicShared`] |
//!
//! `f32` and `f64` have all of `std`'s methods in a kernel, and in a `no_std` crate that uses this
//! one.

#![no_std]

#[cfg(not(target_os = "cuda"))]
extern crate std;

mod atomic;
pub mod block;
mod element;
mod entry;
mod interface;
mod matrix;
mod position;
mod print;
mod shared;
mod split;
pub mod subgroup;
mod words;

pub use atomic::{Atomic, AtomicValue};
pub use element::Element;
/// Implements [`Element`](trait@Element) for a `#[repr(C)]` type that is valid when all its bytes
/// are zero, so that buffers can hold it. Its fields may be of other crates' types.
#[cfg(feature = "macros")]
pub use gpukernel_macros::Element;
/// Makes a function a kernel, which the host launches through a method of the same name.
///
/// | Argument | Means |
/// |---|---|
/// | `block = 256`, `block = [16, 16]` | The only size of block |
/// | `max_threads = 256` | The most threads in a block |
/// | `dimensions = 1` | Blocks and grid extend along only so many axes |
/// | `instances(f32, f64)`, `instances((f32, 4), (f64, 2))` | The arguments for which a generic kernel is compiled |
///
/// A launch that breaks one of the first three is refused. They make the code shorter, since
/// positions become constants.
#[cfg(feature = "macros")]
pub use gpukernel_macros::kernel;
pub use half::{bf16, f16};
pub use matrix::{BlockRow, BlockRows, Matrix, Rows, Tiles};
pub use position::{Dim3, block_dim, block_id, global_id, grid_dim, thread_id};
pub use shared::{DynamicShared, Shared, SharedTile, sync_block, sync_grid};
pub use split::{Chunks, PerBlock, Split};
pub use words::Words;

/// For the code that the macros and the bindings' generator write.
#[doc(hidden)]
pub mod __private {
    #[cfg(not(target_os = "cuda"))]
    pub use std::print;

    #[cfg(all(target_os = "cuda", feature = "macros"))]
    pub use gpukernel_macros::print;

    pub use crate::entry::*;
    #[cfg(target_os = "cuda")]
    pub use crate::interface::{describe_kernel, printf};
    pub use crate::print::*;
}
