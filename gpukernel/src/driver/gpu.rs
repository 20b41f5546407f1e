//! NVIDIA's and AMD's GPUs. `cuda` and `hip` open one, and all that follows is the same for both.

mod api;
mod code;
#[cfg(feature = "cuda")]
pub(crate) mod cuda;
#[cfg(feature = "hip")]
pub(super) mod hip;
mod library;
mod queue;

use std::alloc::Layout;
use std::any::Any;
use std::ffi::c_int;
use std::sync::{Arc, RwLock};

use gpukernel_model::Kernel;

use self::api::header::*;
use self::api::{Api, Constant, Vendor};
use self::queue::GpuQueue;
use super::{Code, Combined, Driver, Heap, Queue, downcast};
use crate::launch::geometry::Limits;
use crate::{Error, Image, MemoryInfo, Properties, Result};

/// The statuses with which CUDA refuses an image that is too new for it. A cubin does not say which
/// driver it needs, so only the attempt shows it. The same goes for PTX where the driver's compiler
/// is older than the driver says.
const TOO_NEW: [u32; 4] = [
    200, // CUDA_ERROR_INVALID_IMAGE
    209, // CUDA_ERROR_NO_BINARY_FOR_GPU
    222, // CUDA_ERROR_UNSUPPORTED_PTX_VERSION
    300, // CUDA_ERROR_INVALID_SOURCE, which drivers describe as an invalid image too
];

/// CUDA refuses a wait for a whole device while one of its streams is captured, in any mode.
static CAPTURING: RwLock<()> = RwLock::new(());

#[derive(Clone)]
struct Gpu {
    api: &'static Api,
    device: c_int,
    /// CUDA's context, and what keeps that alive.
    context: Handle,
    keeper: Option<Arc<dyn Any + Send + Sync>>,
}

impl Gpu {
    /// The functions, with this device as the thread's current one.
    ///
    /// cudarc's own way gives up if the context has noted the failure of some earlier drop. A wait
    /// that memory's safety rests on must not.
    #[inline]
    fn bound(&self) -> Result<&'static Api> {
        // SAFETY: the context is alive.
        unsafe {
            match self.api.vendor {
                Vendor::Cuda => self.api.set_context(self.context)?,
                Vendor::Hip => self.api.set_device(self.device)?,
            }
        }
        Ok(self.api)
    }

    /// Gives something back to the driver. One that fails has lost its context, and all in it.
    fn release(&self, call: impl FnOnce(&Api) -> Result<()>) {
        _ = self.bound().and_then(call);
    }

    fn attribute(&self, which: Constant) -> Result<u32> {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe { self.api.attribute(&mut value, self.api.value(which), self.device) }?;
        Ok(value)
    }

    fn version(&self) -> Result<u32> {
        let mut version = 0;
        // SAFETY: it writes one integer.
        unsafe { self.api.version(&mut version) }.map(|()| version.cast_unsigned())
    }

    /// The limits that both vendors state alike.
    fn limits(&self) -> Result<Limits> {
        let get = |which| self.attribute(which);
        Ok(Limits {
            grid: [get(GRID_X)?, get(GRID_Y)?, get(GRID_Z)?],
            block: [get(BLOCK_X)?, get(BLOCK_Y)?, get(BLOCK_Z)?],
            block_threads: get(BLOCK_THREADS)?,
            kernel_threads: None,
            axis_threads: u64::MAX,
            shared_bytes: get(BLOCK_SHARED)?,
            cluster_blocks: 1,
        })
    }

    fn properties(&self, limits: &Limits) -> Result<Properties> {
        Ok(Properties {
            multiprocessors: self.attribute(MULTIPROCESSORS)?,
            multiprocessor_threads: self.attribute(MULTIPROCESSOR_THREADS)?,
            subgroup_size: self.attribute(SUBGROUP_SIZE)?,
            l2_bytes: Some(self.attribute(L2_BYTES)?),
            has_cooperative_launch: self.attribute(COOPERATES)? != 0,
            ..Properties::of(limits)
        })
    }

    fn synchronize(&self) -> Result<()> {
        let _no_capture = CAPTURING.read();
        // SAFETY: it takes nothing.
        unsafe { self.bound()?.synchronize() }
    }
}

struct GpuDriver {
    gpu: Gpu,
    /// Whether memory can be allocated in the order of a stream.
    has_pools: bool,
    /// Whether work that is put on a capturing stream is sure to be captured: without a
    /// cooperative launch, and with one.
    captures: [bool; 2],
    new_queue: fn(&Gpu) -> Result<GpuQueue>,
}

impl GpuDriver {
    fn pool(&self, heap: Heap) -> Option<Handle> {
        match heap {
            Heap::Ordered(queue) if self.has_pools => Some(downcast::<GpuQueue>(queue).stream),
            _ => None,
        }
    }
}

impl Driver for GpuDriver {
    fn allocate(&self, layout: Layout, heap: Heap) -> Result<u64> {
        let (api, bytes, mut address) = (self.gpu.bound()?, layout.size(), 0);
        let anywhere = api.value(PORTABLE) | api.value(MAPPED);
        // SAFETY: each writes one address.
        unsafe {
            match (heap, self.pool(heap)) {
                (Heap::Pinned, _) => api.allocate_pinned(&mut address, bytes, anywhere),
                (Heap::Managed, _) => {
                    api.allocate_managed(&mut address, bytes, api.value(ATTACHED))
                }
                (_, Some(stream)) => api.allocate_on(&mut address, bytes, stream),
                (_, None) => api.allocate(&mut address, bytes),
            }
        }?;
        Ok(address)
    }

    unsafe fn free(&self, address: u64, heap: Heap) {
        // SAFETY: the caller gives up an allocation of this heap.
        self.gpu.release(|api| unsafe {
            match (heap, self.pool(heap)) {
                (Heap::Pinned, _) => api.free_pinned(address),
                (_, Some(stream)) => api.free_on(address, stream),
                (Heap::Ordered(queue), None) => queue.synchronize().and(api.free(address)),
                (Heap::Device | Heap::Managed, None) => api.free(address),
            }
        });
    }

    fn memory(&self) -> Result<MemoryInfo> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two numbers.
        unsafe { self.gpu.bound()?.memory_info(&mut free, &mut total) }?;
        Ok(MemoryInfo { free: free as u64, total: total as u64 })
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new((self.new_queue)(&self.gpu)?))
    }

    unsafe fn pin(&self, address: u64, bytes: usize, flags: u32) -> Result<()> {
        // SAFETY: the caller keeps the memory.
        unsafe { self.gpu.bound()?.pin(address, bytes, flags) }
    }

    unsafe fn unpin(&self, address: u64) -> Result<()> {
        // SAFETY: no work uses it.
        unsafe { self.gpu.bound()?.unpin(address) }
    }

    fn mapped(&self, address: u64) -> Result<u64> {
        let mut on_device = 0;
        // SAFETY: it writes one address.
        unsafe { self.gpu.bound()?.mapped(&mut on_device, address, 0) }.map(|()| on_device)
    }

    fn bind(&self) -> Result<()> {
        self.gpu.bound().map(drop)
    }

    fn attribute(&self, which: u32) -> Option<u32> {
        self.gpu.attribute([which; 2]).ok()
    }

    fn create_stream(&self, is_blocking: bool) -> Result<usize> {
        let (api, mut stream) = (self.gpu.bound()?, Handle::default());
        let flags = if is_blocking { 0 } else { api.value(NON_BLOCKING) };
        // SAFETY: it writes one handle.
        unsafe { api.create_stream(&mut stream, flags) }.map(|()| stream.0)
    }

    unsafe fn destroy_stream(&self, handle: usize) -> Result<()> {
        // SAFETY: the caller gives it up.
        unsafe { self.gpu.bound()?.destroy_stream(Handle(handle)) }
    }

    unsafe fn queue_at(&self, handle: usize) -> Box<dyn Queue> {
        Box::new(GpuQueue::borrowed(&self.gpu, Handle(handle), ()))
    }

    fn load(&self, image: &'static Image, kernels: &[Kernel]) -> Result<Box<dyn Code>> {
        Ok(Box::new(code::GpuCode::load(&self.gpu, image, kernels.len())?))
    }

    fn may_load_another(&self, error: &Error) -> bool {
        self.gpu.api.vendor == Vendor::Cuda
            && error.driver_code().is_some_and(|code| TOO_NEW.contains(&code))
    }

    fn combine(
        &self,
        has_cooperative: bool,
        enqueue: &dyn Fn(&dyn Queue) -> Result<()>,
    ) -> Result<Option<Box<dyn Combined>>> {
        if !self.captures[usize::from(has_cooperative)] {
            return Ok(None);
        }
        let _no_wait = CAPTURING.write();
        Ok(Some(Box::new(GpuQueue::create(&self.gpu)?.capture(enqueue)?)))
    }

    fn synchronize(&self) -> Result<()> {
        self.gpu.synchronize()
    }
}
