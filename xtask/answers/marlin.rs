//! Marlin, mistral.rs's product with weights of 4 bits, through its launchers, against plain Rust.
//! It is written in `mma.sync`, `ldmatrix`, `cp.async` and `lop3`.

use gpukernel::{Device, f16};

use crate::{Result, assert_close, noise};

#[rustfmt::skip]
unsafe extern "C" {
    fn gptq_marlin_repack(weights: u64, order: u64, out: u64, k: i32, n: i32, bits: i32, stream: i64);
    fn marlin_gptq_4bit_f16(
        a: u64, weights: u64, scales: u64, zeros: u64, c: u64,
        m: i32, k: i32, n: i32, locks: u64, group: i32, stream: i64,
    );
}

#[test]
fn multiplies() -> Result {
    // With a part of a tile of 16 rows, or too small a depth to fill its pipeline, it reads shared
    // memory that it did not write. Three columns of tiles make blocks share one, under a lock.
    multiply(16, 1024, 384, 128)?;
    multiply(32, 1024, 256, 64)?;
    // With 64 rows, blocks that share a column overrun their shared memory by 2 KB.
    multiply(48, 1024, 256, 128)
}

/// Each `group` of rows of the weights has one scale in each column.
fn multiply(m: usize, k: usize, n: usize, group: usize) -> Result {
    let device = Device::cpu()?;
    device.make_current()?;
    let a = Vec::from_iter(noise(1, m * k).into_iter().map(f16::from_f32));
    let weights = Vec::from_iter(noise(2, k * n).into_iter().map(|it| (it * 8.0 + 8.0) as u32));
    let scales = noise(3, k / group * n).into_iter().map(|it| f16::from_f32(0.1 + it / 16.0));
    let scales = Vec::from_iter(scales);

    // GPTQ has eight rows in a word, and Marlin wants each 8 by 8 of the scales transposed.
    let words = Vec::from_iter((0..k / 8 * n).map(|at| {
        (0..8).fold(0, |word, row| word | weights[(at / n * 8 + row) * n + at % n] << (4 * row))
    }));
    let transposed = (0..scales.len()).map(|at| scales[at / 64 * 64 + at % 8 * 8 + at / 8 % 8]);
    let (x, s) = (device.upload(&a)?, device.upload(&Vec::from_iter(transposed))?);
    let (packed, repacked) = (device.upload(&words)?, device.zeros::<u32>(words.len())?);
    let order = device.upload(&Vec::from_iter(0..k as u32))?;
    let (c, locks) = (device.zeros::<f16>(m * n)?, device.zeros::<u32>(n)?);
    let stream = device.default_stream().handle() as i64;
    // SAFETY: the signatures are the source's, and the checks of the cpu stop a kernel that strays.
    #[rustfmt::skip]
    unsafe {
        let [m, k, n, group] = [m, k, n, group].map(|it| it as i32);
        gptq_marlin_repack(packed.address(), order.address(), repacked.address(), k, n, 4, stream);
        marlin_gptq_4bit_f16(
            x.address(), repacked.address(), s.address(), 0, c.address(),
            m, k, n, locks.address(), group, stream,
        );
    };

    let expected = Vec::from_iter((0..m * n).map(|at| {
        let (row, column) = (at / n, at % n);
        let weight = |i: usize| {
            (weights[i * n + column] as f32 - 8.0) * scales[i / group * n + column].to_f32()
        };
        (0..k).map(|i| a[row * k + i].to_f32() * weight(i)).sum::<f32>()
    }));
    let found = Vec::from_iter(c.download()?.into_iter().map(f16::to_f32));
    assert_close(&format!("{m} by {k} by {n}"), &found, &expected, 3e-3, 10.0);
    Ok(())
}
