//! The tests of `cargo xtask answers`, which writes their package.
#![cfg(test)]

mod attention;
mod candle;
mod marlin;

mod kernels {
    gpukernel::include_kernels!();
}

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Numbers between -1 and 1, of which each `seed` has its own.
fn noise(seed: u64, len: usize) -> Vec<f32> {
    let step = |it: &u64| Some(it.wrapping_mul(6364136223846793005).wrapping_add(1));
    let states = std::iter::successors(Some(seed), step).skip(2);
    states.map(|it| (it >> 40) as f32 / (1 << 23) as f32 - 1.0).take(len).collect()
}

/// Each number must be within `tolerance` of its like, in parts of that or of `scale`, if that is larger.
#[track_caller]
fn assert_close(what: &str, found: &[f32], expected: &[f32], tolerance: f32, scale: f32) {
    assert_eq!(found.len(), expected.len(), "{what}");
    let mut worst = 0f32;
    for (at, (&a, &b)) in found.iter().zip(expected).enumerate() {
        if a != b && !(a.is_nan() && b.is_nan()) {
            let error = (a - b).abs() / b.abs().max(scale);
            assert!(error <= tolerance, "{what}: element {at} is {a}, and should be {b}");
            worst = worst.max(error);
        }
    }
    println!("{what}: {} numbers, off by at most {worst:.1e}", found.len());
}
