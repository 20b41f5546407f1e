#[path = "../module.rs"]
mod kernels;

use gpukernel::{Buffer, Launch};

fn unmarked(kernels: kernels::Kernels, launch: Launch, x: Buffer<f32>, mut y: Buffer<f32>) {
    _ = kernels.saxpy(launch, 2.0, &x, &mut y);
}

fn main() {}
