//! Each function runs a kernel on seeded random data of the given size, and compares the result
//! with what plain Rust computes.

use std::fmt::Debug;
use std::iter::repeat_with;

use fastrand::Rng;
use gpukernel::{Buffer, Device, Launch};

use crate::kernels;

/// A launch that failed, or a result that is wrong.
pub type Outcome = Result<(), Box<dyn std::error::Error>>;

/// `y = a * x + y`.
pub fn saxpy(device: &Device, len: usize) -> Outcome {
    let (a, host_x, host_y) = (1.5, floats(1, len), floats(2, len));

    let blas = kernels::blas::load(device)?;
    let x = device.upload(&host_x)?;
    let mut y = device.upload(&host_y)?;
    // SAFETY: each thread has its own element of `y`, and `x` is as long.
    unsafe { blas.saxpy(Launch::linear(len, 256), a, &x, &mut y)? };

    let expected = host_x.iter().zip(&host_y).map(|(x, y)| a * x + y);
    compare(&y.download()?, expected, close(1e-6))
}

/// The sum of an array, by summing the blocks' sums until one is left.
pub fn reduction(device: &Device, len: usize) -> Outcome {
    let values = floats(3, len);

    let reduction = kernels::reduction::load(device)?;
    let mut left = device.upload(&values)?;
    while left.len() > 1 {
        let mut sums = device.zeros(left.len().div_ceil(256))?;
        // SAFETY: `sums` has an element for each block.
        unsafe { reduction.block_sums(Launch::linear(left.len(), 256), &left, &mut sums)? };
        left = sums;
    }

    let expected = values.iter().map(|&value| f64::from(value)).reduce(|sum, value| sum + value);
    compare(&left.download()?, expected.map(|sum| sum as f32), close(1e-5))
}

/// The product of an `m` by `k` and a `k` by `n` matrix.
pub fn matmul(device: &Device, [m, k, n]: [usize; 3]) -> Outcome {
    let (host_a, host_b) = (floats(4, m * k), floats(5, k * n));

    let blas = kernels::blas::load(device)?;
    let (a, b) = (device.upload(&host_a)?, device.upload(&host_b)?);
    let mut c = device.upload(&vec![f32::NAN; m * n])?;
    // SAFETY: the three shapes agree, and each thread has its own element of `c`.
    unsafe { blas.matmul(tiles(m, n), a.shaped([m, k]), b.shaped([k, n]), c.shaped_mut([m, n]))? };

    let product = |row, column| (0..k).map(|i| host_a[row * k + i] * host_b[i * n + column]).sum();
    compare(&c.download()?, (0..m * n).map(|at| product(at / n, at % n)), close(1e-5))
}

/// The softmax of each row of a matrix.
pub fn softmax(device: &Device, shape @ [rows, columns]: [usize; 2]) -> Outcome {
    // So large that `exp` overflows unless the kernel subtracts the maximum.
    let values: Vec<_> = floats(6, rows * columns).iter().map(|x| 100.0 + 10.0 * x).collect();

    let softmax = kernels::softmax::load(device)?;
    let x = device.upload(&values)?;
    let mut y = device.zeros(values.len())?;
    let launch = Launch::new([rows, 1, 1], [128, 1, 1]);
    // SAFETY: the shapes agree, and each block has its own row of `y`.
    unsafe { softmax.rows(launch, x.shaped(shape), y.shaped_mut(shape))? };

    let expected = values.chunks(columns.max(1)).flat_map(|row| {
        let powers = row.iter().map(|&x| f64::from(x).exp());
        let sum: f64 = powers.clone().sum();
        powers.map(move |power| (power / sum) as f32)
    });
    compare(&y.download()?, expected, close(1e-5))
}

/// The running sum of an array.
pub fn scan(device: &Device, len: usize) -> Outcome {
    fn scan_in_place(scan: &kernels::scan::Kernels, x: &mut Buffer<i32>) -> gpukernel::Result<()> {
        let launch = Launch::linear(x.len(), 256);
        let mut totals = scan.device().zeros(x.len().div_ceil(256))?;
        // SAFETY: `totals` has an element for each block.
        unsafe { scan.within_blocks(launch, &mut *x, &mut totals)? };
        if totals.len() > 1 {
            scan_in_place(scan, &mut totals)?;
            // SAFETY: as above.
            unsafe { scan.across_blocks(launch, x, &totals)? };
        }
        Ok(())
    }

    let values = random(7, len, |rng| rng.i32(-1000..1000));
    let mut x = device.upload(&values)?;
    scan_in_place(&kernels::scan::load(device)?, &mut x)?;

    let expected = values.iter().scan(0, |sum, value| {
        *sum += value;
        Some(*sum)
    });
    compare(&x.download()?, expected, PartialEq::eq)
}

/// How often each byte occurs in an array.
pub fn histogram(device: &Device, len: usize) -> Outcome {
    let bytes = random(8, len, |rng| rng.u8(..));

    let histogram = kernels::histogram::load(device)?;
    let buffer = device.upload(&bytes)?;
    let (data, mut counts) = (buffer.slice(..).cast_signed(), device.zeros(256)?);
    // SAFETY: a byte is a valid index into `counts`, which is only changed atomically.
    unsafe { histogram.count_bytes(Launch::linear(len.div_ceil(32), 256), data, &mut counts)? };

    let mut expected = [0; 256];
    bytes.iter().for_each(|&byte| expected[usize::from(byte)] += 1);
    compare(&counts.download()?, expected, PartialEq::eq)
}

/// The transpose of a matrix.
pub fn transpose(device: &Device, [m, n]: [usize; 2]) -> Outcome {
    let values = floats(9, m * n);

    let transpose = kernels::transpose::load(device)?;
    let x = device.upload(&values)?;
    let mut y = device.zeros(values.len())?;
    // SAFETY: the shapes mirror each other, and each thread has its own element of `y`.
    unsafe { transpose.tiled(tiles(m, n), x.shaped([m, n]), y.shaped_mut([n, m]))? };

    compare(&y.download()?, (0..m * n).map(|at| values[at % m * n + at / m]), PartialEq::eq)
}

/// A thread for each element of a matrix, in blocks of 16 by 16.
fn tiles(rows: usize, columns: usize) -> Launch<'static> {
    Launch::new([columns.div_ceil(16), rows.div_ceil(16), 1], [16, 16, 1])
}

fn random<T>(seed: u64, len: usize, draw: fn(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(seed);
    repeat_with(|| draw(&mut rng)).take(len).collect()
}

/// None is negative, so that no sum cancels and a relative tolerance suits every result.
fn floats(seed: u64, len: usize) -> Vec<f32> {
    random(seed, len, Rng::f32)
}

fn close(tolerance: f32) -> impl Fn(&f32, &f32) -> bool {
    move |found, expected| (found - expected).abs() <= tolerance * expected.abs()
}

fn compare<T: Debug>(
    found: &[T],
    expected: impl IntoIterator<Item = T>,
    agree: impl Fn(&T, &T) -> bool,
) -> Outcome {
    let expected: Vec<_> = expected.into_iter().collect();
    assert_eq!(found.len(), expected.len());
    match found.iter().zip(&expected).position(|(found, expected)| !agree(found, expected)) {
        Some(at) => Err(format!("element {at} is {:?}, not {:?}", found[at], expected[at]).into()),
        None => Ok(()),
    }
}
