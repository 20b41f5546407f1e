//! The host's processor as a device: blocks run on a pool of threads, and a block's threads as
//! fibers.

mod abi;
mod block;
mod fault;
mod grid;
mod printf;
mod stacks;
mod subgroup;
mod threads;

use std::alloc::{self, Layout};
use std::ptr;

use gpukernel_model::{CpuEntry, Kernel, selection};
pub use printf::capture_printf;

use super::{Description, Dispatch, Driver, Opened, Presence, Program, Queue, Space};
use crate::launch::geometry::Limits;
use crate::{DeviceKind, Error, Image, Result};

/// Those of NVIDIA's chips, so that a launch that no GPU takes fails here too.
const LIMITS: Limits = Limits {
    grid: [i32::MAX as u32, 65535, 65535],
    block: [1024, 1024, 64],
    block_threads: 1024,
    kernel_threads: None,
    axis_threads: u64::MAX,
    shared_bytes: 227 * 1024,
    // No kernel that builds for the CPU can tell whether it is in a cluster.
    cluster_blocks: 16,
};

pub(super) fn probe() -> Presence {
    let open = |index| {
        let description = Description {
            space: Space { kind: DeviceKind::Cpu, id: 0 },
            index,
            name: format!("{}, {} threads", std::env::consts::ARCH, threads::count()),
            driver_version: None,
            chip: selection::Device::Cpu,
            limits: LIMITS,
        };
        Ok(Opened { driver: Box::new(Cpu), queue: Box::new(Cpu), description })
    };
    Presence::Present { count: 1, open }
}

fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// The device, and each of its queues: all work is done at once.
struct Cpu;

impl Driver for Cpu {
    fn allocate(&self, layout: Layout) -> Result<u64> {
        // SAFETY: the size is not 0.
        match unsafe { alloc::alloc(layout) }.expose_provenance() {
            0 => Err(Error::Memory { reason: format!("cannot allocate {} bytes", layout.size()) }),
            address => Ok(address as u64),
        }
    }

    unsafe fn free(&self, address: u64, layout: Layout) {
        // SAFETY: the caller gives up what `allocate` gave for this layout.
        unsafe { alloc::dealloc(pointer(address), layout) };
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self))
    }

    fn load(&self, image: &'static Image, kernels: &[Kernel]) -> Result<Box<dyn Program>> {
        let (entry, table) = image.cpu()?;
        let kernels = abi::kernels(table, kernels.len()).map_err(|why| image.incompatible(why))?;
        if !matches!(entry.subgroup_size, 1..=64) {
            return Err(image.incompatible(format!("it has subgroups of {}", entry.subgroup_size)));
        }
        Ok(Box::new(CpuProgram { source: image.source(), entry, kernels }))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

impl Queue for Cpu {
    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both sides, of which only one is a buffer.
        unsafe { from.copy_to_nonoverlapping(pointer(to), bytes) };
        Ok(())
    }

    unsafe fn read(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both sides, of which only one is a buffer.
        unsafe { to.copy_from_nonoverlapping(pointer(from), bytes) };
        Ok(())
    }

    unsafe fn zero(&self, at: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe { pointer(at).write_bytes(0, bytes) };
        Ok(())
    }

    fn wait_for(&self, _: &dyn Queue) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

struct CpuProgram {
    source: &'static str,
    entry: CpuEntry,
    kernels: &'static [abi::KernelEntry],
}

impl Program for CpuProgram {
    fn max_threads(&self, _: usize, _: &Kernel) -> Result<Option<u32>> {
        Ok(None)
    }

    unsafe fn launch(&self, dispatch: &Dispatch, _: &dyn Queue) -> Result<()> {
        let job = block::Job {
            kernel: &self.kernels[dispatch.index],
            geometry: dispatch.geometry,
            arguments: dispatch.arguments,
            subgroup_size: self.entry.subgroup_size as usize,
        };
        // SAFETY: the caller vouches for the kernel.
        match unsafe { grid::run(&job) }? {
            Some(failure) => Err(fault::explain(&failure, self, dispatch)),
            None => Ok(()),
        }
    }
}
