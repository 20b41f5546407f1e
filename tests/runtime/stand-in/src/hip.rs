//! The functions of `libamdhip64`. Their signatures and constants are the run time's own, which a
//! test compares with `hip_runtime_api.h`.

#![expect(non_upper_case_globals)]

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_void};
use std::ptr::without_provenance_mut;
use std::slice;

use self::header::*;
use crate::state::{CURRENT, INVALID_VALUE, Object, current, write_text};
use crate::{Event, Launched, image};

const NO_BINARY_FOR_GPU: u32 = 209;
const SHARED_BYTES: u32 = 64 * 1024;

/// Checks that we export each function that the run time declares, with that signature.
macro_rules! functions {
    ($(fn $name:ident($($argument:ident: $type:ty),*);)*) => {$(
        const _: unsafe extern "C" fn($($type),*) -> hipError_t = super::$name;
    )*};
}

#[path = "../../../../gpukernel/src/driver/hip/api/header.rs"]
#[allow(unfulfilled_lint_expectations, reason = "the functions' names make no items here")]
mod header;

export! {
    machine;

    fn hipRuntimeGetVersion(version: &mut c_int) { *version = machine.hip }
    fn hipGetDeviceCount(count: &mut c_int) {
        *count = machine.amd.len() as c_int;
        machine.amd.first().ok_or(hipErrorNoDevice)?;
    }
    fn hipSetDevice(device: c_int) {
        assert!((device as usize) < machine.amd.len());
        CURRENT.set(Some(device as usize));
    }
    fn hipDeviceGetAttribute(value: &mut c_int, attribute: hipDeviceAttribute_t, device: c_int) {
        *value = match attribute {
            hipDeviceAttributeMaxGridDimX => i32::MAX,
            hipDeviceAttributeMaxGridDimY | hipDeviceAttributeMaxGridDimZ => 65536,
            hipDeviceAttributeMaxBlockDimX
            | hipDeviceAttributeMaxBlockDimY
            | hipDeviceAttributeMaxBlockDimZ
            | hipDeviceAttributeMaxThreadsPerBlock => 1024,
            hipDeviceAttributeMaxSharedMemoryPerBlock => SHARED_BYTES as c_int,
            _ => panic!("the stand-in has no attribute {attribute}"),
        }
    }
    fn hipGetDevicePropertiesR0600(properties: *mut c_void, device: c_int) {
        write_text(properties, 256, "Stand-in");
        write_text(properties.add(PROPERTIES[0].1), 256, machine.amd[device as usize]);
    }
    fn hipDeviceSynchronize() { machine.events.push(Event::SynchronizeDevice) }

    fn hipMalloc(address: &mut *mut c_void, bytes: usize) {
        *address = without_provenance_mut(machine.allocate(bytes)? as usize);
    }
    fn hipFree(address: *mut c_void) { machine.free(address as u64) }
    fn hipMemcpyHtoDAsync(to: hipDeviceptr_t, from: *const c_void, bytes: usize, stream: Handle) {
        from.copy_to(machine.memory(to as u64, bytes, stream.0).as_mut_ptr().cast(), bytes);
    }
    fn hipMemcpyDtoHAsync(to: *mut c_void, from: hipDeviceptr_t, bytes: usize, stream: Handle) {
        to.copy_from(machine.memory(from as u64, bytes, stream.0).as_ptr().cast(), bytes);
    }
    fn hipMemsetD8Async(at: hipDeviceptr_t, value: c_uchar, bytes: usize, stream: Handle) {
        machine.memory(at as u64, bytes, stream.0).fill(value);
    }

    fn hipStreamCreateWithFlags(stream: &mut Handle, flags: c_uint) {
        assert_eq!(flags, hipStreamNonBlocking);
        stream.0 = machine.create_stream();
    }
    fn hipStreamDestroy(stream: Handle) { machine.destroy(stream.0) }
    fn hipStreamSynchronize(stream: Handle) { machine.synchronize(stream.0) }
    fn hipStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) {
        assert_eq!(flags, 0);
        machine.wait(stream.0, event.0);
    }
    fn hipEventCreateWithFlags(event: &mut Handle, flags: c_uint) {
        assert_eq!(flags, hipEventDisableTiming);
        event.0 = machine.create(Object::Event(None));
    }
    fn hipEventRecord(event: Handle, stream: Handle) { machine.record(event.0, stream.0) }
    fn hipEventDestroy(event: Handle) { machine.destroy(event.0) }

    fn hipModuleLoadData(module: &mut Handle, start: *const c_void) {
        let image = image::read(start);
        // The processor, and each mode that the image states, must be the device's.
        let device: Vec<_> = machine.amd[current()].split(':').collect();
        if !image.target.split(':').all(|part| device.contains(&part)) {
            return Err(NO_BINARY_FOR_GPU);
        }
        module.0 = machine.load(image);
    }
    fn hipModuleUnload(module: Handle) { machine.destroy(module.0) }
    fn hipModuleGetFunction(function: &mut Handle, module: Handle, symbol: *const c_char) {
        function.0 = machine.find(module.0, symbol)?;
    }
    fn hipFuncGetAttribute(value: &mut c_int, attribute: hipFunction_attribute, of: Handle) {
        assert_eq!(attribute, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
        *value = machine.function(of.0).kernel.max_threads as c_int;
    }

    fn hipModuleLaunchKernel(
        function: Handle,
        gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint,
        shared_bytes: c_uint, stream: Handle, params: *mut *mut c_void, extra: *mut *const c_void
    ) {
        assert!(params.is_null());
        let [pointer_key, start, size_key, size, end] = *extra.cast::<[*const c_void; 5]>();
        assert_eq!(
            [pointer_key, size_key, end].map(<*const c_void>::addr),
            [HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_END]
        );
        let arguments = slice::from_raw_parts(start.cast::<u8>(), *size.cast());
        let declared = &machine.function(function.0).kernel.params;
        assert_eq!(arguments.len(), declared.last().map_or(0, |last| last.end));
        let params = declared.iter().map(|param| arguments[param.clone()].to_vec()).collect();
        if shared_bytes > SHARED_BYTES {
            return Err(INVALID_VALUE);
        }
        let (grid, block, stream) = ([gx, gy, gz], [bx, by, bz], stream.0);
        let launch = Launched { grid, block, shared_bytes, stream, params, ..Launched::default() };
        machine.launch(function.0, launch)?;
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(status: hipError_t) -> *const c_char {
    format!("hipError{status}\0").leak().as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(_: hipError_t) -> *const c_char {
    crate::DESCRIPTION.as_ptr()
}
