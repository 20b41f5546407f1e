//! The functions of `libamdhip64`, written from `hip_runtime_api.h`. A test compares the run time's own
//! declarations with that header.

use std::ffi::{c_char, c_int, c_uchar, c_uint, c_ushort, c_void};
use std::slice;

use crate::memory::{Kind, Side, TOTAL_BYTES};
use crate::state::{
    CURRENT, INVALID_VALUE, MULTIPROCESSOR_THREADS, MULTIPROCESSORS, NO_DEVICE, current, write_text,
};
use crate::{Event, Launched, image};

const NO_BINARY_FOR_GPU: u32 = 209;
const SHARED_BYTES: u32 = 64 * 1024;

type Handle = usize;

export! {
    machine;

    fn hipRuntimeGetVersion(version: &mut c_int) { *version = machine.hip }
    fn hipGetDeviceCount(count: &mut c_int) {
        *count = machine.amd.len() as c_int;
        machine.amd.first().ok_or(NO_DEVICE)?;
    }
    fn hipSetDevice(device: c_int) {
        assert!((device as usize) < machine.amd.len());
        CURRENT.set(Some(device as usize));
    }
    fn hipDeviceGetAttribute(value: &mut c_uint, attribute: c_uint, device: c_int) {
        *value = match attribute {
            10 => 1,                           // CooperativeLaunch
            19 => 4 << 20,                     // L2CacheSize
            26..=28 | 56 => 1024,              // MaxBlockDim, MaxThreadsPerBlock
            29 => i32::MAX as u32,             // MaxGridDimX
            30 | 31 => 65536,                  // MaxGridDimY, MaxGridDimZ
            57 => MULTIPROCESSOR_THREADS,      // MaxThreadsPerMultiProcessor
            63 => MULTIPROCESSORS,             // MultiprocessorCount
            74 => SHARED_BYTES,                // MaxSharedMemoryPerBlock
            87 => 64,                          // WarpSize
            88 => (!machine.lacks_pools).into(), // MemoryPoolsSupported
            _ => panic!("the stand-in has no attribute {attribute}"),
        }
    }
    fn hipGetDevicePropertiesR0600(properties: *mut c_void, device: c_int) {
        const GCN_ARCH_NAME: usize = 1160;
        write_text(properties, 256, "Stand-in");
        write_text(properties.add(GCN_ARCH_NAME), 256, machine.amd[device as usize]);
    }
    fn hipDeviceSynchronize() { machine.events.push(Event::SynchronizeDevice) }

    fn hipMemGetInfo(free: &mut usize, total: &mut usize) {
        (*free, *total) = (machine.free_bytes(), TOTAL_BYTES);
    }
    fn hipMalloc(address: &mut u64, bytes: usize) { *address = machine.allocate(bytes, Kind::Device)? }
    fn hipFree(address: u64) { machine.free(address, &[Kind::Device, Kind::Pooled, Kind::Managed], None) }
    fn hipMallocAsync(address: &mut u64, bytes: usize, stream: Handle) {
        machine.stream(stream);
        *address = machine.allocate(bytes, Kind::Pooled)?;
    }
    fn hipFreeAsync(address: u64, stream: Handle) { machine.free(address, &[Kind::Pooled], Some(stream)) }
    fn hipHostMalloc(address: &mut u64, bytes: usize, flags: c_uint) {
        *address = machine.allocate(bytes, Kind::Pinned)?;
    }
    fn hipMallocManaged(address: &mut u64, bytes: usize, flags: c_uint) {
        assert_eq!(flags, 1, "it is not `hipMemAttachGlobal`");
        *address = machine.allocate(bytes, Kind::Managed)?;
    }
    fn hipHostRegister(address: u64, bytes: usize, flags: c_uint) { machine.pin(address, true)? }
    fn hipHostUnregister(address: u64) { machine.pin(address, false)? }
    fn hipHostGetDevicePointer(mapped: &mut u64, address: u64, flags: c_uint) { *mapped = machine.mapped(address)? }
    fn hipHostFree(address: u64) { machine.free(address, &[Kind::Pinned], None) }
    fn hipMemcpyHtoDAsync(to: u64, from: u64, bytes: usize, stream: Handle) {
        machine.copy((to, Side::Device), (from, Side::Host), bytes, stream)?;
    }
    fn hipMemcpyDtoHAsync(to: u64, from: u64, bytes: usize, stream: Handle) {
        machine.copy((to, Side::Host), (from, Side::Device), bytes, stream)?;
    }
    fn hipMemcpyDtoDAsync(to: u64, from: u64, bytes: usize, stream: Handle) {
        machine.copy((to, Side::Device), (from, Side::Device), bytes, stream)?;
    }
    fn hipMemcpyAsync(to: u64, from: u64, bytes: usize, kind: c_uint, stream: Handle) {
        assert_eq!(kind, 4, "it is not `hipMemcpyDefault`");
        machine.copy((to, Side::Anywhere), (from, Side::Anywhere), bytes, stream)?;
    }
    fn hipMemsetD8Async(at: u64, value: c_uchar, count: usize, stream: Handle) {
        machine.fill(at, &[value], count, stream)?;
    }
    fn hipMemsetD16Async(at: u64, value: c_ushort, count: usize, stream: Handle) {
        machine.fill(at, &value.to_le_bytes(), count, stream)?;
    }
    fn hipMemsetD32Async(at: u64, value: c_int, count: usize, stream: Handle) {
        machine.fill(at, &value.to_le_bytes(), count, stream)?;
    }

    fn hipStreamCreateWithFlags(stream: &mut Handle, flags: c_uint) {
        assert!(flags <= 1, "it is neither `hipStreamDefault` nor `hipStreamNonBlocking`");
        *stream = machine.create_stream();
    }
    fn hipStreamDestroy(stream: Handle) { machine.destroy(stream) }
    fn hipStreamSynchronize(stream: Handle) { machine.synchronize(stream)? }
    fn hipStreamQuery(stream: Handle) { machine.stream(stream); }
    fn hipStreamWaitEvent(stream: Handle, event: Handle, flags: c_uint) {
        assert_eq!(flags, 0);
        machine.wait(stream, event);
    }
    fn hipEventCreateWithFlags(event: &mut Handle, flags: c_uint) {
        const DISABLE_TIMING: c_uint = 2;
        *event = machine.create_event(flags & DISABLE_TIMING == 0);
    }
    fn hipEventRecord(event: Handle, stream: Handle) { machine.record(event, stream)? }
    fn hipEventQuery(event: Handle) { machine.query_event(event)? }
    fn hipEventSynchronize(event: Handle) { machine.synchronize_event(event) }
    fn hipEventElapsedTime(millis: &mut f32, start: Handle, end: Handle) {
        *millis = machine.elapsed(start, end)?;
    }
    fn hipEventDestroy(event: Handle) { machine.destroy(event) }

    fn hipStreamBeginCapture(stream: Handle, mode: c_uint) { machine.begin_capture(stream)? }
    fn hipStreamEndCapture(stream: Handle, graph: &mut Handle) { *graph = machine.end_capture(stream)? }
    fn hipGraphInstantiateWithFlags(instance: &mut Handle, graph: Handle, flags: u64) {
        *instance = machine.instantiate(graph)?;
    }
    fn hipGraphLaunch(instance: Handle, stream: Handle) { machine.launch_graph(instance, stream)? }
    fn hipGraphDestroy(graph: Handle) { machine.destroy(graph) }
    fn hipGraphExecDestroy(instance: Handle) { machine.destroy(instance) }

    fn hipModuleLoadData(module: &mut Handle, start: *const c_void) {
        let image = image::read(start);
        // The processor, and each mode that the image states, must be the device's.
        let device: Vec<_> = machine.amd[current()].split(':').collect();
        if !image.target.split(':').all(|part| device.contains(&part)) {
            return Err(NO_BINARY_FOR_GPU);
        }
        *module = machine.load(image);
    }
    fn hipModuleUnload(module: Handle) { machine.destroy(module) }
    fn hipModuleGetGlobal(address: &mut u64, bytes: &mut usize, module: Handle, symbol: *const c_char) {
        (*address, *bytes) = machine.variable(module, symbol)?;
    }
    fn hipModuleGetFunction(function: &mut Handle, module: Handle, symbol: *const c_char) {
        *function = machine.find(module, symbol)?;
    }
    fn hipFuncGetAttribute(value: &mut c_uint, attribute: c_uint, of: Handle) {
        assert_eq!(attribute, 0, "it is not the most threads in a block");
        *value = machine.function(of).kernel.max_threads;
    }
    fn hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
        blocks: &mut c_uint, of: Handle, threads: c_uint, shared_bytes: usize
    ) {
        *blocks = machine.occupancy(of, threads)?;
    }

    fn hipModuleLaunchKernel(
        function: Handle,
        gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint,
        shared_bytes: c_uint, stream: Handle, params: *mut *mut c_void, extra: *mut *const c_void
    ) {
        assert!(params.is_null());
        if machine.ignores_launches {
            return Ok(());
        }
        let [pointer_key, start, size_key, size, end] = *extra.cast::<[*const c_void; 5]>();
        assert_eq!([pointer_key, size_key, end].map(<*const c_void>::addr), [1, 2, 3]);
        let arguments = slice::from_raw_parts(start.cast::<u8>(), *size.cast());
        // As some releases do, this reads on through the implicit arguments.
        let whole = slice::from_raw_parts(start.cast::<u8>(), arguments.len().next_multiple_of(8) + 256);
        assert!(whole[arguments.len()..].iter().all(|&byte| byte == 0));
        let declared = &machine.function(function).kernel.params;
        assert_eq!(arguments.len(), declared.last().map_or(0, |last| last.end));
        let params = declared.iter().map(|param| arguments[param.clone()].to_vec()).collect();
        if shared_bytes > SHARED_BYTES {
            return Err(INVALID_VALUE);
        }
        let (grid, block) = ([gx, gy, gz], [bx, by, bz]);
        let launch = Launched { grid, block, shared_bytes, stream, params, ..Launched::default() };
        machine.launch(function, launch)?;
    }
    fn hipModuleLaunchCooperativeKernel(
        function: Handle,
        gx: c_uint, gy: c_uint, gz: c_uint, bx: c_uint, by: c_uint, bz: c_uint,
        shared_bytes: c_uint, stream: Handle, params: *const *const u8
    ) {
        assert!(!machine.is_capturing(stream), "HIP would run it now, and leave it out of the graph");
        let declared = machine.function(function).kernel.params.iter().enumerate();
        let params = declared.map(|(at, it)| slice::from_raw_parts(*params.add(at), it.len()).to_vec());
        let (grid, block, params) = ([gx, gy, gz], [bx, by, bz], params.collect());
        let launch = Launched { grid, block, shared_bytes, stream, params, ..Launched::default() };
        machine.launch(function, Launched { is_cooperative: true, ..launch })?;
    }
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorName(status: c_uint) -> *const c_char {
    format!("hipError{status}\0").leak().as_ptr().cast()
}

#[unsafe(no_mangle)]
extern "C" fn hipGetErrorString(_: c_uint) -> *const c_char {
    crate::DESCRIPTION.as_ptr()
}
