//! Kernels that use other people's crates.

#![no_std]

use glam::{Mat3, Quat, Vec3};
use gpukernel_device::{Split, kernel};
use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{RngCore, SeedableRng};
use sha2::{Digest, Sha256};

/// The digest of a random number.
pub fn digest(seed: usize) -> [u8; 32] {
    let number = Xoshiro256PlusPlus::seed_from_u64(seed as u64).next_u64();
    Sha256::new().chain_update("seed").chain_update(number.to_le_bytes()).finalize().into()
}

/// Sets each element to its index's [`digest`].
#[kernel]
pub fn digests(out: Split<[u8; 32]>) {
    out.each().for_each(|(i, out)| *out = digest(i));
}

/// A point that has been turned, and doubled if the feature is on.
pub fn turned(axis: Vec3, i: usize) -> [f32; 3] {
    let turn = Mat3::from_quat(Quat::from_axis_angle(axis.normalize(), i as f32 / 7.0));
    let point = turn * Vec3::new(libm::cbrtf(i as f32), libm::sqrtf(i as f32), 1.0);
    (point * if cfg!(feature = "doubled") { 2.0 } else { 1.0 }).to_array()
}

/// Sets each element to its index's point.
#[kernel]
pub fn points(axis: Vec3, out: Split<[f32; 3]>) {
    out.each().for_each(|(i, out)| *out = turned(axis, i));
}
