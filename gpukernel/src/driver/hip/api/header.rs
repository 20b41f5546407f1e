//! What we use of `hip_runtime_api.h`, under the names that it has there.
//!
//! The tests include this file with a `functions!` of their own, to compare it with the real header
//! and to build their stand-in driver to it.

#![expect(non_camel_case_types, non_snake_case, non_upper_case_globals)]

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_void};

/// A pointer that only HIP follows.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(transparent)]
pub(crate) struct Handle(pub(crate) usize);

pub(crate) type hipStream_t = Handle;
pub(crate) type hipEvent_t = Handle;
pub(crate) type hipModule_t = Handle;
pub(crate) type hipFunction_t = Handle;
pub(crate) type hipDeviceptr_t = *mut c_void;
pub(crate) type hipError_t = c_uint;
pub(crate) type hipDeviceAttribute_t = c_uint;
pub(crate) type hipFunction_attribute = c_uint;

pub(crate) const hipErrorNoDevice: hipError_t = 100;
pub(crate) const hipStreamNonBlocking: c_uint = 1;
pub(crate) const hipEventDisableTiming: c_uint = 2;

pub(crate) const hipDeviceAttributeMaxBlockDimX: hipDeviceAttribute_t = 26;
pub(crate) const hipDeviceAttributeMaxBlockDimY: hipDeviceAttribute_t = 27;
pub(crate) const hipDeviceAttributeMaxBlockDimZ: hipDeviceAttribute_t = 28;
pub(crate) const hipDeviceAttributeMaxGridDimX: hipDeviceAttribute_t = 29;
pub(crate) const hipDeviceAttributeMaxGridDimY: hipDeviceAttribute_t = 30;
pub(crate) const hipDeviceAttributeMaxGridDimZ: hipDeviceAttribute_t = 31;
pub(crate) const hipDeviceAttributeMaxThreadsPerBlock: hipDeviceAttribute_t = 56;
pub(crate) const hipDeviceAttributeMaxSharedMemoryPerBlock: hipDeviceAttribute_t = 74;

pub(crate) const HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: hipFunction_attribute = 0;

pub(crate) const HIP_LAUNCH_PARAM_BUFFER_POINTER: usize = 1;
pub(crate) const HIP_LAUNCH_PARAM_BUFFER_SIZE: usize = 2;
pub(crate) const HIP_LAUNCH_PARAM_END: usize = 3;

/// The functions that fill in a `hipDeviceProp_t`, with the offset of its `gcnArchName`: as of
/// ROCm 6, and before.
pub(crate) const PROPERTIES: [(&str, usize); 2] =
    [("hipGetDevicePropertiesR0600", 1160), ("hipGetDeviceProperties", 396)];

functions! {
    fn hipRuntimeGetVersion(runtimeVersion: &mut c_int);
    fn hipGetDeviceCount(count: &mut c_int);
    fn hipSetDevice(deviceId: c_int);
    fn hipDeviceGetAttribute(pi: &mut c_int, attr: hipDeviceAttribute_t, deviceId: c_int);
    fn hipDeviceSynchronize();
    fn hipMalloc(ptr: &mut *mut c_void, size: usize);
    fn hipFree(ptr: *mut c_void);
    fn hipMemcpyHtoDAsync(
        dst: hipDeviceptr_t, src: *const c_void, sizeBytes: usize, stream: hipStream_t
    );
    fn hipMemcpyDtoHAsync(
        dst: *mut c_void, src: hipDeviceptr_t, sizeBytes: usize, stream: hipStream_t
    );
    fn hipMemsetD8Async(dest: hipDeviceptr_t, value: c_uchar, count: usize, stream: hipStream_t);
    fn hipStreamCreateWithFlags(stream: &mut hipStream_t, flags: c_uint);
    fn hipStreamDestroy(stream: hipStream_t);
    fn hipStreamSynchronize(stream: hipStream_t);
    fn hipStreamWaitEvent(stream: hipStream_t, event: hipEvent_t, flags: c_uint);
    fn hipEventCreateWithFlags(event: &mut hipEvent_t, flags: c_uint);
    fn hipEventRecord(event: hipEvent_t, stream: hipStream_t);
    fn hipEventDestroy(event: hipEvent_t);
    fn hipModuleLoadData(module: &mut hipModule_t, image: *const c_void);
    fn hipModuleUnload(module: hipModule_t);
    fn hipModuleGetFunction(
        function: &mut hipFunction_t, module: hipModule_t, kname: *const c_char
    );
    fn hipFuncGetAttribute(value: &mut c_int, attrib: hipFunction_attribute, hfunc: hipFunction_t);
    fn hipModuleLaunchKernel(
        f: hipFunction_t,
        gridDimX: c_uint, gridDimY: c_uint, gridDimZ: c_uint,
        blockDimX: c_uint, blockDimY: c_uint, blockDimZ: c_uint,
        sharedMemBytes: c_uint, stream: hipStream_t,
        kernelParams: *mut *mut c_void, extra: *mut *const c_void
    );
}
