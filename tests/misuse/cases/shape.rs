#[path = "../module.rs"]
mod kernels;

use gpukernel::{Buffer, Launch, f16};

unsafe fn none(kernels: kernels::Kernels, launch: Launch, mut x: Buffer<f16>) {
    _ = unsafe { kernels.clear_rows(launch, &mut x, 2) };
}

unsafe fn other_rank(kernels: kernels::Kernels, launch: Launch, mut x: Buffer<f16>) {
    _ = unsafe { kernels.clear_rows(launch, x.shaped_mut([2, 3, 4]), 2) };
}

fn main() {}
