//! Cooperative launches and occupancy.

use gpukernel::{Device, Launch, Result};

use crate::kernels::{grid, in_mlir, in_rust};
use crate::refused;

checks! {
    the_largest_grid_that_fits_waits_for_itself,
    mlir_and_rust_wait_for_the_grid_too,
    a_kernel_that_only_names_the_grid_takes_any_launch,
    a_kernel_writes_pinned_memory,
}

fn the_largest_grid_that_fits_waits_for_itself(device: &Device) -> Result<()> {
    let kernels = grid::load(device)?;
    let block = kernels.suggested_block("rotate", 0)?;
    let threads = device.multiprocessors() * kernels.occupancy("rotate", block, 0)? * block;
    let mut x = device.upload(&Vec::from_iter(0..threads))?;
    // SAFETY: `x` has a number for each thread of the one launch that is not refused.
    unsafe {
        refused(
            kernels.rotate(Launch::linear(threads, block), &mut x, 3),
            "needs `Launch::cooperative`",
        );
        let too_many = Launch::linear(threads + 1, block).cooperative();
        refused(kernels.rotate(too_many, &mut x, 3), "the device holds at most");
        kernels.rotate(Launch::linear(threads, block).cooperative(), &mut x, 3)?;
    }
    assert!(x.download()?.into_iter().eq((0..threads).map(|it| (it + 3 * block) % threads)));
    Ok(())
}

fn mlir_and_rust_wait_for_the_grid_too(device: &Device) -> Result<()> {
    let (in_mlir, mut sums) = (in_mlir::load(device)?, device.zeros(2)?);
    // SAFETY: there is a row and a sum for each block.
    unsafe { in_mlir.add_rows(Launch::linear(2, 1).cooperative(), &mut sums) }?;
    assert_eq!(sums.download()?, [10, 10]);

    let (launch, mut counts) = (Launch::new([2, 2, 2], [3, 2, 2]), device.zeros(96)?);
    for kernels in [in_rust::load(device)?, in_rust::load(device)?] {
        refused(kernels.count(launch, &mut counts), "needs `Launch::cooperative`");
        for total in [96, 192] {
            kernels.count(launch.cooperative(), &mut counts)?;
            assert_eq!(counts.download()?, [total; 96]);
        }
    }
    Ok(())
}

fn a_kernel_that_only_names_the_grid_takes_any_launch(device: &Device) -> Result<()> {
    let (kernels, mut x) = (grid::load(device)?, device.zeros(192)?);
    // SAFETY: `x` has a number for each thread.
    unsafe { kernels.tiles(Launch::linear(192, 96), &mut x) }?;
    let expected = (0..192_u32).map(|it| (it % 96 / 8, it % 8));
    let expected = expected.map(|(tile, lane)| (tile + 7) * 10000 + lane * 200 + (3 >> tile));
    assert_eq!(x.download()?, Vec::from_iter(expected));

    assert!(kernels.suggested_block("tiles", 0)? <= 96);
    assert_eq!(kernels.occupancy("tiles", 97, 0)?, 0);
    refused(kernels.suggested_block("tiles", 1 << 30), "no block fits");
    refused(kernels.occupancy("missing", 1, 0), "has a kernel `missing`");
    Ok(())
}

fn a_kernel_writes_pinned_memory(device: &Device) -> Result<()> {
    let (x, mut y) = (device.upload(&[4, 5])?, device.pinned(2)?);
    in_rust::load(device)?.add(Launch::linear(2, 2), &x, &mut y)?;
    assert_eq!(*y.as_slice()?, [4, 5]);
    Ok(())
}
