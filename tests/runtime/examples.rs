//! The examples' way to a GPU, as far as that can be followed without one.

use demo::checks;
use gpukernel::{Device, DeviceKind};

use crate::driver::with_driver;

#[path = "../../examples/cudarc-interop/src/main.rs"]
#[expect(dead_code, reason = "its `main` needs kernels that really run")]
mod interop;

/// The stand-in runs no kernel, so each check must get as far as finding a wrong result.
#[test]
fn each_chip_of_the_demo_accepts_every_launch_and_no_check_passes_by_itself() {
    with_driver(|driver| {
        driver.machine().nvidia = vec![80, 90];
        driver.machine().amd.push("gfx1100");
        let gpus = [DeviceKind::Cuda, DeviceKind::Hip].map(|kind| [(kind, 0), (kind, 1)]);
        for (kind, index) in gpus.concat() {
            let device = Device::open_at(kind, index).unwrap();
            let it = &demo::InMlir(device.clone());
            for outcome in [
                checks::saxpy(it, 300),
                checks::reduction(it, 300),
                checks::matmul(it, [3, 4, 5]),
                checks::softmax(it, [3, 4]),
                checks::scan(it, 300),
                checks::histogram(it, 300),
                checks::transpose(it, [3, 4]),
            ] {
                let error = outcome.unwrap_err().to_string();
                assert!(error.starts_with("element "), "on {device}: {error}");
            }
            assert_eq!(driver.launches().len(), 10, "on {device}");
        }
    });
}

#[test]
fn the_cudarc_example_launches_on_its_own_stream() {
    with_driver(|driver| {
        assert_eq!(interop::multiply().unwrap().len(), 4);
        let launches = driver.launches();
        let launches = launches.iter().map(|launch| (&*launch.symbol, launch.stream));
        assert_eq!(Vec::from_iter(launches), [("saxpy", 1), ("matmul", 1)]);
    });
}
