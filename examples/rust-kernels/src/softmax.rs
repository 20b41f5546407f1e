//! Softmax.

use gpukernel_device::{BlockRows, Matrix, block, kernel};

/// Sets each row of `y` to the softmax of that of `x`. A block takes a row at a time.
#[kernel(block = 128, dimensions = 1)]
pub fn rows(x: Matrix<f32>, y: BlockRows<f32>) {
    let [rows, columns] = y.shape();
    assert!(x.shape()[0] == rows && x.shape()[1] == columns, "the shapes differ");
    for (row, mut y) in y.each() {
        let x = x.row(row);
        let own = || block::share(x.len()).map(|column| x[column]);
        let most = block::reduce(own().fold(f32::NEG_INFINITY, f32::max), f32::max);
        let sum = block::reduce(own().fold(0.0, |sum, x| sum + (x - most).exp()), |a, b| a + b);
        for (column, y) in y.each() {
            *y = (x[column] - most).exp() / sum;
        }
    }
}
