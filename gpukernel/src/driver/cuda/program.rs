//! Loads an image into a CUDA context, and launches its kernels.

use std::ffi::{CString, c_uint, c_void};
use std::ptr;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cudarc::driver::CudaContext;
use cudarc::driver::sys::{self, CUfunction_attribute as Attribute, CUjit_option, CUresult};
use gpukernel_model::Kernel;

use super::{CudaQueue, bind, failed, library, synchronize};
use crate::driver::library::buffer_text;
use crate::driver::{Dispatch, Program, Queue};
use crate::{Error, Image, Result};

/// The blocks that a cluster may have without asking.
const PORTABLE_CLUSTER_BLOCKS: u32 = 8;

pub(super) struct CudaProgram {
    context: Arc<CudaContext>,
    module: sys::CUmodule,
    /// Found on first use, since the driver may load a kernel's code only then.
    functions: Vec<OnceLock<Function>>,
}

// SAFETY: the driver's handles may be used from any thread that has their context bound.
unsafe impl Send for CudaProgram {}
// SAFETY: as above.
unsafe impl Sync for CudaProgram {}

struct Function {
    handle: sys::CUfunction,
    max_threads: u32,
    /// The most dynamic shared memory that has been asked for.
    granted_shared_bytes: Mutex<u32>,
}

impl CudaProgram {
    pub(super) fn load(context: &Arc<CudaContext>, image: &Image, kernels: usize) -> Result<Self> {
        bind(context)?;
        let mut log = vec![0_u8; 16 * 1024];
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
        ];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len())];
        let mut module = ptr::null_mut();
        // SAFETY: the image is whole, PTX ends in a NUL, and the log has the stated size.
        let status = unsafe {
            let image = image.bytes().as_ptr().cast();
            sys::cuModuleLoadDataEx(
                &mut module,
                image,
                2,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        status.result().map_err(|error| {
            let log = Some(buffer_text(&log)).filter(|log| !log.is_empty());
            failed("cuModuleLoadDataEx")(error).explained(|error| error.log = log)
        })?;
        let functions = (0..kernels).map(|_| OnceLock::new()).collect();
        Ok(Self { context: context.clone(), module, functions })
    }

    fn function(&self, index: usize, kernel: &Kernel) -> Result<&Function> {
        if let Some(function) = self.functions[index].get() {
            return Ok(function);
        }
        bind(&self.context)?;
        let symbol = CString::new(kernel.symbol.as_str()).unwrap_or_default();
        let (mut handle, mut max_threads) = (ptr::null_mut(), 0);
        // SAFETY: the module is loaded, and each call writes one value.
        unsafe {
            sys::cuModuleGetFunction(&mut handle, self.module, symbol.as_ptr())
                .result()
                .map_err(failed("cuModuleGetFunction"))?;
            let attribute = Attribute::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK;
            sys::cuFuncGetAttribute(&mut max_threads, attribute, handle)
                .result()
                .map_err(failed("cuFuncGetAttribute"))?;
        }
        let (max_threads, granted_shared_bytes) = (max_threads as u32, Mutex::new(0));
        let function = Function { handle, max_threads, granted_shared_bytes };
        Ok(self.functions[index].get_or_init(|| function))
    }
}

impl Function {
    /// Asks for any amount, since what needs no asking is 48 KB less the static shared memory, and
    /// only the driver knows how that was padded. After the first call it only raises the limit, so
    /// that one thread's launch cannot undercut another's.
    fn grant_shared(&self, bytes: u32) -> Result<()> {
        let mut granted = self.granted_shared_bytes.lock().unwrap_or_else(PoisonError::into_inner);
        if bytes > *granted {
            let attribute = Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            // SAFETY: the function's module is loaded.
            let status = unsafe { sys::cuFuncSetAttribute(self.handle, attribute, bytes as i32) };
            status.result().map_err(failed("cuFuncSetAttribute"))?;
            *granted = bytes;
        }
        Ok(())
    }
}

impl Program for CudaProgram {
    fn max_threads(&self, index: usize, kernel: &Kernel) -> Result<Option<u32>> {
        Ok(Some(self.function(index, kernel)?.max_threads))
    }

    unsafe fn launch(&self, dispatch: &Dispatch, queue: &dyn Queue) -> Result<()> {
        let Dispatch { index, kernel, geometry, arguments } = *dispatch;
        let function = self.function(index, kernel)?;
        bind(&self.context)?;
        let shared_bytes = geometry.dynamic_shared_bytes;
        if shared_bytes > 0 {
            function.grant_shared(shared_bytes)?;
        }
        // The driver copies each parameter to where the machine code has it.
        let slots = kernel.params.iter().flat_map(|param| &param.slots);
        let mut params: Vec<*mut c_void> = slots
            .map(|slot| arguments[slot.offset as usize..].as_ptr().cast_mut().cast())
            .collect();
        let (handle, params, extra) = (function.handle, params.as_mut_ptr(), ptr::null_mut());
        let stream = queue.downcast::<CudaQueue>().0.cu_stream();

        if let Some(cluster) = geometry.cluster {
            let clusters = Clusters::find()?;
            if cluster.iter().product::<u32>() > PORTABLE_CLUSTER_BLOCKS {
                // SAFETY: the function's module is loaded.
                let status = unsafe { (clusters.set_attribute)(handle, NON_PORTABLE_CLUSTERS, 1) };
                status.result().map_err(failed("cuFuncSetAttribute"))?;
            }
            // A kernel whose grid counts clusters has their size compiled in.
            if !kernel.bounds.blocks_are_clusters {
                let attribute = &ClusterAttribute::new(cluster);
                let (grid, block) = (geometry.grid, geometry.block);
                let config = Config { grid, block, shared_bytes, stream, attribute, attributes: 1 };
                // SAFETY: there is a pointer for each parameter; the caller vouches for the rest.
                let status = unsafe { (clusters.launch)(&config, handle, params, extra) };
                return status.result().map_err(failed("cuLaunchKernelEx"));
            }
        }
        let ([gx, gy, gz], [bx, by, bz]) = (geometry.grid, geometry.block);
        // SAFETY: there is a pointer for each parameter; the caller vouches for the rest.
        let status = unsafe {
            sys::cuLaunchKernel(handle, gx, gy, gz, bx, by, bz, shared_bytes, stream, params, extra)
        };
        status.result().map_err(failed("cuLaunchKernel"))
    }
}

impl Drop for CudaProgram {
    fn drop(&mut self) {
        _ = synchronize(&self.context);
        // SAFETY: none of its kernels is running, and its functions go with it.
        _ = unsafe { sys::cuModuleUnload(self.module) };
    }
}

/// The calls for clusters. cudarc declares them only when it is built for CUDA 11.8 or later,
/// which another crate in the program may decide, so they are declared here.
#[derive(Clone, Copy)]
struct Clusters {
    launch: unsafe extern "C" fn(&Config, sys::CUfunction, Pointers, Pointers) -> CUresult,
    set_attribute: unsafe extern "C" fn(sys::CUfunction, c_uint, i32) -> CUresult,
}

type Pointers = *mut *mut c_void;

/// `CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED`.
const NON_PORTABLE_CLUSTERS: c_uint = 14;

impl Clusters {
    fn find() -> Result<Self> {
        static FOUND: OnceLock<Result<Clusters>> = OnceLock::new();
        let find = || {
            let absent = || Error::driver("cuLaunchKernelEx", None, "no driver was found".into());
            let library = library()?.ok_or_else(absent)?;
            // SAFETY: the fields have the signatures of cuda.h.
            unsafe {
                let launch = library.function("cuLaunchKernelEx")?;
                Ok(Self { launch, set_attribute: library.function("cuFuncSetAttribute")? })
            }
        };
        FOUND.get_or_init(find).clone()
    }
}

/// `CUlaunchConfig`.
#[repr(C)]
struct Config<'a> {
    grid: [c_uint; 3],
    block: [c_uint; 3],
    shared_bytes: c_uint,
    stream: sys::CUstream,
    attribute: &'a ClusterAttribute,
    attributes: c_uint,
}

/// `CUlaunchAttribute`, as `CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION`.
#[repr(C, align(8))]
struct ClusterAttribute {
    id: c_uint,
    padding: c_uint,
    size: [c_uint; 3],
    rest_of_union: [u8; 52],
}

impl ClusterAttribute {
    fn new(size: [u32; 3]) -> Self {
        Self { id: 4, padding: 0, size, rest_of_union: [0; 52] }
    }
}
