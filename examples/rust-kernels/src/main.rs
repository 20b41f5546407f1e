//! Runs each kernel on the best device, and checks its results.

fn main() -> demo::checks::Outcome {
    let device = gpukernel::Device::open_for(&rust_kernels::kernels::blas::MODULE)?;
    println!("Running on {device}");
    demo::checks::all(&rust_kernels::InRust(device))
}
