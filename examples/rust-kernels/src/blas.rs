//! Vectors and matrices.

use gpukernel_device::{Matrix, SharedTile, Split, Tiles, kernel, thread_id};

/// `y = a * x + y`.
#[kernel(dimensions = 1)]
pub fn saxpy(a: f32, x: &[f32], y: Split<f32>) {
    let x = &x[..y.len()];
    for (i, y) in y.each() {
        *y = a.mul_add(x[i], *y);
    }
}

const TILE: usize = 16;

/// `c = a * b`, with a thread for each element of `c`. A block takes `a` and `b` a tile at a time,
/// and reads each of their elements once.
#[kernel(block = [TILE, TILE], dimensions = 2)]
pub fn matmul(
    a: Matrix<f32>,
    b: Matrix<f32>,
    c: Tiles<f32>,
    mut tile_a: SharedTile<f32, TILE, TILE>,
    mut tile_b: SharedTile<f32, TILE, TILE>,
) {
    let ([row, column], thread) = (c.origin(), thread_id());
    let or_zero = |element: Option<&f32>| element.copied().unwrap_or(0.0);
    let (mut sum, mut start) = (0.0, 0);
    while start < a.shape()[1] {
        let (a, b) = tile_a.fill_with(&mut tile_b, |[y, x]| {
            (or_zero(a.get([row, start + x])), or_zero(b.get([start + y, column])))
        });
        for i in 0..TILE {
            sum = a[[thread.y as usize, i]].mul_add(b[[i, thread.x as usize]], sum);
        }
        start += TILE;
    }
    if let Some(c) = c.own() {
        *c = sum;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn on_the_host_a_kernel_is_a_function_that_one_thread_runs() {
        let mut y = [1.0, 2.0];
        saxpy(3.0, &[10.0, 20.0], Split::from(&mut y[..]));
        assert_eq!(y, [31.0, 62.0]);
    }
}
