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

    let device = &Device::open_for(&blas::MODULE)?;
    println!("\nRunning on {device}");
    report("saxpy", checks::saxpy(device, 100_003))?;
    report("reduction", checks::reduction(device, 30_011))?;
    report("matmul", checks::matmul(device, [67, 45, 83]))?;
    report("softmax", checks::softmax(device, [21, 1001]))?;
    report("scan", checks::scan(device, 10_007))?;
    report("histogram", checks::histogram(device, 100_003))?;
    report("transpose", checks::transpose(device, [123, 77]))
}

fn report(name: &str, outcome: Outcome) -> Outcome {
    println!("  {name:<10} {}", if outcome.is_ok() { "ok, matches plain Rust" } else { "FAILED" });
    outcome
}
