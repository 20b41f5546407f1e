//! A program that already uses cudarc keeps its context, stream and slices, and takes only the
//! kernels from gpukernel. It needs an NVIDIA GPU.

use std::error::Error;

use cudarc::driver::CudaContext;
use demo::kernels;
use gpukernel::{Device, DeviceKind, Launch, Slice, SliceMut};

fn main() -> Result<(), Box<dyn Error>> {
    // cudarc panics where there is no driver.
    if Device::count(DeviceKind::Cuda)? == 0 {
        return Err("this example needs an NVIDIA GPU".into());
    }
    let product = multiply()?;
    println!("{product:?}");
    assert_eq!(product, [15.0; 4]);
    Ok(())
}

pub(crate) fn multiply() -> Result<Vec<f32>, Box<dyn Error>> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let x = stream.clone_htod(&[1.0f32; 6])?;
    let mut y = stream.clone_htod(&[2.0f32; 6])?;
    let mut product = stream.alloc_zeros::<f32>(4)?;

    // Its launches go to `stream`, in order with cudarc's own work.
    let blas = kernels::blas::load(&Device::from_cudarc(&stream)?)?;

    // SAFETY: each thread has its own element of `y`, and `x` is as long.
    unsafe { blas.saxpy(Launch::linear(6, 256), 3.0, &x, &mut y)? };

    let a = Slice::from_cudarc(&x).shaped([2, 3]);
    let b = Slice::from_cudarc(&y).shaped([3, 2]);
    let c = SliceMut::from_cudarc_mut(&mut product).shaped([2, 2]);
    // SAFETY: the three shapes agree, and each thread has its own element of `c`.
    unsafe { blas.matmul(Launch::new([1, 1, 1], [16, 16, 1]), a, b, c)? };
    Ok(stream.clone_dtoh(&product)?)
}
