//! The host's side of each algorithm.

use demo::checks::Algorithms;
use gpukernel::{Buffer, Device, Launch, Result};

use crate::kernels;

/// The kernels in Rust, on a device.
pub struct InRust(pub Device);

impl Algorithms for InRust {
    fn saxpy(&self, a: f32, x: &[f32], y: &[f32]) -> Result<Vec<f32>> {
        let blas = kernels::blas::load(&self.0)?;
        let (x, mut y) = (self.0.upload(x)?, self.0.upload(y)?);
        blas.saxpy(Launch::linear(y.len(), 256), a, &x, &mut y)?;
        y.download()
    }

    /// Sums the blocks' sums, until one is left.
    fn reduction(&self, values: &[f32]) -> Result<Option<f32>> {
        let reduction = kernels::reduction::load(&self.0)?;
        let mut left = self.0.upload(values)?;
        while left.len() > 1 {
            let mut sums = self.0.zeros(left.len().div_ceil(256))?;
            reduction.block_sums(Launch::linear(left.len(), 256), &left, &mut sums)?;
            left = sums;
        }
        Ok(left.download()?.pop())
    }

    fn matmul(&self, a: &[f32], b: &[f32], [m, k, n]: [usize; 3]) -> Result<Vec<f32>> {
        let blas = kernels::blas::load(&self.0)?;
        let (a, b) = (self.0.upload(a)?, self.0.upload(b)?);
        let mut c = self.0.upload(&vec![f32::NAN; m * n])?;
        blas.matmul(tiles(m, n), a.shaped([m, k]), b.shaped([k, n]), c.shaped_mut([m, n]))?;
        c.download()
    }

    fn softmax(&self, x: &[f32], shape: [usize; 2]) -> Result<Vec<f32>> {
        let softmax = kernels::softmax::load(&self.0)?;
        let (x, mut y) = (self.0.upload(x)?, self.0.zeros(x.len())?);
        let launch = Launch::new([shape[0], 1, 1], [128, 1, 1]);
        softmax.rows(launch, x.shaped(shape), y.shaped_mut(shape))?;
        y.download()
    }

    fn scan(&self, values: &[i32]) -> Result<Vec<i32>> {
        let mut x = self.0.upload(values)?;
        scan_in_place(&kernels::scan::load(&self.0)?, &mut x)?;
        x.download()
    }

    fn histogram(&self, bytes: &[u8]) -> Result<Vec<i32>> {
        let histogram = kernels::histogram::load(&self.0)?;
        let (data, mut counts) = (self.0.upload(bytes)?, self.0.zeros(256)?);
        let launch = Launch::linear(data.len().div_ceil(32), 256);
        histogram.count_bytes(launch, &data, &mut counts)?;
        counts.download()
    }

    fn transpose(&self, x: &[f32], [m, n]: [usize; 2]) -> Result<Vec<f32>> {
        let transpose = kernels::transpose::load(&self.0)?;
        let (x, mut y) = (self.0.upload(x)?, self.0.zeros(x.len())?);
        transpose.tiled(tiles(n, m), x.shaped([m, n]), y.shaped_mut([n, m]))?;
        y.download()
    }
}

fn scan_in_place(scan: &kernels::scan::Kernels, x: &mut Buffer<i32>) -> Result<()> {
    let launch = Launch::linear(x.len(), 256);
    let mut totals = scan.device().zeros(x.len().div_ceil(256))?;
    scan.within_blocks(launch, &mut *x, &mut totals)?;
    if totals.len() > 1 {
        scan_in_place(scan, &mut totals)?;
        scan.across_blocks(launch, x, &totals)?;
    }
    Ok(())
}

/// A thread for each element of a matrix, in blocks of 16 by 16.
fn tiles(rows: usize, columns: usize) -> Launch<'static> {
    Launch::new([columns.div_ceil(16), rows.div_ceil(16), 1], [16, 16, 1])
}
