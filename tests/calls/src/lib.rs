//! Each call of the run time and each part of the bindings, with a known answer on any device.

mod in_rust;
mod joined;

/// The modules.
pub mod kernels {
    gpukernel::include_kernels!();
}

use gpukernel::{Device, Result};

/// A test with its name. One whose answer is wrong panics.
pub type Check = (&'static str, fn(&Device) -> Result<()>);

/// Lists functions as `CHECKS`, and makes a test of each.
macro_rules! checks {
    ($($name:ident),* $(,)?) => {
        /// The tests of this module.
        pub const CHECKS: &[crate::Check] = &[$((stringify!($name), $name)),*];

        #[cfg(test)]
        mod tests {$(
            #[test]
            fn $name() -> gpukernel::Result<()> {
                super::$name(&gpukernel::Device::open()?)
            }
        )*}
    };
}

pub mod bindings;
pub mod graphs;
pub mod host_code;
pub mod launches;
pub mod memory;

/// Asserts that `outcome` is an error whose text holds `expected`.
#[track_caller]
fn refused<T: std::fmt::Debug>(outcome: Result<T>, expected: &str) {
    let message = outcome.unwrap_err().to_string();
    assert!(message.contains(expected), "expected {expected:?} in: {message}");
}
