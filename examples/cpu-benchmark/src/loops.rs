//! What the kernels compute, as one would write it in Rust. Each function fills the part of `y`
//! that begins at `start`.

pub(crate) type Loop = fn(x: &[f32], y: &mut [f32], n: usize, start: usize);

pub(crate) fn scale(x: &[f32], y: &mut [f32], _: usize, start: usize) {
    y.iter_mut().zip(&x[start..]).for_each(|(y, x)| *y = 2.0 * x + 1.0);
}

pub(crate) fn matmul(x: &[f32], y: &mut [f32], n: usize, start: usize) {
    for (at, y) in (start..).zip(y) {
        let (row, column) = (&x[at / n * n..][..n], x[at % n..].iter());
        *y = row.iter().zip(column.step_by(n)).map(|(a, b)| a * b).sum();
    }
}

pub(crate) fn reduction(x: &[f32], y: &mut [f32], n: usize, start: usize) {
    y.iter_mut().zip(x[start * n..].chunks(n)).for_each(|(y, row)| *y = row.iter().sum());
}

pub(crate) fn scan(x: &[f32], y: &mut [f32], n: usize, start: usize) {
    for (y, x) in y.chunks_mut(n).zip(x[start..].chunks(n)) {
        let mut sum = 0.0;
        for (y, x) in y.iter_mut().zip(x) {
            sum += x;
            *y = sum;
        }
    }
}

pub(crate) fn softmax(x: &[f32], y: &mut [f32], n: usize, start: usize) {
    for (y, x) in y.chunks_mut(n).zip(x[start..].chunks(n)) {
        let top = x.iter().copied().fold(f32::NEG_INFINITY, f32::max);
        y.iter_mut().zip(x).for_each(|(y, x)| *y = (x - top).exp());
        let sum: f32 = y.iter().sum();
        y.iter_mut().for_each(|y| *y /= sum);
    }
}

pub(crate) fn rmsnorm(x: &[f32], y: &mut [f32], n: usize, start: usize) {
    for (y, x) in y.chunks_mut(n).zip(x[start..].chunks(n)) {
        let factor = (x.iter().map(|x| x * x).sum::<f32>() / n as f32).sqrt().recip();
        y.iter_mut().zip(x).for_each(|(y, x)| *y = x * factor);
    }
}
