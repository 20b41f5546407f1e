//! Finding a device, and what a driver's failure says.

use std::fs;

use gpukernel::DeviceKind::{Cpu, Cuda, Hip};
use gpukernel::{Device, DeviceKind, Error, Launch, Result};

use crate::driver::{in_own_process, on_each_gpu, with_driver, with_variable};
use crate::kernels::{choice, faults, hopper, values};
use crate::refused;

#[track_caller]
fn place(device: Result<Device>) -> (DeviceKind, usize) {
    device.map(|device| (device.kind(), device.index())).unwrap()
}

#[test]
fn cuda_comes_before_hip_and_the_cpu_last() {
    with_driver(|driver| {
        let name = || Device::open().unwrap().to_string();
        assert_eq!(name(), "cuda:0 (Stand-in, sm_90, CUDA 12.9)");
        driver.machine().nvidia.clear();
        assert_eq!(name(), "hip:0 (Stand-in, gfx942:sramecc+:xnack-, HIP 6.4)");
        assert_eq!(place(Device::open_gpu()), (Hip, 0));
        assert_eq!([Cuda, Hip, Cpu].map(|kind| Device::count(kind).unwrap()), [0, 1, 1]);
        driver.machine().amd.clear();
        assert_eq!(place(Device::open()), (Cpu, 0));
        refused(Device::open_gpu(), "cuda: the driver sees no GPU\n  hip: the driver sees no GPU");
    });
}

#[test]
fn a_module_gets_the_first_device_that_can_run_it() {
    with_driver(|driver| {
        driver.machine().nvidia = vec![75, 90];
        assert_eq!(place(Device::open_for(&choice::MODULE)), (Cuda, 0));
        assert_eq!(place(Device::open_for(&values::MODULE)), (Cuda, 1));
        assert_eq!(place(Device::open_for(&faults::MODULE)), (Cpu, 0));
        assert!(!Device::open().unwrap().can_run(&values::MODULE));
        driver.machine().nvidia = vec![75];
        assert_eq!(place(Device::open_for(&values::MODULE)), (Hip, 0));
        for device in ["cuda:0", "hip:0", "cpu"] {
            refused(Device::open_for(&hopper::MODULE), &format!("no image that runs on {device}"));
        }
    });
}

#[test]
fn the_variable_names_a_device() {
    with_variable("hip:1", |driver| {
        refused(Device::open(), "hip: there is no device 1; the last is 0");
        driver.machine().amd.push("gfx1100");
        assert_eq!(place(Device::open()), (Hip, 1));
        assert_eq!(place(Device::open_gpu()), (Hip, 1));
        assert_eq!(place(Device::open_for(&choice::MODULE)), (Hip, 1));
        refused(Device::open_for(&values::MODULE), "no image that runs on hip:1");
        assert_eq!(place(Device::cpu()), (Cpu, 0));
    });
}

#[test]
fn the_variable_never_falls_back() {
    with_variable("cuda", |driver| {
        driver.machine().nvidia.clear();
        refused(Device::open(), "cuda: the driver sees no GPU");
        refused(Device::open_for(&values::MODULE), "cuda: the driver sees no GPU");
    });
}

#[test]
fn the_variable_can_name_the_cpu() {
    with_variable("cpu", |_| {
        assert_eq!(place(Device::open()), (Cpu, 0));
        refused(Device::open_gpu(), "GPUKERNEL_DEVICE names the CPU");
    });
}

#[test]
fn a_misspelt_variable_is_an_error() {
    with_variable("rocm", |_| refused(Device::open(), "`GPUKERNEL_DEVICE=rocm` is not a device"));
}

#[test]
fn a_driver_that_fails_to_start_is_an_error() {
    with_driver(|driver| {
        driver.fail("cuInit", 803);
        refused(
            Device::open(),
            "cuInit failed: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: as the stand-in",
        );
        // A toolkit's stub library is no driver.
        driver.fail("cuInit", 34);
        assert_eq!(place(Device::open()), (Hip, 0));
        driver.machine().nvidia.clear();
        driver.fail("hipGetDeviceCount", 35);
        refused(Device::open(), "hipGetDeviceCount failed: hipError35: as the stand-in");
    });
}

#[test]
fn a_damaged_library_is_an_error() {
    in_own_process(
        "",
        |path| fs::write(path, [0; 100]).unwrap(),
        || {
            refused(Device::open(), "libcuda.so: invalid ELF header");
            refused(Device::count(Hip), "libamdhip64.so: invalid ELF header");
        },
    );
}

#[test]
fn a_library_without_the_functions_is_an_error() {
    let compile_nothing = |path: &std::path::Path| {
        let mut cc = std::process::Command::new("cc");
        assert!(
            cc.args(["-shared", "-xc", "/dev/null", "-o"]).arg(path).status().unwrap().success()
        );
    };
    in_own_process("", compile_nothing, || {
        refused(Device::open(), "it has no `cuInit`; update the driver");
        refused(Device::count(Hip), "it has no `hipGetDeviceCount`; update the driver");
    });
}

#[test]
fn a_failed_load_has_the_compilers_log() {
    with_driver(|driver| {
        driver.machine().cuda.1 = 63;
        let Err(Error::Driver(error)) = values::load(&Device::open().unwrap()) else { panic!() };
        assert_eq!(
            error.to_string(),
            "cuModuleLoadDataEx failed for module `values` (sm_80 ptx): \
             CUDA_ERROR_UNSUPPORTED_PTX_VERSION: as the stand-in describes it\n  \
             Unsupported .version 70; current version is 63"
        );
        driver.fail("hipModuleLoadData", 209);
        refused(values::load(&Device::open_at(Hip, 0).unwrap()), "`values` (gfx942 hsaco)");
    });
}

#[test]
fn a_failed_launch_names_its_kernel() {
    on_each_gpu(|driver, device| {
        let values = values::load(device).unwrap();
        let (x, mut y) = (device.zeros(4).unwrap(), device.zeros(4).unwrap());
        let calls = match device.kind() {
            Cuda => ["cuModuleGetFunction", "cuLaunchKernel"],
            _ => ["hipModuleGetFunction", "hipModuleLaunchKernel"],
        };
        // SAFETY: the stand-in runs nothing.
        let mut launch = || unsafe { values.copy_apart(Launch::linear(4, 4), &x, &mut y) };
        for call in calls {
            driver.fail(call, 701);
            refused(launch(), &format!("{call} failed at kernel `copy.apart`"));
        }
        launch().unwrap();
        let symbol = values.image().symbol("copy.apart").unwrap();
        assert_eq!(Some(driver.launch().symbol), symbol);
    });
}
