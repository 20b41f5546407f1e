//! How many of a kernel's blocks a device holds at a time.

use super::{LoadedModule, blame};
use crate::launch::geometry::{Geometry, volume};
use crate::{Error, Result};

impl LoadedModule {
    /// How many blocks of the kernel `name` one multiprocessor holds at a time, if each has
    /// `threads` threads and `shared_bytes` of dynamic shared memory. It is 0 for a block that the
    /// kernel cannot be launched with.
    pub fn occupancy(&self, name: &str, threads: u32, shared_bytes: u32) -> Result<u32> {
        let &(index, _) = self.0.entries.get(name).ok_or_else(|| self.no_kernel(name))?;
        let (kernel, limits) = (&self.0.kernels[index], self.limits(index)?);
        let bounds = &kernel.bounds;
        let least = bounds.block.map(|it| volume(it) as u32).or(bounds.min_threads).unwrap_or(1);
        if !(least..=self.most_threads(index)?).contains(&threads)
            || kernel.shared_bytes.saturating_add(shared_bytes) > limits.shared_bytes
        {
            return Ok(0);
        }
        self.0.code.occupancy(index, kernel, threads, shared_bytes).map_err(blame(kernel))
    }

    /// The largest block that a kernel can be launched with.
    pub(crate) fn most_threads(&self, index: usize) -> Result<u32> {
        let (bounds, limits) = (&self.0.kernels[index].bounds, self.limits(index)?);
        let sizes = [bounds.block, bounds.max_block].map(|it| it.map(|it| volume(it) as u32));
        let most = [bounds.max_threads, limits.kernel_threads].into_iter().chain(sizes).flatten();
        Ok(most.fold(limits.block_threads, u32::min))
    }

    /// The number of threads in a block with which the kernel `name` keeps the most on a
    /// multiprocessor. Of several such, it is the largest.
    pub fn suggested_block(&self, name: &str, shared_bytes: u32) -> Result<u32> {
        let &(index, _) = self.0.entries.get(name).ok_or_else(|| self.no_kernel(name))?;
        let (bounds, device) = (&self.0.kernels[index].bounds, self.device().properties());
        let lanes = device.subgroup_size.max(1);
        let whole = (lanes..=device.max_block_threads).step_by(lanes as usize);
        let stated = [bounds.block, bounds.max_block].map(|it| it.map(|it| volume(it) as u32));
        let mut best = (0, 0);
        for threads in whole.chain(stated.into_iter().flatten()).chain(bounds.max_threads) {
            best = best.max((self.occupancy(name, threads, shared_bytes)? * threads, threads));
        }
        match best {
            (0, _) => Err(Error::Launch {
                kernel: name.to_owned(),
                reason: format!("no block fits with {shared_bytes} bytes of dynamic shared memory"),
            }),
            (_, threads) => Ok(threads),
        }
    }

    /// Checks that the device holds all blocks of a cooperative launch.
    pub(super) fn check_residence(&self, index: usize, geometry: &Geometry) -> Result<()> {
        let (name, device) = (&self.0.kernels[index].name, self.device());
        let refuse = |reason| Err(Error::Launch { kernel: name.clone(), reason });
        if !device.properties().has_cooperative_launch {
            return refuse(format!("{device} has no cooperative launches"));
        }
        let (blocks, threads) = (volume(geometry.grid), volume(geometry.block) as u32);
        let each = self.occupancy(name, threads, geometry.dynamic_shared_bytes)?;
        let most = u128::from(each) * u128::from(device.multiprocessors());
        match blocks <= most {
            true => Ok(()),
            false => refuse(format!(
                "the device holds at most {most} blocks of {threads} threads at a time, not {blocks}"
            )),
        }
    }
}
