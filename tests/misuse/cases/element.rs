#[path = "../module.rs"]
mod kernels;

use gpukernel::{Buffer, Launch};

unsafe fn buffer(kernels: kernels::Kernels, launch: Launch, x: Buffer<f64>, mut y: Buffer<f32>) {
    _ = unsafe { kernels.saxpy(launch, 2.0, &x, &mut y) };
}

unsafe fn scalar(kernels: kernels::Kernels, launch: Launch, x: Buffer<f32>, mut y: Buffer<f32>) {
    _ = unsafe { kernels.saxpy(launch, 2_i32, &x, &mut y) };
}

unsafe fn host_memory(kernels: kernels::Kernels, launch: Launch, mut y: Buffer<f32>) {
    _ = unsafe { kernels.saxpy(launch, 2.0, &[1.0_f32; 8], &mut y) };
}

fn main() {}
