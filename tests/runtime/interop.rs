//! A program's own cudarc context, streams and slices.

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaContext, DevicePtr, DriverError};
use gpukernel::{Device, DeviceKind, Launch, Slice, SliceMut, Stream};
use stand_in::Event::{self, Wait};

use crate::driver::{params, with_driver};
use crate::kernels::values;
use crate::{cpu, refused};

/// Whether `wait` comes before the launch, and whether it comes after.
fn around_launch(events: &[Event], wait: Event) -> [bool; 2] {
    let launch = events.iter().position(|event| matches!(event, Event::Launch(_))).unwrap();
    [events[..launch].contains(&wait), events[launch..].contains(&wait)]
}

#[test]
fn slices_and_views_are_launched_on_the_programs_stream() {
    with_driver(|driver| {
        let stream = CudaContext::new(0).unwrap().new_stream().unwrap();
        let (x, mut y) = (stream.clone_htod(&[1; 8]).unwrap(), stream.alloc_zeros(8).unwrap());
        let (from, to) = (x.device_ptr(&stream).0, y.device_ptr(&stream).0);
        let device = Device::from_cudarc(&stream).unwrap();
        assert_eq!(device.default_stream().as_cudarc(), Some(&stream));
        assert_eq!(cpu().default_stream().as_cudarc(), None);

        let (values, launch) = (values::load(&device).unwrap(), Launch::linear(2, 2));
        // SAFETY: the stand-in runs nothing.
        unsafe {
            values.copy(launch, &x, &mut y).unwrap();
            values.copy(launch, &x.slice(2..), &mut y.slice_mut(..3)).unwrap();
            let tail = SliceMut::from_cudarc_mut(&mut y).slice(4..);
            values.copy(launch, Slice::from_cudarc(&x).slice(1..3), tail).unwrap();
        }
        let found = driver.launches().into_iter().map(|launch| (launch.stream, launch.params));
        assert_eq!(
            Vec::from_iter(found),
            [
                (1, params![from, 8_u64, to, 8_u64]),
                (1, params![(from + 8), 6_u64, to, 3_u64]),
                (1, params![(from + 4), 2_u64, (to + 16), 4_u64]),
            ]
        );
    });
}

#[test]
fn a_launch_on_another_stream_keeps_cudarcs_events() {
    with_driver(|driver| {
        let context = CudaContext::new(0).unwrap();
        let [home, other] = [(); 2].map(|()| context.new_stream().unwrap());
        let (x, mut y) = (home.clone_htod(&[1]).unwrap(), home.alloc_zeros(1).unwrap());
        let values = values::load(&Device::from_cudarc(&home).unwrap()).unwrap();
        let other = Stream::from_cudarc(&other).unwrap();
        driver.events();
        // SAFETY: the stand-in runs nothing.
        unsafe { values.copy(Launch::linear(1, 1).on(&other), &x, &mut y) }.unwrap();
        assert!(around_launch(&driver.events(), Wait(2, 1))[0]);
        home.clone_dtoh(&y).unwrap();
        assert_eq!(driver.events()[..2], [Wait(1, 2), Event::Copy(1)]);
    });
}

/// The program's `CudaContext` has one stream, and so keeps no events.
#[test]
fn a_device_that_was_opened_apart_is_ordered_too() {
    with_driver(|driver| {
        let home = CudaContext::new(0).unwrap().default_stream();
        let (x, mut y) = (home.clone_htod(&[1]).unwrap(), home.alloc_zeros(1).unwrap());
        let device = Device::open().unwrap();
        let (values, stream) = (values::load(&device).unwrap(), device.new_stream().unwrap());
        // SAFETY: the stand-in runs nothing.
        unsafe { values.copy(Launch::linear(1, 1).on(&stream), &x, &mut y) }.unwrap();
        let events = driver.events();
        assert!(around_launch(&events, Wait(1, 0))[0] && around_launch(&events, Wait(0, 1))[1]);
    });
}

/// cudarc notes a failure in a drop, and gives it from its next call in place of doing anything.
#[test]
fn a_failure_that_cudarc_has_noted_skips_no_wait() {
    with_driver(|driver| {
        let context = CudaContext::new(0).unwrap();
        let device = Device::from_cudarc(&context.default_stream()).unwrap();
        let (values, x) = (values::load(&device).unwrap(), device.zeros::<i32>(1).unwrap());
        let (address, noted) = (x.address(), Err(DriverError(CUresult::CUDA_ERROR_INVALID_VALUE)));
        driver.events();
        context.record_err(noted);
        drop((x, values));
        assert_eq!(
            driver.events(),
            [Event::Synchronize(0), Event::Free(address), Event::SynchronizeDevice, Event::Unload]
        );
        assert_eq!(context.check_err(), noted);
    });
}

#[test]
fn a_slice_belongs_to_its_context() {
    with_driver(|driver| {
        driver.machine().nvidia = vec![90, 90];
        let x = CudaContext::new(0).unwrap().default_stream().clone_htod(&[1]).unwrap();
        let device = Device::open_at(DeviceKind::Cuda, 1).unwrap();
        let (values, mut y) = (values::load(&device).unwrap(), device.zeros(1).unwrap());
        // SAFETY: it is not launched.
        refused(unsafe { values.copy(Launch::linear(1, 1), &x, &mut y) }, "is on another device");
    });
}

#[test]
fn the_per_thread_stream_is_refused() {
    with_driver(|_| {
        let stream = CudaContext::new(0).unwrap().per_thread_stream();
        refused(Device::from_cudarc(&stream), "use `new_stream`");
        refused(Stream::from_cudarc(&stream), "use `new_stream`");
    });
}
