//! The host's processor as a device: blocks run on a pool of threads, and a block's threads in the
//! object's own loops or as fibers.

mod abi;
mod block;
mod fault;
mod fibers;
mod grid;
mod loose;
mod memory;
mod printf;
mod races;
mod resident;
mod stacks;
mod subgroup;
mod threads;

use std::alloc::Layout;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};
use std::{ptr, slice};

use gpukernel_model::{ARRIVALS, CpuEntry, Global, Kernel, selection};
pub use printf::capture_printf;

use super::{
    Code, Description, Dispatch, Driver, Heap, Mark, Opened, Pattern, Presence, Queue, Space,
    Transfer, downcast,
};
use crate::launch::geometry::Limits;
use crate::{DeviceKind, Error, Image, MemoryInfo, Properties, Result};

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
            properties: properties(),
        };
        Ok(Opened { driver: Box::new(Cpu), queue: Box::new(Cpu), description })
    };
    Presence::Present { count: 1, open }
}

/// Each thread of a cooperative launch has a stack, so those are what the multiprocessors share.
fn properties() -> Properties {
    let stacks = stacks::PLENTY as u32;
    let multiprocessors = (threads::count() as u32).min(stacks / LIMITS.block_threads);
    let multiprocessor_threads = stacks / multiprocessors;
    Properties { multiprocessors, multiprocessor_threads, ..Properties::of(&LIMITS) }
}

fn pointer(address: u64) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address as usize)
}

/// The device, and each of its queues: all work is done at once.
struct Cpu;

impl Driver for Cpu {
    fn allocate(&self, layout: Layout, _: Heap) -> Result<u64> {
        memory::allocate(layout).ok_or_else(|| Error::Memory {
            reason: format!("cannot allocate {} bytes", layout.size()),
        })
    }

    unsafe fn free(&self, address: u64, _: Heap) {
        // SAFETY: the caller gives up what `allocate` gave.
        unsafe { memory::free(address) };
    }

    fn memory(&self) -> Result<MemoryInfo> {
        let mut system = sysinfo::System::new();
        system.refresh_memory();
        Ok(MemoryInfo { free: system.available_memory(), total: system.total_memory() })
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(Self))
    }

    fn may_hold(&self, address: u64, bytes: usize) -> bool {
        match memory::area(address) {
            memory::Area::Null | memory::Area::Freed => false,
            memory::Area::Foreign(_) => true,
            memory::Area::Buffer(all) => {
                all.start <= address && address.saturating_add(bytes as u64) <= all.end
            }
        }
    }

    fn create_stream(&self, _: bool) -> Result<usize> {
        // Host code may tell its streams apart by their handles. The lowest stand for default ones.
        static NEXT: AtomicUsize = AtomicUsize::new(16);
        Ok(NEXT.fetch_add(1, Ordering::Relaxed))
    }

    unsafe fn destroy_stream(&self, _: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn queue_at(&self, _: usize) -> Box<dyn Queue> {
        Box::new(Self)
    }

    fn load(&self, image: &'static Image, kernels: &[Kernel]) -> Result<Box<dyn Code>> {
        let (entry, table) = image.cpu()?;
        let count = kernels.len();
        let all = abi::entries(table, count, entry.storage.is_some());
        let (kernels, initializer) = all.map_err(|why| image.incompatible(why))?.split_at(count);
        if !matches!(entry.subgroup_size, 1..=64) {
            return Err(image.incompatible(format!("it has subgroups of {}", entry.subgroup_size)));
        }
        let mut code = CpuCode { source: image.source(), entry, kernels, storage: 0 };
        if let Some((storage, initializer)) = code.entry.storage.as_ref().zip(initializer.first()) {
            let layout = Layout::from_size_align(storage.bytes as usize, storage.align as usize);
            code.storage =
                self.allocate(layout.map_err(|it| image.incompatible(it))?, Heap::Device)?;
            let mut block = abi::Block::for_storage(pointer(code.storage));
            // SAFETY: this entry only writes the variables, for which there is room.
            unsafe { (initializer.run)(ptr::null(), &mut block, 0, 0, 0) };
        }
        Ok(Box::new(code))
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

impl Queue for Cpu {
    unsafe fn transfer(&self, transfer: Transfer) -> Result<()> {
        /// # Safety
        ///
        /// There is room for `count` values at `start`, and nothing else reaches it.
        unsafe fn fill<T: Copy>(start: u64, count: usize, value: T) {
            // SAFETY: the caller says so.
            unsafe { slice::from_raw_parts_mut(pointer(start).cast(), count) }
                .fill(MaybeUninit::new(value));
        }
        // SAFETY: the caller vouches for the memory.
        unsafe {
            match transfer {
                Transfer::Copy { to, from, bytes, .. } => {
                    pointer(to).copy_from(pointer(from), bytes)
                }
                Transfer::Fill { at, pattern, count } => match pattern {
                    Pattern::U8(value) => pointer(at).write_bytes(value, count),
                    Pattern::U16(value) => fill(at, count, value),
                    Pattern::U32(value) => fill(at, count, value),
                },
            }
        }
        Ok(())
    }

    fn mark(&self, _: bool) -> Result<Box<dyn Mark>> {
        Ok(Box::new(Instant::now()))
    }

    fn is_idle(&self) -> Result<bool> {
        Ok(true)
    }

    fn handle(&self) -> usize {
        0
    }

    fn wait_for(&self, _: &dyn Mark) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

impl Mark for Instant {
    fn is_reached(&self) -> Result<bool> {
        Ok(true)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn since(&self, start: &dyn Mark) -> Result<Option<Duration>> {
        Ok(self.checked_duration_since(*downcast(start)))
    }
}

struct CpuCode {
    source: &'static str,
    entry: CpuEntry,
    kernels: &'static [abi::KernelEntry],
    /// The address of this load's variables, or 0.
    storage: u64,
}

impl CpuCode {
    fn variable(&self, symbol: &str) -> Option<Range<u64>> {
        let [offset, bytes] = *self.entry.storage.as_ref()?.places.get(symbol)?;
        Some(self.storage + offset..self.storage + offset + bytes)
    }
}

impl Drop for CpuCode {
    fn drop(&mut self) {
        if self.storage != 0 {
            // SAFETY: `load` allocated it, and no launch outlasts its module.
            unsafe { memory::free(self.storage) };
        }
    }
}

impl Code for CpuCode {
    fn max_threads(&self, _: usize, _: &Kernel) -> Result<Option<u32>> {
        Ok(None)
    }

    fn occupancy(&self, _: usize, _: &Kernel, threads: u32, _: u32) -> Result<u32> {
        Ok(properties().multiprocessor_threads / threads)
    }

    fn global(&self, global: &Global) -> Result<Range<u64>> {
        self.variable(&global.symbol).ok_or_else(|| Error::Incompatible {
            source: self.source,
            reason: format!("its object has no `{}`", global.name),
        })
    }

    unsafe fn launch(&self, dispatch: &Dispatch, _: &dyn Queue) -> Result<()> {
        // A fault may have ended the last grid in the middle of its barrier.
        if dispatch.kernel.bounds.is_cooperative
            && let Some(Range { start, end }) = self.variable(ARRIVALS)
        {
            // SAFETY: it is a number, and no other launch of this module is under way.
            unsafe { pointer(start).write_bytes(0, (end - start) as usize) };
        }
        let grid = block::Grid {
            kernel: &self.kernels[dispatch.index],
            geometry: dispatch.geometry,
            arguments: dispatch.arguments,
            entry: &self.entry,
            storage: self.storage,
            shared_places: self.entry.shared_places.get(dispatch.index).map_or(&[], Vec::as_slice),
            extents: &memory::Extents::of(dispatch),
        };
        // SAFETY: the caller vouches for the kernel.
        match unsafe { grid::run(&grid) }? {
            Some(failure) => Err(fault::explain(&failure, self.source, &grid, dispatch.kernel)),
            None => Ok(()),
        }
    }
}
