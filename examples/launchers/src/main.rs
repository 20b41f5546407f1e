//! Runs the launchers on the best device.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = gpukernel::Device::open()?;
    launchers::check_all(&device)?;
    println!("The launchers give the right answers on {device}.");
    Ok(())
}
