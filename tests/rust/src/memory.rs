//! The ways in which a launch divides memory.

use core::sync::atomic::{AtomicU64, Ordering};

use gpukernel_device::{Atomic, BlockRows, Chunks, Rows, Split, Tiles, global_id, kernel};

#[kernel]
pub(crate) fn by_element(out: Split<usize>) {
    out.each().for_each(|(i, out)| *out += i + 1);
}

#[kernel]
pub(crate) fn by_chunk(out: Chunks<usize, 4>) {
    out.each().flat_map(|(first, chunk)| (first..).zip(chunk)).for_each(|(i, out)| *out += i + 1);
}

#[kernel]
pub(crate) fn by_row(out: Rows<usize>) {
    out.each().flat_map(|(y, row)| (y * row.len()..).zip(row)).for_each(|(i, out)| *out += i + 1);
}

#[kernel]
pub(crate) fn by_block(out: BlockRows<usize>) {
    let columns = out.shape()[1];
    for (y, mut row) in out.each() {
        row.each().for_each(|(x, out)| *out += y * columns + x + 1);
    }
}

#[kernel]
pub(crate) fn by_tile(out: Tiles<usize, 2, 3>) {
    let columns = out.shape()[1];
    out.each().for_each(|([y, x], out)| *out += y * columns + x + 1);
}

#[kernel]
pub(crate) fn tally(floats: &[Atomic<f32>], signed: &[Atomic<i32>], bits: &[AtomicU64]) {
    let i = global_id().x;
    floats[0].fetch_add(0.5);
    floats[1].fetch_max(i as f32);
    signed[0].fetch_min(-(i as i32));
    bits[0].fetch_xor(1 << (i % 64), Ordering::AcqRel);
}

/// # Safety
///
/// Both have an element for each thread.
#[kernel]
pub(crate) unsafe fn mirror(from: *const u16, to: *mut u16, len: usize) {
    let i = global_id().x;
    // SAFETY: the caller's promise.
    unsafe { *to.add(len - 1 - i) = *from.add(i) };
}

#[cfg(not(target_os = "cuda"))]
pub(crate) mod tests {
    use gpukernel::{Device, Launch};

    use crate::{filled, kernels, launches};

    pub(crate) fn every_element_is_given_once_under_any_launch() {
        let it = kernels::memory::load(&Device::open().unwrap()).unwrap();
        for (launch, shape) in launches()
            .into_iter()
            .flat_map(|it| [[0, 4], [4, 0], [1, 1], [13, 31]].map(|shape| (it, shape)))
        {
            let (device, len) = (it.device(), shape[0] * shape[1]);
            let results = [
                filled(device, len, |out| it.by_element(launch, out)),
                filled(device, len, |out| it.by_chunk(launch, out)),
                filled(device, len, |out| it.by_row(launch, out.shaped_mut(shape))),
                filled(device, len, |out| it.by_block(launch, out.shaped_mut(shape))),
                filled(device, len, |out| it.by_tile(launch, out.shaped_mut(shape))),
            ];
            assert_eq!(results, [(); 5].map(|()| Vec::from_iter(1..=len)), "{launch:?} {shape:?}");
        }
    }

    pub(crate) fn atomics_lose_no_update() -> gpukernel::Result<()> {
        let device = Device::open()?;
        let (mut floats, mut signed, mut bits) =
            (device.zeros(2)?, device.zeros(1)?, device.zeros(1)?);
        kernels::memory::load(&device)?.tally(
            Launch::linear(1000, 100),
            &mut floats,
            &mut signed,
            &mut bits,
        )?;
        assert_eq!((floats.download()?, signed.download()?), (vec![500.0, 999.0], vec![-999]));
        assert_eq!(bits.download()?, [u64::MAX << 40]);
        Ok(())
    }

    pub(crate) fn an_unsafe_kernel_takes_pointers() {
        let it = kernels::memory::load(&Device::open().unwrap()).unwrap();
        let from = it.device().upload(&[1, 2, 3]).unwrap();
        // SAFETY: both have three elements.
        let mirrored =
            filled(it.device(), 3, |to| unsafe { it.mirror(Launch::linear(3, 3), &from, to, 3) });
        assert_eq!(mirrored, [3, 2, 1]);
    }
}
