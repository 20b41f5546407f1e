//! Loads an image on a GPU, and launches its kernels.

use std::ffi::{CString, c_uint, c_void};
use std::ops::Range;
use std::ptr;
use std::sync::{Mutex, OnceLock, PoisonError};

use gpukernel_model::{Global, Kernel};
use smallvec::SmallVec;

use super::Gpu;
use super::api::header::*;
use super::api::{Api, Vendor};
use super::library::buffer_text;
use super::queue::GpuQueue;
use crate::driver::{Code, Dispatch, Queue, downcast};
use crate::launch::pack::{self, USUAL_BYTES};
use crate::{Image, Result};

/// The blocks that a cluster may have without asking.
const PORTABLE_CLUSTER_BLOCKS: u32 = 8;

/// What follows a kernel's own arguments in an AMD code object of version 5 or 6.
const IMPLICIT_BYTES: usize = 256;

pub(super) struct GpuCode {
    gpu: Gpu,
    module: Handle,
    /// Found on first use, since the driver may load a kernel's code only then.
    functions: Vec<OnceLock<Function>>,
}

struct Function {
    handle: Handle,
    max_threads: u32,
    /// Where each of the machine code's parameters lies among the arguments.
    offsets: Vec<usize>,
    /// The most dynamic shared memory that has been asked for.
    granted_shared_bytes: Mutex<u32>,
}

impl GpuCode {
    pub(super) fn load(gpu: &Gpu, image: &'static Image, kernels: usize) -> Result<Self> {
        let (api, image, mut module) = (gpu.bound()?, image.bytes().as_ptr(), Handle::default());
        let mut log = vec![0_u8; 16 * 1024];
        let mut options = [LOG, LOG_BYTES].map(|it| api.value(it));
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len())];
        let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
        // SAFETY: the image is whole and outlives the module, PTX ends in a NUL, and the log has
        // the stated size.
        let loaded = unsafe {
            match api.vendor {
                Vendor::Cuda => api.load_with(&mut module, image.cast(), 2, options, values),
                Vendor::Hip => api.load(&mut module, image.cast()),
            }
        };
        let log = || Some(buffer_text(&log)).filter(|log| !log.is_empty());
        loaded.map_err(|error| error.explained(|error| error.log = log()))?;
        let functions = (0..kernels).map(|_| OnceLock::new()).collect();
        Ok(Self { gpu: gpu.clone(), module, functions })
    }

    #[inline]
    fn function(&self, index: usize, kernel: &Kernel) -> Result<&Function> {
        self.functions[index].get().map_or_else(|| self.find(index, kernel), Ok)
    }

    #[cold]
    fn find(&self, index: usize, kernel: &Kernel) -> Result<&Function> {
        let symbol = CString::new(kernel.symbol.as_str()).unwrap_or_default();
        let (api, mut handle, mut max_threads) = (self.gpu.bound()?, Handle::default(), 0);
        // SAFETY: the module is loaded, and each call writes one value.
        unsafe {
            api.function(&mut handle, self.module, symbol.as_ptr())?;
            api.function_attribute(&mut max_threads, api.value(KERNEL_THREADS), handle)?;
        }
        let slots = kernel.params.iter().flat_map(|param| &param.slots);
        let offsets = slots.map(|slot| slot.offset as usize).collect();
        let function = Function { handle, max_threads, offsets, granted_shared_bytes: 0.into() };
        Ok(self.functions[index].get_or_init(|| function))
    }
}

impl Function {
    /// Asks CUDA for any amount, since what needs no asking is 48 KB less the static shared memory,
    /// and only the driver knows how that was padded. After the first call it only raises the
    /// limit, so that one thread's launch cannot undercut another's.
    #[inline]
    fn grant_shared(&self, api: &Api, bytes: u32) -> Result<()> {
        if bytes == 0 || api.vendor == Vendor::Hip {
            return Ok(());
        }
        let mut granted = self.granted_shared_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes > *granted {
            // SAFETY: the function's module is loaded.
            unsafe { api.set_function_attribute(self.handle, api.value(KERNEL_SHARED), bytes) }?;
            *granted = bytes;
        }
        Ok(())
    }
}

impl Code for GpuCode {
    fn max_threads(&self, index: usize, kernel: &Kernel) -> Result<Option<u32>> {
        Ok(Some(self.function(index, kernel)?.max_threads))
    }

    fn occupancy(&self, index: usize, kernel: &Kernel, threads: u32, shared: u32) -> Result<u32> {
        let (function, api, mut blocks) = (self.function(index, kernel)?, self.gpu.bound()?, 0);
        function.grant_shared(api, shared)?;
        // SAFETY: the function's module is loaded, and it writes one integer.
        unsafe { api.occupancy(&mut blocks, function.handle, threads, shared as usize) }?;
        Ok(blocks)
    }

    fn global(&self, global: &Global) -> Result<Range<u64>> {
        let symbol = CString::new(global.symbol.as_str()).unwrap_or_default();
        let (mut address, mut bytes) = (0, 0);
        // SAFETY: the module is loaded, and it writes two numbers.
        unsafe {
            self.gpu.bound()?.global(&mut address, &mut bytes, self.module, symbol.as_ptr())
        }?;
        Ok(address..address + bytes as u64)
    }

    unsafe fn launch(&self, dispatch: &Dispatch, queue: &dyn Queue) -> Result<()> {
        let Dispatch { index, kernel, ref geometry, arguments, .. } = *dispatch;
        let (function, api) = (self.function(index, kernel)?, self.gpu.bound()?);
        let (handle, on, none) =
            (function.handle, downcast::<GpuQueue>(queue).stream, ptr::null_mut());
        let (grid @ [gx, gy, gz], block @ [bx, by, bz]) = (geometry.grid, geometry.block);
        let shared = geometry.dynamic_shared_bytes;
        function.grant_shared(api, shared)?;

        if api.vendor == Vendor::Hip && !geometry.is_cooperative {
            // HIP documents only this way of passing arguments. It adds the implicit ones itself,
            // but some releases first copy as many bytes as the kernel takes with those.
            let size = arguments.len();
            let mut padded = SmallVec::<[u8; USUAL_BYTES + IMPLICIT_BYTES]>::new();
            padded.extend_from_slice(arguments);
            pack::pad(&mut padded, size.next_multiple_of(8) + IMPLICIT_BYTES);
            let key = |constant| ptr::without_provenance_mut(api.value(constant) as usize);
            let (start, size) = (padded.as_mut_ptr().cast(), (&raw const size).cast_mut().cast());
            let mut extra = [key(ARGUMENTS), start, key(ARGUMENT_BYTES), size, key(NO_MORE)];
            let extra = extra.as_mut_ptr();
            // SAFETY: the block has the code object's layout; the caller vouches for the rest.
            return unsafe { api.launch(handle, gx, gy, gz, bx, by, bz, shared, on, none, extra) };
        }

        // The driver copies each parameter to where the machine code has it.
        let mut params = SmallVec::<[*mut c_void; USUAL_BYTES / 8]>::new();
        let start = arguments.as_ptr().cast_mut();
        params.extend(function.offsets.iter().map(|&at| start.wrapping_add(at).cast()));
        let params = params.as_mut_ptr();
        if geometry.cluster.is_some_and(|it| it.iter().product::<u32>() > PORTABLE_CLUSTER_BLOCKS) {
            // SAFETY: the function's module is loaded.
            unsafe { api.set_function_attribute(handle, api.value(LARGE_CLUSTERS), 1) }?;
        }
        // SAFETY: there is a pointer for each parameter; the caller vouches for the rest.
        unsafe {
            match geometry.cluster {
                // A kernel whose grid counts clusters has their size compiled in.
                Some(size) if !kernel.bounds.blocks_are_clusters => {
                    let id = api.value(CLUSTER_SIZE);
                    let attribute = &Attribute { id, padding: 0, size, rest_of_union: [0; 52] };
                    let config = Config { grid, block, shared, on, attribute, attributes: 1 };
                    api.launch_with((&raw const config).cast(), handle, params, none)
                }
                _ if geometry.is_cooperative => {
                    api.launch_cooperative(handle, gx, gy, gz, bx, by, bz, shared, on, params)
                }
                _ => api.launch(handle, gx, gy, gz, bx, by, bz, shared, on, params, none),
            }
        }
    }
}

impl Drop for GpuCode {
    fn drop(&mut self) {
        _ = self.gpu.synchronize();
        // SAFETY: none of its kernels is running, and its functions go with it.
        self.gpu.release(|api| unsafe { api.unload(self.module) });
    }
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config<'a> {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared: c_uint,
    on: Handle,
    attribute: &'a Attribute,
    attributes: c_uint,
}

/// `CUlaunchAttribute`, with the size of a cluster.
#[repr(C, align(8))]
struct Attribute {
    id: c_uint,
    padding: c_uint,
    size: [c_uint; 3],
    rest_of_union: [u8; 52],
}
