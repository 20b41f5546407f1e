//! Tests of the `gpukernel` crate, through real images and generated bindings.

mod allocations;
mod arguments;
mod calls;
mod conventions;
mod cpu_abi;
mod devices;
mod driver;
mod examples;
mod faults;
mod geometry;
mod headers;
mod host_code;
mod interop;
mod selection;
mod simt;
mod streams;

mod kernels {
    gpukernel::include_kernels!();
}

fn cpu() -> gpukernel::Device {
    gpukernel::Device::cpu().unwrap()
}

/// Asserts that `outcome` is an error whose text holds `expected`.
#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: gpukernel::Result<T>, expected: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(expected), "expected {expected:?} in: {message}");
}
