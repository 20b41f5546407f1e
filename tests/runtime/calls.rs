//! What copies, graphs, variables and cooperative launches ask of the drivers.

use call_tests::kernels::{grid, in_rust, variables};
use gpukernel::{Device, DeviceKind, Launch};
use stand_in::Event::*;

use crate::driver::{on_each_gpu, params, with_driver};
use crate::refused;

#[test]
fn memory_and_events_give_the_right_answers_on_two_gpus_of_each_vendor() {
    with_driver(|driver| {
        driver.machine().nvidia.push(80);
        driver.machine().amd.push("gfx1100");
        for lacks_pools in [false, true] {
            driver.machine().lacks_pools = lacks_pools;
            for kind in [DeviceKind::Cuda, DeviceKind::Hip] {
                for (name, check) in call_tests::memory::CHECKS {
                    println!("{name} on {kind}");
                    check(&Device::open_at(kind, 0).unwrap()).unwrap();
                }
            }
        }
        let [cuda, hip] =
            [DeviceKind::Cuda, DeviceKind::Hip].map(|it| Device::open_at(it, 1).unwrap());
        let (x, mut y) = (cuda.upload(&[1, 2]).unwrap(), hip.zeros(2).unwrap());
        y.copy_from_device(&x).unwrap();
        assert_eq!(y.download().unwrap(), [1, 2]);
        let [start, end] = [&cuda, &hip].map(|it| it.default_stream().record().unwrap());
        refused(end.elapsed_since(&start), "share no clock");
        refused(cuda.default_stream().fill(&mut y, 0), "the stream is not one of hip:1");
        refused(cuda.capture(|| y.fill_zeros()), "work of another device");
    });
}

#[test]
fn neither_a_pinned_copy_nor_a_streams_own_buffer_makes_the_host_wait() {
    on_each_gpu(|driver, device| {
        let (mut pinned, stream) = (device.pinned::<u32>(4).unwrap(), device.default_stream());
        let mut x = device.zeros_on(stream, 4).unwrap();
        stream.copy(&pinned, &mut x).unwrap();
        stream.copy(&x, &mut pinned).unwrap();
        let (event, address) = (stream.record().unwrap(), x.address());
        drop(x);
        assert_eq!(driver.events(), [Copy(0), Copy(0), Copy(0), FreeOn(address, 0)]);
        assert!(!event.is_complete().unwrap());
        pinned.as_slice().unwrap();
        assert_eq!(driver.events(), [Synchronize(0)]);
    });
}

#[test]
fn a_graph_is_one_call_and_keeps_what_it_needs() {
    on_each_gpu(|driver, device| {
        let (kernels, x, mut y) =
            (in_rust::load(device).unwrap(), device.zeros(2).unwrap(), device.zeros(2).unwrap());
        driver.events();
        let work = || y.fill(1).and_then(|()| kernels.add(Launch::linear(2, 2), &x, &mut y));
        let (graph, address) = (device.capture(work).unwrap(), x.address());
        drop((kernels, x));
        assert_eq!(driver.events(), []);
        graph.launch().unwrap();
        assert!(
            matches!(&driver.events()[..], [Graph(2, 0), Copy(0), Launch(it)] if it.symbol == "add")
        );
        drop(graph);
        let events = driver.events();
        assert!(
            events[0] == Synchronize(0)
                && events.contains(&Unload)
                && events.contains(&Free(address))
        );
    });
}

#[test]
fn a_graph_keeps_the_module_whose_variable_it_fills() {
    on_each_gpu(|driver, device| {
        let kernels = variables::load(device).unwrap();
        let graph = device.capture(|| kernels.globals().table().fill(1.0)).unwrap();
        drop(kernels);
        graph.launch().unwrap();
        assert!(!driver.events().contains(&Unload));
        drop(graph);
        assert!(driver.events().contains(&Unload));
    });
}

#[test]
fn a_graph_that_a_driver_cannot_capture_is_launched_step_by_step() {
    with_driver(|driver| {
        let steps = |version, launch: Launch| {
            driver.machine().hip = version;
            let device = Device::open_at(DeviceKind::Hip, 0).unwrap();
            let (kernels, x, mut y) = (
                in_rust::load(&device).unwrap(),
                device.zeros(1).unwrap(),
                device.zeros(1).unwrap(),
            );
            let graph = device.capture(|| kernels.add(launch, &x, &mut y)).unwrap();
            driver.events();
            graph.launch().unwrap();
            driver.events()
        };
        assert!(matches!(steps(50_700_000, Launch::linear(1, 1))[..], [Launch(_)]));
        assert!(matches!(steps(60_400_000, Launch::linear(1, 1).cooperative())[..], [Launch(_)]));
    });
}

#[test]
fn a_failed_capture_leaves_nothing_behind() {
    on_each_gpu(|driver, device| {
        let mut x = device.zeros::<u8>(1).unwrap();
        let is_cuda = device.kind() == DeviceKind::Cuda;
        for calls in [
            ["cuMemsetD8Async", "hipMemsetD8Async"],
            ["cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags"],
        ] {
            driver.fail(calls[usize::from(!is_cuda)], 1);
            refused(device.capture(|| x.fill(1)), calls[usize::from(!is_cuda)]);
        }
        assert_eq!(x.download().unwrap(), [0]);
    });
}

#[test]
fn each_image_has_its_variables_under_their_symbols() {
    on_each_gpu(|driver, device| {
        let (kernels, stream) = (variables::load(device).unwrap(), device.new_stream().unwrap());
        let (globals, mut y) = (kernels.globals(), device.zeros(6).unwrap());
        assert_eq!(
            [globals.table().len(), globals.line().len(), globals.unused().len()],
            [6, 1, 1]
        );
        globals.inner_cells().copy_from(&[1, 2, 3, 4]).unwrap();
        assert_eq!(globals.inner_cells().download().unwrap(), [1, 2, 3, 4]);

        // SAFETY: the stand-in runs nothing.
        unsafe { kernels.look_up(Launch::linear(6, 6).on(&stream), &mut y) }.unwrap();
        let number = driver.launch().stream;
        globals.table().fill(1.0).unwrap();
        assert_eq!(
            driver.events(),
            [Wait(0, number), Copy(0)],
            "the kernel may still read the table"
        );
    });
}

#[test]
fn a_cooperative_launch_has_its_own_call_and_its_limit() {
    on_each_gpu(|driver, device| {
        let (kernels, mut x) = (grid::load(device).unwrap(), device.zeros(1).unwrap());
        assert_eq!(kernels.suggested_block("rotate", 0).unwrap(), 1024);
        assert_eq!(kernels.occupancy("rotate", 256, 50_000).unwrap(), 8);
        let address = x.address();
        // SAFETY: the stand-in runs nothing.
        let mut rotate = |launch| unsafe { kernels.rotate(launch, &mut x, 5) };
        refused(rotate(Launch::linear(256, 256)), "needs `Launch::cooperative`");
        refused(rotate(Launch::linear(33 * 256, 256).cooperative()), "at most 32 blocks of 256");
        rotate(Launch::linear(32 * 256, 256).cooperative()).unwrap();
        let launch = driver.launch();
        assert!(launch.is_cooperative);
        assert_eq!(launch.params, params![address, 5_i32]);
        // SAFETY: as above.
        unsafe { kernels.tiles(Launch::linear(96, 96), &mut x) }.unwrap();
    });
}
