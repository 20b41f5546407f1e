//! AMD GPUs, through HIP's run time.

mod api;

use std::alloc::Layout;
use std::ffi::{CString, c_int};
use std::ptr;
use std::sync::OnceLock;

use api::Api;
use api::header::*;
use gpukernel_model::{Kernel, selection};

use super::{Description, Dispatch, Driver, Opened, Presence, Program, Queue, Space};
use crate::launch::geometry::Limits;
use crate::{DeviceKind, Image, Result};

pub(super) fn probe() -> Result<Presence> {
    let Some(api) = Api::get()? else {
        return Ok(Presence::Absent(format!("{} was not found", api::LIBRARIES[0])));
    };
    let mut count = 0;
    // SAFETY: it writes one integer. The first call of any function starts HIP.
    match unsafe { api.hipGetDeviceCount(&mut count) } {
        Ok(()) if count > 0 => Ok(Presence::Present { count: count as usize, open }),
        Err(error) if error.driver_code() != Some(hipErrorNoDevice) => Err(error),
        _ => Ok(Presence::Absent("the driver sees no GPU".into())),
    }
}

fn open(index: usize) -> Result<Opened> {
    let api = Api::get()?.expect("`probe` found the library");
    let hip = Hip { api, device: index as c_int };
    let queue = Box::new(HipQueue { hip, stream: Handle::default() });
    Ok(Opened { driver: Box::new(hip), queue, description: hip.describe()? })
}

fn pointer(address: u64) -> hipDeviceptr_t {
    ptr::without_provenance_mut(address as usize)
}

#[derive(Clone, Copy)]
struct Hip {
    api: &'static Api,
    device: c_int,
}

impl Hip {
    /// The functions, with this device as the thread's current one.
    fn bound(self) -> Result<&'static Api> {
        // SAFETY: it takes no pointer.
        unsafe { self.api.hipSetDevice(self.device) }.map(|()| self.api)
    }

    fn describe(self) -> Result<Description> {
        let get = |attribute| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            unsafe { self.api.hipDeviceGetAttribute(&mut value, attribute, self.device) }
                .map(|()| value.cast_unsigned())
        };
        let limits = Limits {
            grid: [
                get(hipDeviceAttributeMaxGridDimX)?,
                get(hipDeviceAttributeMaxGridDimY)?,
                get(hipDeviceAttributeMaxGridDimZ)?,
            ],
            block: [
                get(hipDeviceAttributeMaxBlockDimX)?,
                get(hipDeviceAttributeMaxBlockDimY)?,
                get(hipDeviceAttributeMaxBlockDimZ)?,
            ],
            block_threads: get(hipDeviceAttributeMaxThreadsPerBlock)?,
            kernel_threads: None,
            // A dispatch packet counts the grid in threads, in 32 bits.
            axis_threads: u32::MAX.into(),
            shared_bytes: get(hipDeviceAttributeMaxSharedMemoryPerBlock)?,
            cluster_blocks: 1,
        };
        let mut version = 0;
        // SAFETY: it writes one integer.
        unsafe { self.api.hipRuntimeGetVersion(&mut version) }?;
        let rocm = (version as u32 / 10_000_000, version as u32 / 100_000 % 100);
        let (name, target_id) = self.api.identify(self.device)?;
        let index = self.device as usize;
        Ok(Description {
            space: Space { kind: DeviceKind::Hip, id: index },
            index,
            name,
            driver_version: Some(format!("HIP {}.{}", rocm.0, rocm.1)),
            chip: selection::Device::Amd(selection::AmdDevice::new(&target_id, rocm)),
            limits,
        })
    }
}

impl Driver for Hip {
    fn allocate(&self, layout: Layout) -> Result<u64> {
        let mut address = ptr::null_mut();
        // SAFETY: it writes one pointer.
        unsafe { self.bound()?.hipMalloc(&mut address, layout.size()) }?;
        Ok(address.addr() as u64)
    }

    unsafe fn free(&self, address: u64, _: Layout) {
        // SAFETY: the caller gives up an allocation of this device.
        _ = self.bound().and_then(|api| unsafe { api.hipFree(pointer(address)) });
    }

    fn new_queue(&self) -> Result<Box<dyn Queue>> {
        let mut stream = Handle::default();
        // SAFETY: it writes one handle.
        unsafe { self.bound()?.hipStreamCreateWithFlags(&mut stream, hipStreamNonBlocking) }?;
        Ok(Box::new(HipQueue { hip: *self, stream }))
    }

    fn load(&self, image: &'static Image, kernels: &[Kernel]) -> Result<Box<dyn Program>> {
        let mut module = Handle::default();
        // SAFETY: the image is a whole code object, and outlives the module.
        unsafe { self.bound()?.hipModuleLoadData(&mut module, image.bytes().as_ptr().cast()) }?;
        let functions = kernels.iter().map(|_| OnceLock::new()).collect();
        Ok(Box::new(HipProgram { hip: *self, module, functions }))
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: it takes nothing.
        unsafe { self.bound()?.hipDeviceSynchronize() }
    }
}

struct HipQueue {
    hip: Hip,
    stream: Handle,
}

impl Queue for HipQueue {
    unsafe fn write(&self, to: u64, from: *const u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both sides, and the copy ends before we return.
        unsafe {
            self.hip.bound()?.hipMemcpyHtoDAsync(pointer(to), from.cast(), bytes, self.stream)
        }?;
        self.synchronize()
    }

    unsafe fn read(&self, from: u64, to: *mut u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for both sides, and the copy ends before we return.
        unsafe {
            self.hip.bound()?.hipMemcpyDtoHAsync(to.cast(), pointer(from), bytes, self.stream)
        }?;
        self.synchronize()
    }

    unsafe fn zero(&self, at: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller vouches for the memory.
        unsafe { self.hip.bound()?.hipMemsetD8Async(pointer(at), 0, bytes, self.stream) }
    }

    fn wait_for(&self, other: &dyn Queue) -> Result<()> {
        let (api, mut event) = (self.hip.bound()?, Handle::default());
        // SAFETY: both streams are alive, and HIP keeps what it needs of a destroyed event.
        unsafe {
            api.hipEventCreateWithFlags(&mut event, hipEventDisableTiming)?;
            let waited = (api.hipEventRecord(event, other.downcast::<Self>().stream))
                .and_then(|()| api.hipStreamWaitEvent(self.stream, event, 0));
            waited.and(api.hipEventDestroy(event))
        }
    }

    fn synchronize(&self) -> Result<()> {
        // SAFETY: the stream is alive.
        unsafe { self.hip.bound()?.hipStreamSynchronize(self.stream) }
    }
}

impl Drop for HipQueue {
    fn drop(&mut self) {
        if self.stream != Handle::default() {
            // SAFETY: this is the stream's only owner.
            _ = self.hip.bound().and_then(|api| unsafe { api.hipStreamDestroy(self.stream) });
        }
    }
}

struct HipProgram {
    hip: Hip,
    module: Handle,
    /// Each function with the most threads of its blocks, found on first use.
    functions: Vec<OnceLock<(Handle, u32)>>,
}

impl HipProgram {
    fn function(&self, index: usize, kernel: &Kernel) -> Result<(Handle, u32)> {
        if let Some(&function) = self.functions[index].get() {
            return Ok(function);
        }
        let symbol = CString::new(kernel.symbol.as_str()).unwrap_or_default();
        let (api, mut function, mut threads) = (self.hip.bound()?, Handle::default(), 0);
        // SAFETY: the module is loaded, and each call writes one value.
        unsafe {
            api.hipModuleGetFunction(&mut function, self.module, symbol.as_ptr())?;
            api.hipFuncGetAttribute(
                &mut threads,
                HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                function,
            )?;
        }
        Ok(*self.functions[index].get_or_init(|| (function, threads.cast_unsigned())))
    }
}

impl Program for HipProgram {
    fn max_threads(&self, index: usize, kernel: &Kernel) -> Result<Option<u32>> {
        Ok(Some(self.function(index, kernel)?.1))
    }

    unsafe fn launch(&self, dispatch: &Dispatch, queue: &dyn Queue) -> Result<()> {
        let Dispatch { index, kernel, geometry, arguments } = *dispatch;
        let (function, _) = self.function(index, kernel)?;
        // HIP documents only this way of passing arguments. It adds the implicit ones itself.
        let size = arguments.len();
        let mut extra = [
            ptr::without_provenance(HIP_LAUNCH_PARAM_BUFFER_POINTER),
            arguments.as_ptr().cast(),
            ptr::without_provenance(HIP_LAUNCH_PARAM_BUFFER_SIZE),
            ptr::from_ref(&size).cast(),
            ptr::without_provenance(HIP_LAUNCH_PARAM_END),
        ];
        let ([gx, gy, gz], [bx, by, bz]) = (geometry.grid, geometry.block);
        let (shared, stream) = (geometry.dynamic_shared_bytes, queue.downcast::<HipQueue>().stream);
        let (api, params, extra) = (self.hip.bound()?, ptr::null_mut(), extra.as_mut_ptr());
        // SAFETY: the block has the code object's layout; the caller vouches for the rest.
        unsafe {
            api.hipModuleLaunchKernel(
                function, gx, gy, gz, bx, by, bz, shared, stream, params, extra,
            )
        }
    }
}

impl Drop for HipProgram {
    fn drop(&mut self) {
        _ = self.hip.synchronize();
        // SAFETY: none of its kernels is running, and its functions go with it.
        _ = unsafe { self.hip.api.hipModuleUnload(self.module) };
    }
}
