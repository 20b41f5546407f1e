//! What threads do together.

use gpukernel_device::{DynamicShared, Shared, Split, block, kernel, subgroup};

/// Composes the maps `x -> a * x + b`, which is associative and shows any change of order.
fn then((a, b): (u32, u32), (c, d): (u32, u32)) -> (u32, u32) {
    (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
}

fn map_of(thread: usize) -> (u32, u32) {
    (2 * thread as u32 + 3, thread as u32)
}

#[kernel]
pub(crate) fn combine(out: Split<[u32; 8]>) {
    let own = map_of(block::thread_index());
    let (all, (before, total)) = (block::reduce(own, then), block::scan(own, then));
    let (lanes, earlier) = (subgroup::reduce(own, then), subgroup::scan(own, then));
    let odd = subgroup::ballot(subgroup::lane() % 2 == 1).count_ones();
    let first = subgroup::shuffle(block::thread_index() as u64, 0) as u32;
    if let Some(out) = out.own() {
        *out = [all.1, before.1, total.1, lanes.1, earlier.1, odd, first, subgroup::size()];
    }
}

/// Rotates the block's numbers by each of some distances.
#[kernel]
pub(crate) fn rotate(
    out: Split<usize>,
    mut first: Shared<usize, 50>,
    mut second: DynamicShared<usize>,
) {
    let mut numbers = first.fill(|i| i);
    for distance in [1, 2, 4] {
        let rotated = second.fill(|i| numbers[(i + distance) % 50]);
        numbers = first.fill(|i| rotated[i]);
    }
    out.each().for_each(|(i, out)| *out = numbers[i]);
}

#[cfg(not(target_os = "cuda"))]
pub(crate) mod tests {
    use gpukernel::{Device, Launch};

    use super::{map_of, then};
    use crate::{filled, kernels};

    pub(crate) fn blocks_of_any_shape_combine_in_order() {
        let it = kernels::collective::load(&Device::open().unwrap()).unwrap();
        for block in [[1, 1, 1], [32, 1, 1], [33, 1, 1], [5, 7, 3], [1024, 1, 1]] {
            let threads: usize = block.iter().product();
            let found =
                filled(it.device(), threads, |out| it.combine(Launch::new([1; 3], block), out));
            let of = |threads: core::ops::Range<usize>| threads.map(map_of).reduce(then).unwrap().1;
            for (i, found) in found.into_iter().enumerate() {
                let size = found[7] as usize;
                let (first, all) = (i / size * size, of(0..threads));
                let end = threads.min(first + size);
                let odd = (end - first) as u32 / 2;
                assert_eq!(
                    found[..7],
                    [all, of(0..i + 1), all, of(first..end), of(first..i + 1), odd, first as u32],
                    "{block:?} {i}"
                );
            }
        }
    }

    pub(crate) fn shared_memory_is_filled_and_then_read() {
        let it = kernels::collective::load(&Device::open().unwrap()).unwrap();
        for launch in crate::launches() {
            let found = filled(it.device(), 50, |out| it.rotate(launch.shared_bytes(400), out));
            assert_eq!(found, Vec::from_iter((0..50).map(|i| (i + 7) % 50)));
        }
    }
}
