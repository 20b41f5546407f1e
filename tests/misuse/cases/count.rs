#[path = "../module.rs"]
mod kernels;

use gpukernel::{Buffer, Launch};

unsafe fn too_few(kernels: kernels::Kernels, launch: Launch, x: Buffer<f32>) {
    _ = unsafe { kernels.saxpy(launch, 2.0, &x) };
}

fn main() {}
