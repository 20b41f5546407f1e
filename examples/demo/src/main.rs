//! Lists the embedded images, then runs each kernel on the best device and checks its results.

use demo::checks::{self, Outcome};
use demo::kernels::{blas, histogram, reduction, scan, softmax, transpose};
use gpukernel::Device;

fn main() -> Outcome {
    let modules = [
        &blas::MODULE,
        &reduction::MODULE,
        &softmax::MODULE,
        &scan::MODULE,
        &histogram::MODULE,
        &transpose::MODULE,
    ];
    for module in modules {
        println!("{}", module.name());
        for image in module.images() {
            let size = match image.bytes().len() {
                0 => "linked in".to_owned(),
                bytes => format!("{bytes} bytes"),
            };
            println!("  {image:<14}{size:>12}  {}", image.kernel_names()?.join(", "));
        }
    }

    let device = Device::open_for(&blas::MODULE)?;
    println!("\nRunning on {device}");
    checks::all(&demo::InMlir(device))
}
