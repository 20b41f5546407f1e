//! Grids, blocks, clusters and shared memory, against the kernel's bounds and the device's limits.

use gpukernel::{Device, DeviceKind, Launch, Result};

use crate::driver::{on_each_gpu, with_driver};
use crate::kernels::{choice, compact_index32, hopper, outlined, values};
use crate::{cpu, refused};

/// Launches a kernel that does nothing and states no bounds.
fn free(hopper: &hopper::Kernels, launch: Launch) -> Result<()> {
    // SAFETY: the stand-in runs nothing.
    unsafe { hopper.prefetch(launch, 0, [0; 16]) }
}

fn copy(device: &Device, launch: Launch) -> Result<()> {
    let (from, mut to) = (device.zeros(4)?, device.zeros(4)?);
    // SAFETY: the CPU checks each access, and the stand-in runs nothing.
    unsafe { values::load(device)?.copy(launch, &from, &mut to) }
}

#[test]
fn the_driver_gets_the_launch_as_written() {
    on_each_gpu(|driver, device| {
        copy(device, Launch::new([7, 6, 5], [4, 3, 2]).shared_bytes(1000)).unwrap();
        let launch = driver.launch();
        assert_eq!((&*launch.symbol, launch.grid, launch.block), ("copy", [7, 6, 5], [4, 3, 2]));
        assert_eq!((launch.cluster, launch.shared_bytes, launch.stream), (None, 1000, 0));
    });
}

#[test]
fn an_empty_launch_does_nothing() {
    on_each_gpu(|driver, device| {
        copy(device, Launch::linear(0, 256)).unwrap();
        copy(device, Launch::new([4, 0, 4], [1; 3])).unwrap();
        assert_eq!(driver.launches(), []);
    });
}

#[test]
fn the_device_has_limits() {
    let check = |device: &Device| {
        refused(
            copy(device, Launch::linear(1, 1025)),
            "exceeds the device's limit of [1024, 1024,",
        );
        refused(copy(device, Launch::new([1; 3], [64, 32, 1])), "at most 1024 threads in a block");
        refused(copy(device, Launch::new([1, 70_000, 1], [1; 3])), "exceeds the device's limit");
        refused(copy(device, Launch::linear(1, 0)), "has a size below 1");
        let too_much = Launch::linear(1, 1).shared_bytes(device.max_shared_bytes() + 1);
        refused(copy(device, too_much), "bytes of shared memory exceed the device's");
    };
    check(&cpu());
    on_each_gpu(|driver, device| {
        check(device);
        let long = copy(device, Launch::linear(1_u64 << 32, 256));
        if device.kind() == DeviceKind::Hip {
            refused(long, "at most 4294967295 threads along x");
            refused(copy(device, Launch::linear(2, 1).cluster([2, 1, 1])), "has no clusters");
            assert_eq!(driver.launches(), []);
        } else {
            assert_eq!(driver.launch().grid, [1 << 24, 1, 1]);
        }
    });
}

#[test]
fn shared_memory_above_48_kb_is_asked_for() {
    on_each_gpu(|driver, device| {
        let values = values::load(device).unwrap();
        let (from, mut to) = (device.zeros(1).unwrap(), device.zeros(1).unwrap());
        for bytes in [48 * 1024, 60 * 1024, 50 * 1024, device.max_shared_bytes()] {
            // SAFETY: the stand-in runs nothing.
            unsafe { values.copy(Launch::linear(1, 1).shared_bytes(bytes), &from, &mut to) }
                .unwrap();
            assert_eq!(driver.launch().shared_bytes, bytes);
        }
    });
}

#[test]
fn an_outlined_kernel_keeps_its_grid_and_block() {
    let fill = |device: &Device, launch| {
        let mut out = device.zeros(6)?;
        // SAFETY: only the launch that the source has gets through.
        unsafe { outlined::load(device)?.fill_kernel(launch, &mut out)? };
        out.download()
    };
    let check = |device: &Device| {
        refused(fill(device, Launch::linear(4, 2)), "a grid of [3, 1, 1], not [2, 1, 1]");
        refused(fill(device, Launch::linear(9, 3)), "blocks of [2, 1, 1], not [3, 1, 1]");
        refused(fill(device, Launch::linear(6, 2).shared_bytes(64)), "needs 128 bytes");
        fill(device, Launch::linear(6, 2)).unwrap()
    };
    assert_eq!(check(&cpu()), [3; 6]);
    on_each_gpu(|driver, device| {
        check(device);
        assert_eq!(driver.launch().shared_bytes, 128);
    });
}

#[test]
fn narrow_indices_bound_the_grid() -> Result<()> {
    let (x, mut out) = (cpu().zeros(12)?, cpu().zeros(4)?);
    let (rows, window) = (x.shaped([2, 3]), x.strided(0, [2, 2], [5, 3]));
    let (narrow, launch) = (compact_index32::load(&cpu())?, Launch::linear(1_u64 << 31, 256));
    // SAFETY: it is not launched.
    refused(unsafe { narrow.gather(launch, 0, rows, 0, window, &mut out) }, "its 32-bit indices");
    Ok(())
}

#[test]
fn nvvm_attributes_bound_the_launch() {
    with_driver(|driver| {
        let hopper = hopper::load(&Device::open().unwrap()).unwrap();
        // SAFETY: the stand-in runs nothing.
        let (bounded, paired) = unsafe { (|it| hopper.bounded(it), |it| hopper.paired(it)) };
        let pairs = |blocks| Launch::new([blocks, 1, 1], [32, 2, 1]);
        refused(bounded(Launch::linear(1, 129)), "at most 128 threads in a block, not 129");
        refused(paired(Launch::linear(128, 64)), "blocks of [32, 2, 1], not [64, 1, 1]");
        refused(paired(pairs(3)), "does not divide into clusters of [2, 1, 1]");
        refused(paired(pairs(4).cluster([4, 1, 1])), "clusters of [2, 1, 1], not [4, 1, 1]");
        assert_eq!(driver.launches(), []);

        bounded(Launch::linear(1, 128)).unwrap();
        assert_eq!(driver.launch().block, [128, 1, 1]);
        paired(pairs(4)).unwrap();
        assert_eq!(driver.launch().cluster, Some([2, 1, 1]));
    });
}

#[test]
fn a_launch_may_choose_its_clusters() {
    with_driver(|driver| {
        driver.machine().nvidia = vec![90, 86];
        let device = Device::open().unwrap();
        let (hopper, stream) = (hopper::load(&device).unwrap(), device.new_stream().unwrap());
        let launch = Launch::new([8, 4, 2], [3, 5, 7]).shared_bytes(100_000).on(&stream);
        for cluster in [[2, 1, 2], [4, 2, 2]] {
            free(&hopper, launch.cluster(cluster)).unwrap();
            let found = driver.launch();
            assert_eq!(
                (found.grid, found.block, found.cluster),
                ([8, 4, 2], [3, 5, 7], Some(cluster))
            );
            assert_eq!((found.shared_bytes, found.stream, found.params.len()), (100_000, 1, 2));
        }
        refused(free(&hopper, launch.cluster([8, 4, 1])), "at most 16 blocks in a cluster");

        let older = choice::load(&Device::open_at(DeviceKind::Cuda, 1).unwrap()).unwrap();
        // SAFETY: the kernel is empty.
        refused(unsafe { older.nothing(Launch::linear(2, 1).cluster([2, 1, 1])) }, "no clusters");
    });
}
