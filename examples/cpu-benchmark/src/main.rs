//! Times the demo's kernels on the CPU against the same loops in Rust, on as many threads.
//! `RAYON_NUM_THREADS` sets how many.

use std::hint::black_box;
use std::time::{Duration, Instant};

use gpukernel::{Device, Launch, Result};

/// The demo's `blas`, without bounds checks.
mod unchecked {
    gpukernel::include_kernels!();
}

const ROUNDS: usize = 101;

fn main() -> Result<()> {
    if cfg!(debug_assertions) {
        eprintln!("warning: without `--release`, Rust's side is not optimised");
    }
    let device = Device::cpu()?;
    println!("{device}; medians of {ROUNDS} rounds, taking turns\n");
    println!("{:<46}{:>10}{:>10}{:>7}", "", "kernel", "Rust", "ratio");

    let unchecked = unchecked::blas::load(&device)?;
    let checked = demo::kernels::blas::load(&device)?;
    for len in [1 << 16, 1 << 20, 1 << 24] {
        // SAFETY: each thread has its own element of `y`, and `x` is as long.
        saxpy(&device, len, "off", |launch, a, x, y| unsafe { unchecked.saxpy(launch, a, x, y) })?;
    }
    // SAFETY: as above.
    saxpy(&device, 1 << 20, "on", |launch, a, x, y| unsafe { checked.saxpy(launch, a, x, y) })?;
    matmul(&unchecked, 256)
}

type Floats = gpukernel::Buffer<f32>;

fn saxpy(
    device: &Device,
    len: usize,
    checks: &str,
    kernel: impl Fn(Launch, f32, &Floats, &mut Floats) -> Result<()>,
) -> Result<()> {
    let (a, host_x, mut host_y) = (black_box(0.5), numbers(len), vec![1.0; len]);
    let (x, mut y) = (device.upload(&host_x)?, device.upload(&host_y)?);
    race(
        &format!("saxpy, {len} elements, bounds checks {checks}"),
        || kernel(Launch::linear(len, 256), a, &x, &mut y),
        || {
            in_parallel(&mut host_y, 1, |start, y| {
                y.iter_mut().zip(&host_x[start..]).for_each(|(y, x)| *y += a * x);
            });
        },
    )?;
    assert!(y.download()? == host_y, "the results differ");
    Ok(())
}

/// A kernel with barriers, whose threads are fibers. Rust's side is the plain triple loop.
fn matmul(blas: &unchecked::blas::Kernels, n: usize) -> Result<()> {
    let (values, mut product) = (numbers(n * n), vec![0.0; n * n]);
    let (a, mut c) = (blas.device().upload(&values)?, blas.device().zeros(n * n)?);
    let (launch, a) = (Launch::new([n / 16, n / 16, 1], [16, 16, 1]), a.shaped([n, n]));
    race(
        &format!("tiled matmul, {n} x {n}, bounds checks off"),
        // SAFETY: the three shapes agree, and each thread has its own element of `c`.
        || unsafe { blas.matmul(launch, a, a, c.shaped_mut([n, n])) },
        || {
            in_parallel(&mut product, n, |start, part| {
                for (at, c) in (start..).zip(part) {
                    let (row, column) = (&values[at / n * n..][..n], values[at % n..].iter());
                    *c = row.iter().zip(column.step_by(n)).map(|(a, b)| a * b).sum();
                }
            });
        },
    )?;
    assert!(c.download()? == product, "the results differ");
    Ok(())
}

/// Small whole numbers, whose sums and products are exact in any order.
fn numbers(len: usize) -> Vec<f32> {
    (0..len).map(|at| (at % 7) as f32).collect()
}

/// Gives each thread, this one too, one part of `values` with the index of its start.
fn in_parallel(values: &mut [f32], unit: usize, work: impl Fn(usize, &mut [f32]) + Sync) {
    let size = values.len().div_ceil(rayon_core::current_num_threads()).next_multiple_of(unit);
    let (work, (first, rest)) = (&work, values.split_at_mut(size));
    rayon_core::in_place_scope(|scope| {
        for (index, part) in rest.chunks_mut(size).enumerate() {
            scope.spawn(move |_| work((index + 1) * size, part));
        }
        work(0, first);
    });
}

fn race(title: &str, mut kernel: impl FnMut() -> Result<()>, mut rust: impl FnMut()) -> Result<()> {
    let (mut ours, mut theirs) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let start = Instant::now();
        kernel()?;
        let middle = Instant::now();
        rust();
        theirs.push(middle.elapsed());
        ours.push(middle - start);
    }
    let [ours, theirs] = [ours, theirs].map(median);
    println!("{title:<46}{ours:>10.1?}{theirs:>10.1?}{:>7.2}", ours.div_duration_f64(theirs));
    Ok(())
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}
