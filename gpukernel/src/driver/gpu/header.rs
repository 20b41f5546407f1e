//! What we use of `cuda.h` and `hip_runtime_api.h`. HIP follows CUDA so closely that most functions
//! differ in nothing but their names.
//!
//! The tests include this file with macros of their own, to compare it with both headers.

use std::ffi::{c_char, c_int, c_uint, c_void};

/// A pointer that only the driver follows.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub(crate) struct Handle(pub(crate) usize);

pub(crate) type Pointers = *mut *mut c_void;

// Each has its name and value in CUDA, then in HIP. `_` stands where a vendor has none.
constants! {
    NO_DEVICE = CUDA_ERROR_NO_DEVICE 100 | hipErrorNoDevice 100;
    NOT_READY = CUDA_ERROR_NOT_READY 600 | hipErrorNotReady 600;
    NON_BLOCKING = CU_STREAM_NON_BLOCKING 1 | hipStreamNonBlocking 1;
    UNTIMED = CU_EVENT_DISABLE_TIMING 2 | hipEventDisableTiming 2;
    PORTABLE = CU_MEMHOSTALLOC_PORTABLE 1 | hipHostMallocPortable 1;
    MAPPED = CU_MEMHOSTALLOC_DEVICEMAP 2 | hipHostMallocMapped 2;
    ATTACHED = CU_MEM_ATTACH_GLOBAL 1 | hipMemAttachGlobal 1;
    RELAXED_CAPTURE = CU_STREAM_CAPTURE_MODE_RELAXED 2 | hipStreamCaptureModeRelaxed 2;
    ANY_DIRECTION = _ 0 | hipMemcpyDefault 4;

    GRID_X = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X 5 | hipDeviceAttributeMaxGridDimX 29;
    GRID_Y = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y 6 | hipDeviceAttributeMaxGridDimY 30;
    GRID_Z = CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z 7 | hipDeviceAttributeMaxGridDimZ 31;
    BLOCK_X = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X 2 | hipDeviceAttributeMaxBlockDimX 26;
    BLOCK_Y = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y 3 | hipDeviceAttributeMaxBlockDimY 27;
    BLOCK_Z = CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z 4 | hipDeviceAttributeMaxBlockDimZ 28;
    BLOCK_THREADS = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK 1
        | hipDeviceAttributeMaxThreadsPerBlock 56;
    BLOCK_SHARED = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK 8
        | hipDeviceAttributeMaxSharedMemoryPerBlock 74;
    BLOCK_SHARED_IF_ASKED = CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN 97 | _ 0;
    MULTIPROCESSORS = CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT 16
        | hipDeviceAttributeMultiprocessorCount 63;
    MULTIPROCESSOR_THREADS = CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR 39
        | hipDeviceAttributeMaxThreadsPerMultiProcessor 57;
    SUBGROUP_SIZE = CU_DEVICE_ATTRIBUTE_WARP_SIZE 10 | hipDeviceAttributeWarpSize 87;
    L2_BYTES = CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE 38 | hipDeviceAttributeL2CacheSize 19;
    COOPERATES = CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH 95 | hipDeviceAttributeCooperativeLaunch 10;
    HAS_POOLS = CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED 115
        | hipDeviceAttributeMemoryPoolsSupported 88;
    MAJOR = CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR 75 | _ 0;
    MINOR = CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR 76 | _ 0;

    KERNEL_THREADS = CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK 0
        | HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK 0;
    KERNEL_SHARED = CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES 8 | _ 0;
    LARGE_CLUSTERS = CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED 14 | _ 0;
    CLUSTER_SIZE = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION 4 | _ 0;
    ARGUMENTS = _ 0 | HIP_LAUNCH_PARAM_BUFFER_POINTER 1;
    ARGUMENT_BYTES = _ 0 | HIP_LAUNCH_PARAM_BUFFER_SIZE 2;
    NO_MORE = _ 0 | HIP_LAUNCH_PARAM_END 3;
    LOG = CU_JIT_ERROR_LOG_BUFFER 5 | _ 0;
    LOG_BYTES = CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES 6 | _ 0;
}

/// The functions that fill in a `hipDeviceProp_t`, with the offset of its `gcnArchName`: as of
/// ROCm 6, and before.
pub(crate) const PROPERTIES: [(&str, usize); 2] =
    [("hipGetDevicePropertiesR0600", 1160), ("hipGetDeviceProperties", 396)];

functions! {
    fn version(version: &mut c_int) = cuDriverGetVersion | hipRuntimeGetVersion;
    fn count_devices(count: &mut c_int) = _ | hipGetDeviceCount;
    fn set_device(device: c_int) = _ | hipSetDevice;
    fn context(context: &mut Handle) = cuCtxGetCurrent | _;
    fn device_of_context(device: &mut c_int) = cuCtxGetDevice | _;
    fn set_context(context: Handle) = cuCtxSetCurrent | _;
    fn attribute(value: &mut c_uint, which: c_uint, device: c_int)
        = cuDeviceGetAttribute | hipDeviceGetAttribute;
    fn synchronize() = cuCtxSynchronize | hipDeviceSynchronize;

    fn memory_info(free: &mut usize, total: &mut usize) = cuMemGetInfo_v2 | hipMemGetInfo;
    fn allocate(address: &mut u64, bytes: usize) = cuMemAlloc_v2 | hipMalloc;
    fn free(address: u64) = cuMemFree_v2 | hipFree;
    fn allocate_on(address: &mut u64, bytes: usize, on: Handle) = cuMemAllocAsync | hipMallocAsync;
    fn free_on(address: u64, on: Handle) = cuMemFreeAsync | hipFreeAsync;
    fn allocate_pinned(address: &mut u64, bytes: usize, flags: c_uint)
        = cuMemHostAlloc | hipHostMalloc;
    fn allocate_managed(address: &mut u64, bytes: usize, flags: c_uint)
        = cuMemAllocManaged | hipMallocManaged;
    fn pin(address: u64, bytes: usize, flags: c_uint) = cuMemHostRegister_v2 | hipHostRegister;
    fn unpin(address: u64) = cuMemHostUnregister | hipHostUnregister;
    fn mapped(on_device: &mut u64, address: u64, flags: c_uint)
        = cuMemHostGetDevicePointer_v2 | hipHostGetDevicePointer;
    fn free_pinned(address: u64) = cuMemFreeHost | hipHostFree;

    fn copy_in(to: u64, from: u64, bytes: usize, on: Handle)
        = cuMemcpyHtoDAsync_v2 | hipMemcpyHtoDAsync;
    fn copy_out(to: u64, from: u64, bytes: usize, on: Handle)
        = cuMemcpyDtoHAsync_v2 | hipMemcpyDtoHAsync;
    fn copy_within(to: u64, from: u64, bytes: usize, on: Handle)
        = cuMemcpyDtoDAsync_v2 | hipMemcpyDtoDAsync;
    fn copy(to: u64, from: u64, bytes: usize, on: Handle) = cuMemcpyAsync | _;
    fn copy_by_kind(to: u64, from: u64, bytes: usize, kind: c_uint, on: Handle) = _ | hipMemcpyAsync;
    fn fill_8(at: u64, value: u8, count: usize, on: Handle) = cuMemsetD8Async | hipMemsetD8Async;
    fn fill_16(at: u64, value: u16, count: usize, on: Handle) = cuMemsetD16Async | hipMemsetD16Async;
    fn fill_32(at: u64, value: u32, count: usize, on: Handle) = cuMemsetD32Async | hipMemsetD32Async;

    fn create_stream(stream: &mut Handle, flags: c_uint) = cuStreamCreate | hipStreamCreateWithFlags;
    fn destroy_stream(stream: Handle) = cuStreamDestroy_v2 | hipStreamDestroy;
    fn query_stream(stream: Handle) = cuStreamQuery | hipStreamQuery;
    fn synchronize_stream(stream: Handle) = cuStreamSynchronize | hipStreamSynchronize;
    fn wait(stream: Handle, event: Handle, flags: c_uint) = cuStreamWaitEvent | hipStreamWaitEvent;
    fn create_event(event: &mut Handle, flags: c_uint) = cuEventCreate | hipEventCreateWithFlags;
    fn destroy_event(event: Handle) = cuEventDestroy_v2 | hipEventDestroy;
    fn record(event: Handle, on: Handle) = cuEventRecord | hipEventRecord;
    fn query_event(event: Handle) = cuEventQuery | hipEventQuery;
    fn synchronize_event(event: Handle) = cuEventSynchronize | hipEventSynchronize;
    fn elapsed(millis: &mut f32, start: Handle, end: Handle)
        = cuEventElapsedTime | hipEventElapsedTime;

    fn begin_capture(stream: Handle, mode: c_uint) = cuStreamBeginCapture_v2 | hipStreamBeginCapture;
    fn end_capture(stream: Handle, graph: &mut Handle) = cuStreamEndCapture | hipStreamEndCapture;
    fn destroy_graph(graph: Handle) = cuGraphDestroy | hipGraphDestroy;
    fn instantiate(instance: &mut Handle, graph: Handle, flags: u64)
        = cuGraphInstantiateWithFlags | hipGraphInstantiateWithFlags;
    fn launch_graph(instance: Handle, on: Handle) = cuGraphLaunch | hipGraphLaunch;
    fn destroy_instance(instance: Handle) = cuGraphExecDestroy | hipGraphExecDestroy;

    fn load(module: &mut Handle, image: *const c_void) = _ | hipModuleLoadData;
    fn load_with(
        module: &mut Handle, image: *const c_void,
        count: c_uint, options: *mut c_uint, values: Pointers
    ) = cuModuleLoadDataEx | _;
    fn unload(module: Handle) = cuModuleUnload | hipModuleUnload;
    fn global(address: &mut u64, bytes: &mut usize, module: Handle, symbol: *const c_char)
        = cuModuleGetGlobal_v2 | hipModuleGetGlobal;
    fn function(function: &mut Handle, module: Handle, symbol: *const c_char)
        = cuModuleGetFunction | hipModuleGetFunction;
    fn function_attribute(value: &mut c_uint, which: c_uint, of: Handle)
        = cuFuncGetAttribute | hipFuncGetAttribute;
    fn set_function_attribute(of: Handle, which: c_uint, value: c_uint) = cuFuncSetAttribute | _;
    fn occupancy(blocks: &mut c_uint, of: Handle, threads: c_uint, shared_bytes: usize)
        = cuOccupancyMaxActiveBlocksPerMultiprocessor
        | hipModuleOccupancyMaxActiveBlocksPerMultiprocessor;

    fn launch(
        function: Handle,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, on: Handle, params: Pointers, extra: Pointers
    ) = cuLaunchKernel | hipModuleLaunchKernel;
    fn launch_cooperative(
        function: Handle,
        grid_x: c_uint, grid_y: c_uint, grid_z: c_uint,
        block_x: c_uint, block_y: c_uint, block_z: c_uint,
        shared_bytes: c_uint, on: Handle, params: Pointers
    ) = cuLaunchCooperativeKernel | hipModuleLaunchCooperativeKernel;
    fn launch_with(config: *const c_void, function: Handle, params: Pointers, extra: Pointers)
        = cuLaunchKernelEx | _;
}
