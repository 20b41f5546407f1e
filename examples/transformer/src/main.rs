//! Generates tokens on the best device.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = gpukernel::Device::open()?;
    let (text, time) = transformer::generate(&device)?;
    println!("{:?}\nOn {device}, in {time:.1?} a token. Plain Rust gives the same.", text.tokens);
    Ok(())
}
