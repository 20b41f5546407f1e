//! How long the examples' kernels take, by the device's own clock.

use gpukernel::{Device, Launch};

use crate::Result;

const ROUNDS: usize = 9;
const LEN: usize = 1 << 22;
const SIDE: usize = 512;

type Timing = fn(&Device) -> Result<String>;

/// Times the kernels of the demo or of its twin in Rust, which have the same names.
macro_rules! timings {
    ($language:literal, $example:ident) => {{
        use $example::kernels::{blas, reduction, softmax};
        let all: [(&str, Timing); _] = [
            (concat!("saxpy of 4 Mi, in ", $language), |device| {
                let (kernels, x, mut y) =
                    (blas::load(device)?, device.zeros(LEN)?, device.zeros(LEN)?);
                // SAFETY: both buffers have a number for each thread.
                median(device, || unsafe {
                    kernels.saxpy(Launch::linear(LEN, 256), 2.0, &x, &mut y)
                })
            }),
            (concat!("reduction of 4 Mi, in ", $language), |device| {
                let (kernels, x, mut y) =
                    (reduction::load(device)?, device.zeros(LEN)?, device.zeros(LEN / 256)?);
                // SAFETY: there is a sum for each block.
                median(device, || unsafe {
                    kernels.block_sums(Launch::linear(LEN, 256), &x, &mut y)
                })
            }),
            (concat!("matmul of 512 × 512, in ", $language), |device| {
                let (kernels, x, mut y) =
                    (blas::load(device)?, device.zeros(SIDE * SIDE)?, device.zeros(SIDE * SIDE)?);
                let (launch, x) =
                    (Launch::new([SIDE / 16, SIDE / 16, 1], [16, 16, 1]), x.shaped([SIDE; 2]));
                // SAFETY: the shapes agree, and there is a thread for each element.
                median(device, || unsafe { kernels.matmul(launch, x, x, y.shaped_mut([SIDE; 2])) })
            }),
            (concat!("softmax of 512 × 512, in ", $language), |device| {
                let (kernels, x, mut y) = (
                    softmax::load(device)?,
                    device.zeros(SIDE * SIDE)?,
                    device.zeros(SIDE * SIDE)?,
                );
                let launch = Launch::new([SIDE, 1, 1], [128, 1, 1]);
                // SAFETY: the shapes agree, and there is a block for each row.
                median(device, || unsafe {
                    kernels.rows(launch, x.shaped([SIDE; 2]), y.shaped_mut([SIDE; 2]))
                })
            }),
        ];
        all
    }};
}

#[expect(unused_unsafe, reason = "the kernels in Rust are safe")]
pub(crate) fn all() -> Vec<(&'static str, Timing)> {
    let token: (_, Timing) = ("a token of the transformer", |device| {
        Ok(format!("{:.1?}", transformer::generate(device)?.1))
    });
    [&timings!("MLIR", demo)[..], &timings!("Rust", rust_kernels), &[token]].concat()
}

fn median(device: &Device, mut launch: impl FnMut() -> gpukernel::Result<()>) -> Result<String> {
    let (stream, mut times) = (device.default_stream(), Vec::new());
    for _ in 0..ROUNDS {
        let start = stream.record()?;
        launch()?;
        times.push(stream.record()?.elapsed_since(&start)?);
    }
    Ok(format!("{:.1?}", times.select_nth_unstable(ROUNDS / 2).1))
}
