//! Opens NVIDIA's GPUs. Contexts and streams are cudarc's, so that a program can share them.

mod interop;

use std::sync::{Arc, OnceLock};

use cudarc::driver::sys::CUresult;
use cudarc::driver::{CudaContext, CudaStream, DriverError};
use gpukernel_model::selection;
pub(crate) use interop::ForeignSlice;

use super::api::header::*;
use super::api::{Api, Vendor};
use super::library::DriverLibrary;
use super::{Gpu, GpuDriver, GpuQueue};
use crate::driver::{Description, Opened, Presence, Space};
use crate::{DeviceKind, Error, Result};

/// In the order that cudarc tries them, so that both find the same.
const LIBRARIES: &[&str] =
    if cfg!(windows) { &["nvcuda.dll"] } else { &["libcuda.so", "libcuda.so.1"] };

/// What cudarc calls for us. It panics if the driver lacks a function.
#[rustfmt::skip]
const FUNCTIONS: &[&str] = &[
    "cuInit", "cuDeviceGetCount", "cuDeviceGet", "cuDeviceGetName", "cuDeviceGetAttribute",
    "cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRelease_v2", "cuCtxGetCurrent",
    "cuCtxSetCurrent", "cuCtxSynchronize", "cuStreamCreate", "cuStreamDestroy_v2",
];

fn api() -> Result<Option<&'static Api>> {
    static API: OnceLock<Result<Option<Api>>> = OnceLock::new();
    let open = || {
        let Some(library) = DriverLibrary::open(LIBRARIES)? else { return Ok(None) };
        for name in FUNCTIONS {
            // SAFETY: the pointer is never called.
            unsafe { library.function::<fn()>(name) }?;
        }
        Ok(Some(Api::new(Vendor::Cuda, library)))
    };
    API.get_or_init(open).as_ref().map(Option::as_ref).map_err(Error::clone)
}

/// The same, once cudarc has reached the driver.
fn found_api() -> Result<&'static Api> {
    api()?.ok_or_else(|| Error::driver(LIBRARIES[0], None, "it was not found".into()))
}

/// Turns cudarc's error into ours.
fn failed(call: &'static str) -> impl Fn(DriverError) -> Error {
    move |error| found_api().map_or_else(|it| it, |api| api.error(call, Some(error.0 as u32)))
}

pub(crate) fn probe() -> Result<Presence> {
    if api()?.is_none() {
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

pub(crate) fn current_context() -> Option<(usize, usize)> {
    let (api, mut context, mut device) = (api().ok()??, Handle::default(), 0);
    // SAFETY: each writes one value. Before the driver has started, the first only fails.
    unsafe {
        api.context(&mut context).ok().filter(|()| context.0 != 0)?;
        api.device_of_context(&mut device).ok()?;
    }
    // A device's handle is its index.
    Some((context.0, device as usize))
}

pub(crate) fn keeping_context<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    let (before, outcome) = (current_context(), body());
    // SAFETY: the context is current, so its owner keeps it alive.
    before.map_or(Ok(()), |it| unsafe { found_api()?.set_context(Handle(it.0)) }).and(outcome)
}

fn open(index: usize) -> Result<Opened> {
    let context = CudaContext::new(index).map_err(failed("cuDevicePrimaryCtxRetain"))?;
    open_with(context.default_stream())
}

fn open_with(stream: Arc<CudaStream>) -> Result<Opened> {
    let gpu = gpu_of(stream.context())?;
    let description = describe(&gpu, stream.context())?;
    let new_queue = |gpu: &Gpu| {
        let context = gpu.keeper.clone().and_then(|it| it.downcast::<CudaContext>().ok());
        let stream = context.expect("`gpu_of` made it").new_stream();
        queue_of(stream.map_err(failed("cuStreamCreate"))?)
    };
    // `cuGraphInstantiateWithFlags` came with 11.4, and the attribute with 11.2.
    let captures = [gpu.version()? >= 11040; 2];
    let has_pools = gpu.attribute(HAS_POOLS).is_ok_and(|it| it != 0);
    let driver = Box::new(GpuDriver { gpu, has_pools, captures, new_queue });
    Ok(Opened { driver, queue: Box::new(queue_of(stream)?), description })
}

fn gpu_of(context: &Arc<CudaContext>) -> Result<Gpu> {
    let (device, handle) = (context.cu_device(), Handle(context.cu_ctx().expose_provenance()));
    Ok(Gpu { api: found_api()?, device, context: handle, keeper: Some(context.clone()) })
}

fn queue_of(stream: Arc<CudaStream>) -> Result<GpuQueue> {
    let (gpu, handle) = (gpu_of(stream.context())?, Handle(stream.cu_stream().expose_provenance()));
    Ok(GpuQueue::borrowed(&gpu, handle, stream))
}

fn space(context: &CudaContext) -> Space {
    Space { kind: DeviceKind::Cuda, id: context.cu_ctx().addr() }
}

fn describe(gpu: &Gpu, context: &CudaContext) -> Result<Description> {
    let (version, major) = (gpu.version()?, gpu.attribute(MAJOR)?);
    let cuda = (version / 1000, version % 1000 / 10);
    let number = (major * 10 + gpu.attribute(MINOR)?) as u16;
    let mut limits = gpu.limits()?;
    limits.shared_bytes = limits.shared_bytes.max(gpu.attribute(BLOCK_SHARED_IF_ASKED)?);
    // Every chip with clusters takes 8 blocks. The driver says whether this one takes 16.
    limits.cluster_blocks = if major >= 9 { 16 } else { 1 };
    Ok(Description {
        space: space(context),
        index: context.ordinal(),
        name: context.name().map_err(failed("cuDeviceGetName"))?,
        driver_version: Some(format!("CUDA {}.{}", cuda.0, cuda.1)),
        chip: selection::Device::Nvidia(selection::NvidiaDevice { number, cuda }),
        properties: gpu.properties(&limits)?,
        limits,
    })
}
