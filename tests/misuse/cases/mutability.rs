#[path = "../module.rs"]
mod kernels;

use gpukernel::{Buffer, Launch};

unsafe fn shared(kernels: kernels::Kernels, launch: Launch, x: Buffer<f32>, y: Buffer<f32>) {
    _ = unsafe { kernels.saxpy(launch, 2.0, &x, &y) };
}

unsafe fn twice(kernels: kernels::Kernels, launch: Launch, mut x: Buffer<f32>) {
    _ = unsafe { kernels.saxpy(launch, 2.0, &x, &mut x) };
}

fn main() {}
