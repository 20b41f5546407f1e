//! The functions of `libcuda`. Their signatures, structs and constants are checked against, or taken
//! from, cudarc's `sys`, which is generated from `cuda.h`.

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ulonglong, c_ushort, c_void};
use std::ptr::without_provenance_mut as handle;
use std::slice;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::CUfunction_attribute::*;
use cudarc::driver::sys::CUresult::*;
use cudarc::driver::sys::{
    self, CUcontext, CUdevice, CUdevice_attribute, CUdeviceptr, CUevent, CUfunction,
    CUfunction_attribute, CUgraph, CUgraphExec, CUjit_option, CUlaunchAttributeID, CUlaunchConfig,
    CUmodule, CUresult, CUstream, CUstreamCaptureMode,
};

use crate::memory::{Kind, Side, TOTAL_BYTES};
use crate::state::{
    CURRENT, INVALID_VALUE, MULTIPROCESSOR_THREADS, MULTIPROCESSORS, NO_DEVICE, current, write_text,
};
use crate::{DESCRIPTION, Event, Launched, Machine, image};

const DEFAULT_SHARED_BYTES: u32 = 48 * 1024;
/// What the assembler may add to the static shared memory that a kernel declares.
const SHARED_PADDING_BYTES: u32 = 16;
const MOST_SHARED_BYTES: u32 = 163 * 1024;

type Pointers = *mut *mut c_void;

/// Exports functions, and checks that `cuda.h` gives each that signature.
macro_rules! export_checked {
    ($machine:ident; $(fn $name:ident($($argument:ident: $type:ty),*) $body:block)*) => {
        export! { $machine; $(fn $name($($argument: $type),*) $body)* }
        $(const _: unsafe fn($($type),*) -> CUresult = sys::$name;)*
    };
}

export_checked! {
    machine;

    fn cuInit(flags: c_uint) {
        assert_eq!(flags, 0);
        machine.nvidia.first().ok_or(NO_DEVICE)?;
    }
    fn cuDriverGetVersion(version: *mut c_int) { *version = machine.cuda.0 }
    fn cuGetErrorName(error: CUresult, text: *mut *const c_char) {
        *text = format!("{error:?}\0").leak().as_ptr().cast();
    }
    fn cuGetErrorString(error: CUresult, text: *mut *const c_char) { *text = DESCRIPTION.as_ptr() }

    fn cuDeviceGetCount(count: *mut c_int) { *count = machine.nvidia.len() as c_int }
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int) { *device = ordinal }
    fn cuDeviceGetName(name: *mut c_char, size: c_int, device: CUdevice) {
        write_text(name.cast(), size as usize, "Stand-in");
    }
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice) {
        *value = match attribute {
            CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED => (!machine.lacks_pools).into(),
            _ => device_attribute(attribute, machine.nvidia[device as usize]).ok_or(INVALID_VALUE)? as c_int,
        };
    }
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) {
        *context = handle(device as usize + 1);
    }
    fn cuDevicePrimaryCtxRelease_v2(device: CUdevice) {}
    fn cuCtxGetCurrent(context: *mut CUcontext) {
        *context = handle(CURRENT.get().map_or(0, |device| device + 1));
    }
    fn cuCtxGetDevice(device: *mut CUdevice) { *device = current() as CUdevice }
    fn cuCtxSetCurrent(context: CUcontext) { CURRENT.set(context.addr().checked_sub(1)) }
    fn cuCtxSynchronize() { machine.events.push(Event::SynchronizeDevice) }

    fn cuMemGetInfo_v2(free: *mut usize, total: *mut usize) {
        (*free, *total) = (machine.free_bytes(), TOTAL_BYTES);
    }
    fn cuMemAlloc_v2(address: *mut CUdeviceptr, bytes: usize) {
        *address = machine.allocate(bytes, Kind::Device)?;
    }
    fn cuMemFree_v2(address: CUdeviceptr) {
        machine.free(address, &[Kind::Device, Kind::Pooled, Kind::Managed], None);
    }
    fn cuMemAllocAsync(address: *mut CUdeviceptr, bytes: usize, stream: CUstream) {
        machine.stream(stream.addr());
        *address = machine.allocate(bytes, Kind::Pooled)?;
    }
    fn cuMemFreeAsync(address: CUdeviceptr, stream: CUstream) {
        machine.free(address, &[Kind::Pooled], Some(stream.addr()));
    }
    fn cuMemHostAlloc(address: Pointers, bytes: usize, flags: c_uint) {
        assert_eq!(flags, sys::CU_MEMHOSTALLOC_PORTABLE | sys::CU_MEMHOSTALLOC_DEVICEMAP);
        *address = machine.allocate(bytes, Kind::Pinned)? as _;
    }
    fn cuMemAllocManaged(address: *mut CUdeviceptr, bytes: usize, flags: c_uint) {
        assert_eq!(flags, sys::CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as c_uint);
        *address = machine.allocate(bytes, Kind::Managed)?;
    }
    fn cuMemHostRegister_v2(address: *mut c_void, bytes: usize, flags: c_uint) { machine.pin(address as u64, true)? }
    fn cuMemHostUnregister(address: *mut c_void) { machine.pin(address as u64, false)? }
    fn cuMemHostGetDevicePointer_v2(mapped: *mut CUdeviceptr, address: *mut c_void, flags: c_uint) {
        *mapped = machine.mapped(address as u64)?;
    }
    fn cuMemFreeHost(address: *mut c_void) { machine.free(address as u64, &[Kind::Pinned], None) }
    fn cuMemcpyHtoDAsync_v2(to: CUdeviceptr, from: *const c_void, bytes: usize, stream: CUstream) {
        machine.copy((to, Side::Device), (from as u64, Side::Host), bytes, stream.addr())?;
    }
    fn cuMemcpyDtoHAsync_v2(to: *mut c_void, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        machine.copy((to as u64, Side::Host), (from, Side::Device), bytes, stream.addr())?;
    }
    fn cuMemcpyDtoDAsync_v2(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        machine.copy((to, Side::Device), (from, Side::Device), bytes, stream.addr())?;
    }
    fn cuMemcpyAsync(to: CUdeviceptr, from: CUdeviceptr, bytes: usize, stream: CUstream) {
        machine.copy((to, Side::Anywhere), (from, Side::Anywhere), bytes, stream.addr())?;
    }
    fn cuMemsetD8Async(at: CUdeviceptr, value: c_uchar, count: usize, stream: CUstream) {
        machine.fill(at, &[value], count, stream.addr())?;
    }
    fn cuMemsetD16Async(at: CUdeviceptr, value: c_ushort, count: usize, stream: CUstream) {
        machine.fill(at, &value.to_le_bytes(), count, stream.addr())?;
    }
    fn cuMemsetD32Async(at: CUdeviceptr, value: c_uint, count: usize, stream: CUstream) {
        machine.fill(at, &value.to_le_bytes(), count, stream.addr())?;
    }

    fn cuStreamCreate(stream: *mut CUstream, flags: c_uint) {
        *stream = handle(machine.create_stream());
    }
    fn cuStreamDestroy_v2(stream: CUstream) { machine.destroy(stream.addr()) }
    fn cuStreamSynchronize(stream: CUstream) { machine.synchronize(stream.addr())? }
    fn cuStreamQuery(stream: CUstream) { machine.stream(stream.addr()); }
    fn cuStreamWaitEvent(stream: CUstream, event: CUevent, flags: c_uint) {
        machine.wait(stream.addr(), event.addr());
    }
    fn cuEventCreate(event: *mut CUevent, flags: c_uint) {
        let untimed = sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as c_uint;
        *event = handle(machine.create_event(flags & untimed == 0));
    }
    fn cuEventRecord(event: CUevent, stream: CUstream) {
        machine.record(event.addr(), stream.addr())?;
    }
    fn cuEventQuery(event: CUevent) { machine.query_event(event.addr())? }
    fn cuEventSynchronize(event: CUevent) { machine.synchronize_event(event.addr()) }
    fn cuEventDestroy_v2(event: CUevent) { machine.destroy(event.addr()) }

    fn cuStreamBeginCapture_v2(stream: CUstream, mode: CUstreamCaptureMode) {
        machine.begin_capture(stream.addr())?;
    }
    fn cuStreamEndCapture(stream: CUstream, graph: *mut CUgraph) {
        *graph = handle(machine.end_capture(stream.addr())?);
    }
    fn cuGraphInstantiateWithFlags(instance: *mut CUgraphExec, graph: CUgraph, flags: c_ulonglong) {
        *instance = handle(machine.instantiate(graph.addr())?);
    }
    fn cuGraphLaunch(instance: CUgraphExec, stream: CUstream) {
        machine.launch_graph(instance.addr(), stream.addr())?;
    }
    fn cuGraphDestroy(graph: CUgraph) { machine.destroy(graph.addr()) }
    fn cuGraphExecDestroy(instance: CUgraphExec) { machine.destroy(instance.addr()) }

    fn cuModuleLoadDataEx(
        module: *mut CUmodule, start: *const c_void,
        count: c_uint, options: *mut CUjit_option, values: Pointers
    ) {
        let image = image::read(start);
        if let Err((status, log)) = compile(machine, &image) {
            let options = slice::from_raw_parts(options, count as usize);
            let value = |option| *values.add(options.iter().position(|it| *it == option).unwrap());
            let size = value(CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES).addr();
            write_text(value(CUjit_option::CU_JIT_ERROR_LOG_BUFFER), size, &log);
            return Err(status as u32);
        }
        *module = handle(machine.load(image));
    }
    fn cuModuleLoadData(module: *mut CUmodule, start: *const c_void) {
        *module = handle(machine.load(image::read(start)));
    }
    fn cuModuleUnload(module: CUmodule) { machine.destroy(module.addr()) }
    fn cuModuleGetFunction(function: *mut CUfunction, module: CUmodule, symbol: *const c_char) {
        *function = handle(machine.find(module.addr(), symbol)?);
    }
    fn cuModuleGetGlobal_v2(
        address: *mut CUdeviceptr, bytes: *mut usize, module: CUmodule, symbol: *const c_char
    ) {
        (*address, *bytes) = machine.variable(module.addr(), symbol)?;
    }
    fn cuOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: *mut c_int, of: CUfunction, threads: c_int, shared_bytes: usize
    ) {
        let granted = machine.function(of.addr()).shared_bytes.unwrap_or(DEFAULT_SHARED_BYTES);
        let fits = shared_bytes <= granted as usize;
        *blocks = if fits { machine.occupancy(of.addr(), threads as u32)? as c_int } else { 0 };
    }
    fn cuFuncGetAttribute(value: *mut c_int, attribute: CUfunction_attribute, of: CUfunction) {
        assert_eq!(attribute, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
        *value = machine.function(of.addr()).kernel.max_threads as c_int;
    }
    fn cuFuncSetAttribute(of: CUfunction, attribute: CUfunction_attribute, value: c_int) {
        let function = machine.function(of.addr());
        match (attribute, value as u32) {
            (CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes @ ..=MOST_SHARED_BYTES) => {
                function.shared_bytes = Some(bytes);
            }
            (CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1) => {
                function.large_clusters = true;
            }
            _ => return Err(INVALID_VALUE),
        }
    }

    fn cuLaunchKernel(
        function: CUfunction,
        gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint,
        shared_bytes: c_uint, stream: CUstream, params: Pointers, extra: Pointers
    ) {
        assert!(extra.is_null());
        if machine.ignores_launches {
            return Ok(());
        }
        let (grid, block, stream) = ([gx, gy, gz], [bx, by, bz], stream.addr());
        let shape = Launched { grid, block, shared_bytes, stream, ..Launched::default() };
        launch(machine, function, shape, params)?;
    }
    fn cuLaunchCooperativeKernel(
        function: CUfunction,
        gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint,
        shared_bytes: c_uint, stream: CUstream, params: Pointers
    ) {
        let (grid, block, stream) = ([gx, gy, gz], [bx, by, bz], stream.addr());
        let shape = Launched { grid, block, shared_bytes, stream, ..Launched::default() };
        launch(machine, function, Launched { is_cooperative: true, ..shape }, params)?;
    }
    fn cuLaunchKernelEx(
        config: *const CUlaunchConfig, function: CUfunction, params: Pointers, extra: Pointers
    ) {
        assert!(extra.is_null());
        let config = &*config;
        let [attribute] = slice::from_raw_parts(config.attrs, config.numAttrs as usize) else {
            panic!("the launch has {} attributes", config.numAttrs);
        };
        assert_eq!(attribute.id, CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
        let cluster = attribute.value.clusterDim;
        let shape = Launched {
            grid: [config.gridDimX, config.gridDimY, config.gridDimZ],
            block: [config.blockDimX, config.blockDimY, config.blockDimZ],
            cluster: Some([cluster.x, cluster.y, cluster.z]),
            shared_bytes: config.sharedMemBytes,
            stream: config.hStream.addr(),
            ..Launched::default()
        };
        launch(machine, function, shape, params)?;
    }
}

// cudarc declares only the later form of this one for CUDA 13, whose drivers have both.
export! {
    machine;

    fn cuEventElapsedTime(millis: *mut f32, start: CUevent, end: CUevent) {
        *millis = machine.elapsed(start.addr(), end.addr())?;
    }
}

fn device_attribute(attribute: CUdevice_attribute, chip: u32) -> Option<u32> {
    Some(match attribute {
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR => chip / 10,
        CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR => chip % 10,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X => i32::MAX as u32,
        CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y | CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z => 65535,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X | CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y => 1024,
        CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z => 64,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK => 1024,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK => DEFAULT_SHARED_BYTES,
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN => MOST_SHARED_BYTES,
        CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT => MULTIPROCESSORS,
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR => MULTIPROCESSOR_THREADS,
        CU_DEVICE_ATTRIBUTE_WARP_SIZE => 32,
        CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE => 40 << 20,
        CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH => 1,
        _ => return None,
    })
}

/// Whether the image runs on the current device. An error has the compiler's log.
fn compile(machine: &Machine, image: &image::Image) -> Result<(), (CUresult, String)> {
    let (device, known) = (machine.nvidia[current()], machine.cuda.1);
    let name = image.target.strip_prefix("sm_").expect("the image is for an NVIDIA GPU");
    let chip: u32 = name.trim_end_matches(['a', 'f']).parse().unwrap();
    let runs = match image.ptx_version {
        Some(version) if version > known => {
            let log = format!("Unsupported .version {version}; current version is {known}");
            return Err((CUDA_ERROR_UNSUPPORTED_PTX_VERSION, log));
        }
        Some(_) if name.ends_with('a') => chip == device,
        Some(_) if !name.ends_with('f') => chip <= device,
        None if image.format == "fatbin" => chip <= device,
        _ => chip <= device && chip / 10 == device / 10,
    };
    if runs { Ok(()) } else { Err((CUDA_ERROR_NO_BINARY_FOR_GPU, String::new())) }
}

/// # Safety
///
/// `params` has a pointer to each parameter of `function`.
unsafe fn launch(
    machine: &mut Machine,
    function: CUfunction,
    mut launch: Launched,
    params: Pointers,
) -> Result<(), u32> {
    let has_clusters = machine.nvidia[current()] >= 90;
    let found = machine.function(function.addr());
    let unasked = DEFAULT_SHARED_BYTES - SHARED_PADDING_BYTES;
    if launch.shared_bytes > found.shared_bytes.unwrap_or(unasked) {
        return Err(INVALID_VALUE);
    }
    if let Some(cluster) = launch.cluster.or(found.kernel.cluster) {
        let fits = has_clusters
            && found.kernel.cluster.is_none_or(|only| only == cluster)
            && cluster.iter().product::<u32>() <= if found.large_clusters { 16 } else { 8 }
            && launch.grid.iter().zip(cluster).all(|(blocks, size)| blocks.is_multiple_of(size));
        if !fits {
            return Err(CUDA_ERROR_INVALID_CLUSTER_SIZE as u32);
        }
    }
    for (index, param) in found.kernel.params.iter().enumerate() {
        // SAFETY: the caller says so.
        let bytes = unsafe { slice::from_raw_parts((*params.add(index)).cast(), param.len()) };
        launch.params.push(bytes.to_vec());
    }
    machine.launch(function.addr(), launch)
}
