//! Transposing through shared memory.

use gpukernel_device::{Matrix, SharedTile, Tiles, block_id, kernel, thread_id};

/// `y[j, i] = x[i, j]`, with a thread for each element of `y`. Going through a tile lets neighbouring
/// threads touch neighbouring elements of both, and its 17th column spreads a column over the banks.
#[kernel(block = [16, 16], dimensions = 2)]
pub fn tiled(x: Matrix<f32>, y: Tiles<f32>, mut tile: SharedTile<f32, 16, 16, 17>) {
    let [top, left] = [block_id().x, block_id().y].map(|block| block as usize * 16);
    let tile = tile.fill(|[row, column]| x.get([top + row, left + column]).copied().unwrap_or(0.0));
    if let Some(y) = y.own() {
        *y = tile[[thread_id().x as usize, thread_id().y as usize]];
    }
}
