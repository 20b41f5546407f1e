//! The device test suite. It runs on the device that `GPUKERNEL_DEVICE` names, or else on the best
//! one present, and its binary needs nothing but that device's driver.

use std::fmt::Debug;

use demo::checks::{self, Outcome};
use gpukernel::Device;

/// Empty, one thread, around one block, and several blocks with a part of one more.
const LENGTHS: [usize; 6] = [0, 1, 255, 256, 257, 5003];

/// More than 256 blocks, so that their sums need several blocks too.
const THREE_LEVELS: usize = 256 * 256 + 9;

#[track_caller]
fn check<S: Copy + Debug>(kernel: fn(&Device, S) -> Outcome, sizes: &[S]) {
    let device = Device::open().unwrap();
    println!("on {device}");
    for &size in sizes {
        if let Err(error) = kernel(&device, size) {
            panic!("size {size:?} on {device}: {error}");
        }
    }
}

#[test]
fn saxpy() {
    check(checks::saxpy, &LENGTHS);
    check(checks::saxpy, &[1_000_003]);
}

#[test]
fn reduction() {
    check(checks::reduction, &LENGTHS);
    check(checks::reduction, &[THREE_LEVELS]);
}

#[test]
fn matmul() {
    check(checks::matmul, &[[1, 1, 1], [16, 16, 16], [17, 33, 15], [50, 129, 70]]);
    check(checks::matmul, &[[0, 5, 5], [5, 0, 5], [5, 5, 0]]);
}

#[test]
fn softmax() {
    check(checks::softmax, &[[0, 5], [3, 0], [1, 1], [3, 127], [2, 128], [7, 129], [19, 1001]]);
}

#[test]
fn scan() {
    check(checks::scan, &LENGTHS);
    check(checks::scan, &[THREE_LEVELS]);
}

#[test]
fn histogram() {
    check(checks::histogram, &LENGTHS);
    check(checks::histogram, &[1_000_003]);
}

#[test]
fn transpose() {
    check(checks::transpose, &[[0, 3], [1, 1], [16, 16], [1, 100], [17, 15], [123, 77]]);
}
