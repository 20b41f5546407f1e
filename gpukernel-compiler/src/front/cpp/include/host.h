// The runtime API of the common core, as CUDA's or as HIP's. `runtime.h` defines it for
// `host-code`.
//
// Types have the vendors' own tags, so that a function has one symbol under their headers and
// these.

#pragma once

#include "base.h"
#include "names.h"
#include "vectors.h"

// NOLINTBEGIN(performance-enum-size): the sizes are the vendors'

#define __API_ERROR(name, number) __API(name) = number,
enum __API_EITHER(cudaError, hipError_t) { __API_ERRORS(__API_ERROR) };

#define __API_NUMBER(number, in_cuda, in_hip, field) __API_ATTRIBUTE(in_cuda, in_hip) = number,
enum __API_EITHER(cudaDeviceAttr, hipDeviceAttribute_t) { __API_ATTRIBUTES(__API_NUMBER) };

using __API(Stream_t) = struct __API_EITHER(CUstream_st, ihipStream_t) *;
using __API(Event_t) = struct __API_EITHER(CUevent_st, ihipEvent_t) *;

#ifdef __HIPCC__
constexpr hipError_t hipErrorOutOfMemory = hipErrorMemoryAllocation;
constexpr hipError_t hipErrorInvalidHandle = hipErrorInvalidResourceHandle;
constexpr hipError_t hipErrorNoBinaryForGpu = hipErrorNoKernelImageForDevice;
constexpr unsigned hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2;
using hipDeviceptr_t = void *;
// These are macros in HIP, where `hipStreamDefault` also serves as a null stream.
#define hipStreamDefault 0
#define hipStreamPerThread ((hipStream_t)2)
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#define HIP_SYMBOL(variable) variable
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...)                               \
  (kernel)<<<grid, block, shared, stream>>>(__VA_ARGS__)
#else
using cudaError_t = cudaError;
using CUstream = cudaStream_t;
constexpr unsigned cudaDeviceBlockingSync = 4;
#define CUDART_CB
#define cudaStreamDefault 0
#define cudaStreamLegacy ((cudaStream_t)1)
#define cudaStreamPerThread ((cudaStream_t)2)
#endif

constexpr unsigned __API(StreamNonBlocking) = 1;
constexpr unsigned __API(EventDefault) = 0, __API(EventBlockingSync) = 1,
                   __API(EventDisableTiming) = 2;
constexpr unsigned __API(HostAllocDefault) = 0, __API(HostAllocPortable) = 1,
                   __API(HostAllocMapped) = 2, __API(HostAllocWriteCombined) = 4;
constexpr unsigned __API(HostRegisterDefault) = 0, __API(HostRegisterPortable) = 1,
                   __API(HostRegisterMapped) = 2, __API(HostRegisterReadOnly) = 8;
constexpr unsigned __API(MemAttachGlobal) = 1, __API(OccupancyDefault) = 0;
constexpr unsigned __API(DeviceScheduleAuto) = 0, __API(DeviceScheduleSpin) = 1,
                   __API(DeviceScheduleYield) = 2, __API(DeviceScheduleBlockingSync) = 4,
                   __API(DeviceMapHost) = 8;
constexpr int __API(CpuDeviceId) = -1;

enum __API(MemcpyKind) {
  __API(MemcpyHostToHost),
  __API(MemcpyHostToDevice),
  __API(MemcpyDeviceToHost),
  __API(MemcpyDeviceToDevice),
  __API(MemcpyDefault),
};

enum __API(ComputeMode) { __API(ComputeModeDefault), __API(ComputeModeProhibited) = 2 };

enum __API_EITHER(cudaFuncCache, hipFuncCache_t) {
  __API(FuncCachePreferNone),
  __API(FuncCachePreferShared),
  __API(FuncCachePreferL1),
  __API(FuncCachePreferEqual),
};

enum __API(FuncAttribute) {
  __API(FuncAttributeMaxDynamicSharedMemorySize) = 8,
  __API(FuncAttributePreferredSharedMemoryCarveout) = 9,
  __API(FuncAttributeNonPortableClusterSizeAllowed) = 14,
};

enum __API(SharedCarveout) {
  __API(SharedmemCarveoutDefault) = -1,
  __API(SharedmemCarveoutMaxL1) = 0,
  __API(SharedmemCarveoutMaxShared) = 100,
};

enum __API(LaunchAttributeID) {
  __API(LaunchAttributeIgnore) = 0,
  __API(LaunchAttributeCooperative) = 2,
  __API(LaunchAttributeClusterDimension) = 4,
  __API(LaunchAttributeProgrammaticStreamSerialization) = 6,
  __API(LaunchAttributePriority) = 8,
};

// NOLINTEND(performance-enum-size)

struct __API(LaunchAttribute) {
  __API(LaunchAttributeID) id;
  union {
    int cooperative, programmaticStreamSerializationAllowed, priority;
    uint3 clusterDim;
  } val;
};

struct __API(LaunchConfig_t) {
  dim3 gridDim, blockDim;
  size_t dynamicSmemBytes;
  __API(Stream_t) stream;
  __API(LaunchAttribute) * attrs;
  unsigned numAttrs;
};

struct __API(FuncAttributes) {
  size_t sharedSizeBytes, constSizeBytes, localSizeBytes;
  int maxThreadsPerBlock, numRegs, ptxVersion, binaryVersion, maxDynamicSharedSizeBytes;
};

struct __API_EITHER(cudaDeviceProp, hipDeviceProp_t) {
  char name[256];
#ifdef __HIPCC__
  char gcnArchName[256];
#endif
  size_t totalGlobalMem, totalConstMem, memPitch;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
  int major, minor, warpSize, multiProcessorCount, l2CacheSize;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  int maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor, regsPerBlock, regsPerMultiprocessor;
  int clockRate, memoryClockRate, memoryBusWidth, pciBusID, pciDeviceID, pciDomainID;
  int computeMode, integrated, ECCEnabled, deviceOverlap, asyncEngineCount, concurrentKernels;
  int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess;
  int pageableMemoryAccess, cooperativeLaunch, memoryPoolsSupported;
};

#define __API_CALL(name) __API(Error_t) __API(name)
#define __API_ON __API(Stream_t) stream = nullptr
#define __API_KIND __API(MemcpyKind) kind

using __API(HostFn_t) = void (*)(void *);
using __API(StreamCallback_t) = void (*)(__API(Stream_t), __API(Error_t), void *);

extern "C" {
__API_CALL(GetLastError)();
__API_CALL(PeekAtLastError)();
const char *__API(GetErrorName)(__API(Error_t) error);
const char *__API(GetErrorString)(__API(Error_t) error);

__API_CALL(GetDeviceCount)(int *count);
__API_CALL(GetDevice)(int *device);
__API_CALL(SetDevice)(int device);
__API_CALL(SetDeviceFlags)(unsigned flags);
__API_CALL(DeviceSynchronize)();
__API_CALL(DeviceReset)();
__API_CALL(DeviceGetAttribute)(int *value, __API_EITHER(cudaDeviceAttr, hipDeviceAttribute_t) which,
                               int device);
__API_CALL(GetDeviceProperties)(__API_EITHER(cudaDeviceProp, hipDeviceProp_t) * all, int device);
__API_CALL(DeviceSetCacheConfig)(__API_EITHER(cudaFuncCache, hipFuncCache_t) wish);
__API_CALL(DeviceGetStreamPriorityRange)(int *least, int *greatest);
__API_CALL(DeviceCanAccessPeer)(int *can, int device, int peer);
__API_CALL(DeviceEnablePeerAccess)(int peer, unsigned flags);
__API_CALL(DeviceDisablePeerAccess)(int peer);
__API_CALL(ProfilerStart)();
__API_CALL(ProfilerStop)();

__API_CALL(MemGetInfo)(size_t *free, size_t *total);
__API_CALL(Malloc)(void **memory, size_t bytes);
__API_CALL(MallocAsync)(void **memory, size_t bytes, __API(Stream_t) stream);
__API_CALL(MallocHost)(void **memory, size_t bytes);
__API_CALL(MallocManaged)(void **memory, size_t bytes, unsigned flags = 1);
__API_CALL(MallocPitch)(void **memory, size_t *pitch, size_t width, size_t rows);
__API_CALL(HostAlloc)(void **memory, size_t bytes, unsigned flags);
__API_CALL(HostGetDevicePointer)(void **on_device, void *memory, unsigned flags);
__API_CALL(HostRegister)(void *memory, size_t bytes, unsigned flags);
__API_CALL(HostUnregister)(void *memory);
__API_CALL(Free)(void *memory);
__API_CALL(FreeAsync)(void *memory, __API(Stream_t) stream);
__API_CALL(FreeHost)(void *memory);
__API_CALL(MemPrefetchAsync)(const void *memory, size_t bytes, int device, __API_ON);
#ifdef __HIPCC__
hipError_t hipHostMalloc(void **memory, size_t bytes, unsigned flags);
hipError_t hipHostFree(void *memory);
#endif

__API_CALL(Memcpy)(void *to, const void *from, size_t bytes, __API_KIND);
__API_CALL(MemcpyAsync)(void *to, const void *from, size_t bytes, __API_KIND, __API_ON);
__API_CALL(Memcpy2D)(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                     size_t rows, __API_KIND);
__API_CALL(Memcpy2DAsync)(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t width, size_t rows, __API_KIND, __API_ON);
__API_CALL(MemcpyPeer)(void *to, int to_device, const void *from, int from_device, size_t bytes);
__API_CALL(MemcpyPeerAsync)(void *to, int to_device, const void *from, int from_device,
                            size_t bytes, __API_ON);
__API_CALL(Memset)(void *to, int byte, size_t bytes);
__API_CALL(MemsetAsync)(void *to, int byte, size_t bytes, __API_ON);
__API_CALL(Memset2D)(void *to, size_t pitch, int byte, size_t width, size_t rows);
__API_CALL(Memset2DAsync)(void *to, size_t pitch, int byte, size_t width, size_t rows, __API_ON);

__API_CALL(GetSymbolAddress)(void **memory, const void *symbol);
__API_CALL(GetSymbolSize)(size_t *bytes, const void *symbol);
__API_CALL(MemcpyToSymbol)(const void *symbol, const void *from, size_t bytes, size_t offset = 0,
                           __API_KIND = __API(MemcpyHostToDevice));
__API_CALL(MemcpyToSymbolAsync)(const void *symbol, const void *from, size_t bytes, size_t offset,
                                __API_KIND, __API_ON);
__API_CALL(MemcpyFromSymbol)(void *to, const void *symbol, size_t bytes, size_t offset = 0,
                             __API_KIND = __API(MemcpyDeviceToHost));
__API_CALL(MemcpyFromSymbolAsync)(void *to, const void *symbol, size_t bytes, size_t offset,
                                  __API_KIND, __API_ON);

__API_CALL(StreamCreate)(__API(Stream_t) * stream);
__API_CALL(StreamCreateWithFlags)(__API(Stream_t) * stream, unsigned flags);
__API_CALL(StreamCreateWithPriority)(__API(Stream_t) * stream, unsigned flags, int priority);
__API_CALL(StreamDestroy)(__API(Stream_t) stream);
__API_CALL(StreamQuery)(__API(Stream_t) stream);
__API_CALL(StreamSynchronize)(__API(Stream_t) stream);
__API_CALL(StreamWaitEvent)(__API(Stream_t) stream, __API(Event_t) event, unsigned flags = 0);
__API_CALL(StreamAddCallback)(__API(Stream_t) stream, __API(StreamCallback_t) call, void *data,
                              unsigned flags);
__API_CALL(LaunchHostFunc)(__API(Stream_t) stream, __API(HostFn_t) call, void *data);

__API_CALL(EventCreate)(__API(Event_t) * event);
__API_CALL(EventCreateWithFlags)(__API(Event_t) * event, unsigned flags);
__API_CALL(EventDestroy)(__API(Event_t) event);
__API_CALL(EventRecord)(__API(Event_t) event, __API_ON);
__API_CALL(EventQuery)(__API(Event_t) event);
__API_CALL(EventSynchronize)(__API(Event_t) event);
__API_CALL(EventElapsedTime)(float *millis, __API(Event_t) start, __API(Event_t) end);

__API_CALL(LaunchKernel)(const void *kernel, dim3 grid, dim3 block, void **arguments,
                         size_t shared = 0, __API_ON);
__API_CALL(LaunchCooperativeKernel)(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                    __API_EITHER(size_t, unsigned) shared = 0, __API_ON);
__API_CALL(LaunchKernelExC)(const __API(LaunchConfig_t) * config, const void *kernel,
                            void **arguments);
__API_CALL(FuncGetAttributes)(__API(FuncAttributes) * all, const void *kernel);
__API_CALL(FuncSetAttribute)(const void *kernel, __API(FuncAttribute) which, int value);
__API_CALL(FuncSetCacheConfig)(const void *kernel,
                               __API_EITHER(cudaFuncCache, hipFuncCache_t) wish);
__API_CALL(OccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks, const void *kernel, int threads,
                                                      size_t shared);
__API_CALL(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int *blocks, const void *kernel,
                                                               int threads, size_t shared,
                                                               unsigned flags);

__API_CALL(OccupancyMaxPotentialBlockSize)(int *grid, int *block, const void *kernel, size_t shared,
                                           int limit);

// What clang turns `<<<…>>>` into: for NVPTX, for AMDGCN, and for the host.
int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, void *stream = nullptr);
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void *stream = nullptr);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0,
                                     void *stream = nullptr);
}

// The overloads that take a pointer to any type, a kernel or a variable. Their other parameters are
// those of the function that they call, so that a literal 0 is still a null stream.

#define __API_TYPED(name, params, ...)                                                             \
  template <class T> __API_CALL(name) params { return __API(name)(__VA_ARGS__); }
#define __API_MEMORY reinterpret_cast<void **>(const_cast<__remove_cv(T) **>(memory))
#define __API_SYMBOL const_cast<const void *>(static_cast<const volatile void *>(&symbol))
#define __API_KERNEL reinterpret_cast<const void *>(kernel)

__API_TYPED(Malloc, (T * *memory, size_t bytes), __API_MEMORY, bytes)
__API_TYPED(MallocAsync, (T * *memory, size_t bytes, __API(Stream_t) stream), __API_MEMORY, bytes,
            stream)
__API_TYPED(MallocHost, (T * *memory, size_t bytes, unsigned = 0), __API_MEMORY, bytes)
__API_TYPED(MallocManaged, (T * *memory, size_t bytes, unsigned flags = 1), __API_MEMORY, bytes,
            flags)
__API_TYPED(MallocPitch, (T * *memory, size_t *pitch, size_t width, size_t rows), __API_MEMORY,
            pitch, width, rows)
__API_TYPED(HostAlloc, (T * *memory, size_t bytes, unsigned flags), __API_MEMORY, bytes, flags)
__API_TYPED(HostGetDevicePointer, (T * *memory, void *on_host, unsigned flags), __API_MEMORY,
            on_host, flags)
#ifdef __HIPCC__
__API_TYPED(HostMalloc, (T * *memory, size_t bytes, unsigned flags = 0), __API_MEMORY, bytes, flags)
#endif

__API_TYPED(GetSymbolAddress, (void **memory, const T &symbol), memory, __API_SYMBOL)
__API_TYPED(GetSymbolSize, (size_t *bytes, const T &symbol), bytes, __API_SYMBOL)
__API_TYPED(MemcpyToSymbol,
            (const T &symbol, const void *from, size_t bytes, size_t offset = 0,
             __API_KIND = __API(MemcpyHostToDevice)),
            __API_SYMBOL, from, bytes, offset, kind)
__API_TYPED(MemcpyToSymbolAsync,
            (const T &symbol, const void *from, size_t bytes, size_t offset = 0,
             __API_KIND = __API(MemcpyHostToDevice), __API_ON),
            __API_SYMBOL, from, bytes, offset, kind, stream)
__API_TYPED(MemcpyFromSymbol,
            (void *to, const T &symbol, size_t bytes, size_t offset = 0,
             __API_KIND = __API(MemcpyDeviceToHost)),
            to, __API_SYMBOL, bytes, offset, kind)
__API_TYPED(MemcpyFromSymbolAsync,
            (void *to, const T &symbol, size_t bytes, size_t offset = 0,
             __API_KIND = __API(MemcpyDeviceToHost), __API_ON),
            to, __API_SYMBOL, bytes, offset, kind, stream)

__API_TYPED(LaunchKernel,
            (T * kernel, dim3 grid, dim3 block, void **arguments, size_t shared = 0, __API_ON),
            __API_KERNEL, grid, block, arguments, shared, stream)
__API_TYPED(LaunchCooperativeKernel,
            (T * kernel, dim3 grid, dim3 block, void **arguments,
             __API_EITHER(size_t, unsigned) shared = 0, __API_ON),
            __API_KERNEL, grid, block, arguments, shared, stream)
__API_TYPED(FuncGetAttributes, (__API(FuncAttributes) * all, T *kernel), all, __API_KERNEL)
__API_TYPED(FuncSetAttribute, (T * kernel, __API(FuncAttribute) which, int value), __API_KERNEL,
            which, value)
__API_TYPED(FuncSetCacheConfig, (T * kernel, __API_EITHER(cudaFuncCache, hipFuncCache_t) wish),
            __API_KERNEL, wish)
__API_TYPED(OccupancyMaxActiveBlocksPerMultiprocessor,
            (int *blocks, T *kernel, int threads, size_t shared), blocks, __API_KERNEL, threads,
            shared)
__API_TYPED(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
            (int *blocks, T *kernel, int threads, size_t shared, unsigned flags), blocks,
            __API_KERNEL, threads, shared, flags)
__API_TYPED(OccupancyMaxPotentialBlockSize,
            (int *grid, int *block, T *kernel, size_t shared = 0, int limit = 0), grid, block,
            __API_KERNEL, shared, limit)

template <class... Param>
__API_CALL(LaunchKernelEx)(const __API(LaunchConfig_t) * config, void (*kernel)(Param...),
                           __gpukernel::Given<Param>... arguments) {
  void *addresses[] = {const_cast<void *>(static_cast<const void *>(&arguments))..., nullptr};
  return __API(LaunchKernelExC)(config, __API_KERNEL, addresses);
}
