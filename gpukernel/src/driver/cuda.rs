//! NVIDIA GPUs, through cudarc.

mod interop;
mod program;

use std::alloc::Layout;
use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};
use cudarc::driver::{CudaContext, CudaStream, DriverError, result};
use gpukernel_model::{Kernel, selection};
pub(crate) use interop::ForeignSlice;

use super::library::DriverLibrary;
use super::{Description, Driver, Opened, Presence, Program, Queue, Space};
use crate::launch::geometry::Limits;
use crate::{DeviceKind, Error, Image, Result};

/// In the order that cudarc tries them, so that both find the same.
const LIBRARIES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

/// What we call through cudarc, which panics if the driver lacks a function.
#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "cuInit", "cuDriverGetVersion", "cuGetErrorName", "cuGetErrorString", "cuDeviceGetCount",
    "cuDeviceGet", "cuDeviceGetName", "cuDeviceGetAttribute", "cuDevicePrimaryCtxRetain",
    "cuDevicePrimaryCtxRelease_v2", "cuCtxGetCurrent", "cuCtxSetCurrent", "cuCtxSynchronize",
    "cuMemAlloc_v2", "cuMemFree_v2", "cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2",
    "cuMemsetD8Async", "cuStreamCreate", "cuStreamDestroy_v2", "cuStreamSynchronize",
    "cuStreamWaitEvent", "cuEventCreate", "cuEventRecord", "cuEventDestroy_v2",
    "cuModuleLoadDataEx", "cuModuleUnload", "cuModuleGetFunction", "cuFuncGetAttribute",
    "cuFuncSetAttribute", "cuLaunchKernel",
];

fn library() -> Result<Option<DriverLibrary>> {
    static LIBRARY: OnceLock<Result<Option<DriverLibrary>>> = OnceLock::new();
    let open = || {
        let Some(library) = DriverLibrary::open(LIBRARIES)? else { return Ok(None) };
        for name in FUNCTIONS {
            // SAFETY: the pointer is never called.
            unsafe { library.function::<fn()>(name) }?;
        }
        Ok(Some(library))
    };
    LIBRARY.get_or_init(open).clone()
}

/// Turns cudarc's error into ours.
fn failed(call: &'static str) -> impl Fn(DriverError) -> Error {
    move |error| {
        let text = error.error_string().map(|text| format!(": {}", text.to_string_lossy()));
        let name = error.error_name().map(|name| name.to_string_lossy().into_owned());
        let code = error.0 as u32;
        let message = name.unwrap_or(format!("error {code}")) + &text.unwrap_or_default();
        Error::driver(call, Some(code), message)
    }
}

pub(super) fn probe() -> Result<Presence> {
    if library()?.is_none() {
        return Ok(Presence::Absent(format!("{} was not found", LIBRARIES.join(" or "))));
    }
    Ok(match CudaContext::device_count() {
        Ok(count @ 1..) => Presence::Present { count: count as usize, open },
        Ok(_) | Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE)) => {
            Presence::Absent("the driver sees no GPU".into())
        }
        Err(DriverError(CUresult::CUDA_ERROR_STUB_LIBRARY)) => {
            Presence::Absent("only the toolkit's stub of the driver was found".into())
        }
        Err(error) => return Err(failed("cuInit")(error)),
    })
}

fn open(index: usize) -> Result<Opened> {
    let context = CudaContext::new(index).map_err(failed("cuDevicePrimaryCtxRetain"))?;
    open_with(context.default_stream())
}

fn open_with(stream: Arc<CudaStream>) -> Result<Opened> {
    let context = stream.context().clone();
    let description = describe(&context)?;
    Ok(Opened { driver: Box::new(Cuda(context)), queue: Box::new(CudaQueue(stream)), description })
}

fn space(context: &CudaContext) -> Space {
    Space { kind: DeviceKind::Cuda, id: context.cu_ctx().addr() }
}

fn describe(context: &CudaContext) -> Result<Description> {
    let get = |attribute| {
        context.attribute(attribute).map(i32::cast_unsigned).map_err(failed("cuDeviceGetAttribute"))
    };
    let mut version = 0;
    // SAFETY: it writes one integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }
        .result()
        .map_err(failed("cuDriverGetVersion"))?;
    let cuda = (version as u32 / 1000, version as u32 % 1000 / 10);
    let major = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let number =
        (major * 10 + get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?) as u16;
    let limits = Limits {
        grid: [
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        ],
        block: [
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        ],
        block_threads: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        kernel_threads: None,
        axis_threads: u64::MAX,
        shared_bytes: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK)?
            .max(get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?),
        // Every chip with clusters takes 8 blocks. The driver says whether this one takes 16.
        cluster_blocks: if major >= 9 { 16 } else { 1 },
    };
    Ok(Description {
        space: space(context),
        index: context.ordinal(),
        name: context.name().map_err(failed("cuDeviceGetName"))?,
        driver_version: Some(format!("CUDA {}.{}", cuda.0, cuda.1)),
        chip: selection::Device::Nvidia(selection::NvidiaDevice { number, cuda }),
        limits,
    })
}

/// Makes `context` the thread's current one.
///
/// cudarc's own way, which its `synchronize` methods take too, gives up if the context has noted
/// the failure of some earlier drop. A wait that memory's safety rests on must not.
fn bind(context: &CudaContext) -> Result<()> {
    // SAFETY: the context is alive.
    unsafe { result::ctx::set_current(context.cu_ctx()) }.map_err(failed("cuCtxSetCurrent"))
}

/// Waits for every stream of `context`, and leaves it current.
fn synchronize(context: &CudaContext) -> Result<()> {
    bind(context)?;
    result::ctx::synchronize().map_err(failed("cuCtxSynchronize"))
}

struct Cuda(Arc<CudaContext>);

impl Driver for Cuda {
    fn allocate(&self, layout: Layout) -> Result<u64> {
        bind(&self.0)?;
        // SAFETY: a buffer defines its memory before anything reads it.
        unsafe { result::malloc_sync(layout.size()) }.map_err(failed("cuMemAlloc"))
    }

    unsafe fn free(&self, address: u64, _: Layout) {
        // SAFETY: the caller gives up an allocation of this context.
        _ = bind(&self.0).map(|()| unsafe { result::free_sync(address) });
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        Ok(Box::new(CudaQueue(self.0.new_stream().map_err(failed("cuStreamCreate"))?)))
    }

    fn load(&self, image: &'static Image, kernels: &[Kernel]) -> Result<Box<dyn Program>> {
        Ok(Box::new(program::CudaProgram::load(&self.0, image, kernels.len())?))
    }

    /// A cubin does not say which driver it needs, so only the attempt shows it. The same goes for
    /// PTX where the driver's compiler is older than the driver says.
    fn may_load_another(&self, error: &Error) -> bool {
        let too_old = [
            CUresult::CUDA_ERROR_INVALID_IMAGE,
            // Drivers describe this one, too, as "device kernel image is invalid".
            CUresult::CUDA_ERROR_INVALID_SOURCE,
            CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
            CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION,
        ];
        too_old.into_iter().any(|code| error.driver_code() == Some(code as u32))
    }

    fn synchronize(&self) -> Result<()> {
        synchronize(&self.0)
    }
}

struct CudaQueue(Arc<CudaStream>);

impl Queue for CudaQueue {
    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        bind(self.0.context())?;
        // SAFETY: the caller vouches for both sides, and the copy ends before we return.
        let status =
            unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, self.0.cu_stream()) };
        status.result().map_err(failed("cuMemcpyHtoDAsync"))?;
        self.synchronize()
    }

    unsafe fn read(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        bind(self.0.context())?;
        // SAFETY: the caller vouches for both sides, and the copy ends before we return.
        let status =
            unsafe { sys::cuMemcpyDtoHAsync_v2(to.cast(), from, bytes, self.0.cu_stream()) };
        status.result().map_err(failed("cuMemcpyDtoHAsync"))?;
        self.synchronize()
    }

    unsafe fn zero(&self, at: u64, bytes: usize) -> Result<()> {
        bind(self.0.context())?;
        // SAFETY: the caller vouches for the memory.
        let status = unsafe { sys::cuMemsetD8Async(at, 0, bytes, self.0.cu_stream()) };
        status.result().map_err(failed("cuMemsetD8Async"))
    }

    fn wait_for(&self, other: &dyn Queue) -> Result<()> {
        self.0.join(&other.downcast::<Self>().0).map_err(failed("cuStreamWaitEvent"))
    }

    fn synchronize(&self) -> Result<()> {
        bind(self.0.context())?;
        // SAFETY: the stream is alive.
        unsafe { result::stream::synchronize(self.0.cu_stream()) }
            .map_err(failed("cuStreamSynchronize"))
    }
}
