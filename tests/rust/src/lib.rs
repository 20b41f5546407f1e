//! Each file has kernels, and tests that launch them on the best device.

mod collective;
mod language;
mod memory;
mod nested {
    pub(crate) mod types;
}

mod kernels {
    gpukernel::include_kernels!();
}

use gpukernel::{Buffer, Device, Element, Launch};

/// Makes a test of each function, and lists them all for the device test suite.
macro_rules! checks {
    ($($($module:ident)::*: $name:ident,)*) => {
        /// Each test with its name. One that fails panics.
        pub const CHECKS: &[(&str, fn())] = &[$((stringify!($name), || {
            let code = std::process::Termination::report($($module::)*$name());
            assert_eq!(code, std::process::ExitCode::SUCCESS);
        })),*];

        #[cfg(test)]
        mod tests {$(
            #[test]
            fn $name() -> impl std::process::Termination {
                super::$($module::)*$name()
            }
        )*}
    };
}

checks! {
    collective::tests: blocks_of_any_shape_combine_in_order,
    collective::tests: shared_memory_is_filled_and_then_read,
    language::tests: kernels_compute_what_the_host_does,
    language::tests: a_panic_has_its_message_file_and_line,
    language::tests: a_kernel_prints,
    memory::tests: every_element_is_given_once_under_any_launch,
    memory::tests: atomics_lose_no_update,
    memory::tests: an_unsafe_kernel_takes_pointers,
    nested::types::tests: values_and_elements_are_the_very_same_types,
    nested::types::tests: one_method_launches_each_instance,
    : other_peoples_crates_give_what_they_give_on_the_host,
}

/// Shapes that leave subgroups and blocks partly empty, along each axis.
fn launches() -> [Launch<'static>; 5] {
    [
        ([1; 3], [1; 3]),
        ([3, 1, 1], [32, 1, 1]),
        ([2, 2, 1], [5, 3, 1]),
        ([1, 2, 3], [7, 2, 5]),
        ([40, 1, 1], [256, 1, 1]),
    ]
    .map(|(grid, block)| Launch::new(grid, block))
}

/// What `launch` leaves in a buffer of `len` zeros.
#[track_caller]
fn filled<T: Element>(
    device: &Device,
    len: usize,
    launch: impl FnOnce(&mut Buffer<T>) -> gpukernel::Result<()>,
) -> Vec<T> {
    let mut buffer = device.zeros(len).unwrap();
    launch(&mut buffer).unwrap();
    buffer.download().unwrap()
}

fn other_peoples_crates_give_what_they_give_on_the_host() {
    let it = kernels::numerics::load(&Device::open().unwrap()).unwrap();
    let digests = filled(it.device(), 70, |out| it.digests(Launch::linear(70, 32), out));
    assert_eq!(digests, Vec::from_iter((0..70).map(numerics::digest)));

    let axis = [1.0, 2.0, 3.0].into();
    let points = filled(it.device(), 70, |out| it.points(Launch::linear(70, 32), axis, out));
    for (i, point) in points.into_iter().enumerate() {
        let expected = numerics::turned(axis, i);
        assert!(
            point.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4),
            "{point:?} {expected:?}"
        );
    }
}
