//! What the host code of CUDA and HIP sources asks of the drivers.

use call_tests::host_code::{apis, memory_streams_and_facts};
use cudarc::driver::CudaContext;
use gpukernel::{Device, DeviceKind};
use launchers::ffi;
use stand_in::Event::*;

use crate::driver::{Driver, params, with_lasting_modules};

fn on_each_gpu(test: impl Fn(&Driver, &Device)) {
    with_lasting_modules(|driver| {
        for kind in [DeviceKind::Cuda, DeviceKind::Hip] {
            println!("on {kind}");
            test(driver, &Device::open_at(kind, 0).unwrap());
        }
    });
}

#[test]
fn memory_streams_and_events_are_given_back() {
    on_each_gpu(|driver, device| {
        memory_streams_and_facts(device).unwrap();
        let loaded = driver.machine().leaks();
        memory_streams_and_facts(device).unwrap();
        assert_eq!(driver.machine().leaks(), loaded);
    });
}

#[test]
fn each_form_of_launch_has_its_shape_arguments_and_stream() {
    on_each_gpu(|driver, device| {
        for api in apis(device).unwrap() {
            let stream = device.new_stream().unwrap();
            driver.events();
            // SAFETY: the stand-in runs nothing.
            assert_eq!(unsafe { (api.launches)(0x1000, &mut 0, stream.handle()) }, 0);
            let [plain, by_call, extended, lambda, grid] = driver.launches().try_into().unwrap();
            assert_eq!(plain, by_call);
            let step = [[0xff, 0, 0, 0, 0, 0, 0, 0], 2.5_f64.to_le_bytes()].concat();
            assert_eq!(plain.params, [0x1000_u64.to_le_bytes().into(), step, vec![3, 0]]);
            assert_eq!((extended.shared_bytes, &*extended.params[2]), (16, &[7, 0][..]));
            assert_eq!(lambda.params, params![0x1000_u64, 3_i16]);
            assert!(grid.is_cooperative && grid.grid == [2, 1, 1] && !plain.is_cooperative);
            assert!(
                plain.stream != 0
                    && [extended, lambda, grid].iter().all(|it| it.stream == plain.stream)
            );
        }
    });
}

#[test]
fn the_examples_launchers_make_their_calls_in_order() {
    on_each_gpu(|driver, device| {
        device.make_current().unwrap();
        let on = device.default_stream().handle();
        driver.events();
        // SAFETY: the stand-in runs nothing.
        assert!(unsafe { ffi::count_between(0x1000, 5, 0.0, 1.0, &mut 0, on) }.is_null());
        let events = driver.events();
        let [Load(_), Copy(0), Copy(0), Launch(it), Copy(0), FreeOn(total, 0), Synchronize(0)] =
            &events[..]
        else {
            panic!("{events:?}");
        };
        assert_eq!(it.params, params![0x1000_u64, 5_i32, total]);
    });
}

#[test]
fn a_thread_goes_by_the_context_and_the_stream_of_cudarc() {
    with_lasting_modules(|driver| {
        driver.machine().nvidia = vec![75, 90];
        let launch = |on| {
            // SAFETY: the stand-in runs nothing.
            unsafe { ffi::rms_norm_f16(0x1000, 0x2000, 2, 40, gpukernel::f16::ONE, on) }
        };
        let stream = CudaContext::new(1).unwrap().new_stream().unwrap();
        assert_eq!(launch(stream.cu_stream().cast()), 0);
        let it = driver.launch();
        assert_eq!((it.stream, it.grid, it.block, it.shared_bytes), (1, [2, 1, 1], [64, 1, 1], 8));
        assert_eq!(it.params, params![0x1000_u64, 0x2000_u64, 40_i32, 0x3c00_u16]);

        // No image runs on the other GPU.
        let _older = CudaContext::new(0).unwrap();
        assert_eq!(launch(std::ptr::null_mut()), 209);
    });
}
