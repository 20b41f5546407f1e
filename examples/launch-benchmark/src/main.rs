//! Times a launch on the host, through gpukernel and through cudarc. `libcuda.so` must lead to the
//! stand-in driver, which is told to do nothing with either.

mod kernels {
    gpukernel::include_kernels!();
}

use std::hint::black_box;
use std::sync::Mutex;
use std::time::Instant;

use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
use gpukernel::{Device, DeviceKind, Launch};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const ROUNDS: usize = 101;
const LAUNCHES: u32 = 10_000;
const LEN: u32 = 1000;

fn main() -> Result<()> {
    // SAFETY: the library and this program's copy of its types come from one run of rustc.
    let (_library, machine) = unsafe {
        let library = libloading::Library::new("libcuda.so")?;
        let machine =
            library.get::<fn() -> &'static Mutex<stand_in::Machine>>("stand_in_machine")?();
        (library, machine)
    };
    if let Ok(mut machine) = machine.lock() {
        (machine.nvidia, machine.cuda, machine.ignores_launches) = (vec![80], (12090, 88), true);
    }
    println!("| Stream | gpukernel | cudarc | Ratio |\n|---|---|---|---|");
    for (title, is_default) in [("The default one", true), ("Another", false)] {
        let [ours, theirs] = measure(is_default)?;
        println!("| {title} | {ours:.0} ns | {theirs:.0} ns | {:.2} |", ours / theirs);
    }
    Ok(())
}

/// The median nanoseconds of a launch through each.
fn measure(is_default: bool) -> Result<[f64; 2]> {
    let device = Device::open_at(DeviceKind::Cuda, 0)?;
    let (kernels, other) = (kernels::saxpy::load(&device)?, device.new_stream()?);
    let stream = if is_default { device.default_stream() } else { &other };
    let (x, mut y) = (device.zeros(LEN as usize)?, device.zeros(LEN as usize)?);
    let mut ours = || {
        // SAFETY: the stand-in runs nothing.
        Ok(unsafe {
            kernels.saxpy(Launch::linear(black_box(LEN), 256).on(stream), 2.0, &x, &mut y, LEN)
        }?)
    };

    let context = CudaContext::new(0)?;
    let stream = if is_default { context.default_stream() } else { context.new_stream()? };
    let ptx = kernels.image().ptx().ok_or("the image is no PTX")?;
    let function = context.load_module(ptx.into())?.load_function("saxpy")?;
    let [x, mut y] = [stream.alloc_zeros::<f32>(LEN as usize)?, stream.alloc_zeros(LEN as usize)?];
    let mut theirs = || {
        let mut builder = stream.launch_builder(&function);
        builder.arg(&2.0_f32).arg(&x).arg(&mut y).arg(&LEN);
        // SAFETY: the stand-in runs nothing.
        Ok(unsafe { builder.launch(LaunchConfig::for_num_elems(black_box(LEN))) }.map(drop)?)
    };

    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        let both: [&mut dyn FnMut() -> Result<()>; 2] = [&mut ours, &mut theirs];
        for (launch, times) in both.into_iter().zip(&mut times) {
            let start = Instant::now();
            (0..LAUNCHES).try_for_each(|_| launch())?;
            times.push(start.elapsed().as_secs_f64() * 1e9 / f64::from(LAUNCHES));
        }
    }
    Ok(times.map(|mut it| *it.select_nth_unstable_by(ROUNDS / 2, f64::total_cmp).1))
}
