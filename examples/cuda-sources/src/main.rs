//! Lists the images made of the `.cu` files in `kernels/`, then runs each kernel on the best device
//! and compares its results with what plain Rust computes.

use cuda_sources::kernels::{count, norm};
use cuda_sources::{Outcome, check_all};
use gpukernel::Device;

fn main() -> Outcome {
    for module in [&norm::MODULE, &count::MODULE] {
        for image in module.images() {
            println!("{:<7}{image:<15}{}", module.name(), image.kernel_names()?.join(", "));
        }
    }
    let device = &Device::open_for(&norm::MODULE)?;
    check_all(device)?;
    println!("\nOn {device}, every result matches plain Rust.");
    Ok(())
}
