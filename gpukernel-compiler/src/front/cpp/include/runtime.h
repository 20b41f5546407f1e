// The runtime API for `host-code`, over the calls of the `gpukernel` crate.
//
// It is compiled with each source, after the common core's declarations or a vendor's. So it has
// their layouts and numbers whatever their release, and the compiler makes all of it private.

#pragma once
#pragma clang system_header

#if defined(__HIPCC__) && !defined(__GPUKERNEL_CORE)
#include <hip/hip_runtime.h>
#endif

#include "names.h"

namespace __gpukernel {

struct Shape {
  dim3 grid, block, cluster;
  int is_cooperative;
  size_t shared;
  void *stream;
};

struct KernelFacts {
  int max_threads, shared, most_dynamic_shared, registers, stack, chip;
};

enum Heap : unsigned { ON_DEVICE, IN_ORDER, PINNED, MANAGED }; // NOLINT(performance-enum-size)

struct Link;

// Stored objects rely on this order, which is that of `gpukernel/src/host.rs`. It only grows.
struct Calls {
  void (*announce)(const Link *, const void *address, const char *symbol, unsigned member);
  void (*push)(const Shape *);
  void (*pop)(Shape *);
  int (*last_error)(bool forgets);
  const char *(*explain)(int status);
  int (*fail)(int status, const char *why);

  int (*launch)(const void *kernel, const Shape *, void **arguments);
  int (*describe)(const void *kernel, KernelFacts *);
  int (*occupancy)(const void *kernel, int threads, size_t shared, int *blocks);
  int (*variable)(const void *symbol, char **start, size_t *bytes);

  int (*memory)(size_t *free, size_t *total);
  int (*allocate)(void **memory, size_t bytes, Heap, void *stream);
  int (*release)(void *memory, Heap, void *stream);
  int (*pin)(void *memory, size_t bytes, unsigned flags);
  int (*unpin)(void *memory);
  int (*mapped)(void **on_device, void *memory);
  int (*copy)(void *to, const void *from, size_t bytes, void *stream);
  int (*fill)(void *to, int byte, size_t bytes, void *stream);

  int (*create_stream)(void *handle, bool is_blocking);
  int (*destroy_stream)(void *stream);
  int (*finish_stream)(void *stream, bool waits);
  int (*create_event)(void *handle, bool is_timed);
  int (*destroy_event)(void *event);
  int (*record)(void *event, void *stream);
  int (*finish_event)(void *event, bool waits);
  int (*wait)(void *stream, void *event);
  int (*elapsed)(float *millis, void *start, void *end);

  int (*count_devices)(int *count);
  int (*get_device)(int *device);
  int (*set_device)(int device);
  int (*finish_device)();
  int (*attribute)(int device, int which, bool is_hip, int *value);
  int (*identify)(int device, char *name, char *chip, size_t *memory);
};

struct Link {
  const Calls *calls;
};

} // namespace __gpukernel

// The bindings define it, under a name of its own for each object.
extern "C" const __gpukernel::Link __gpukernel_link;

// Evaluates calls in turn, up to the first that fails.
#define __API_TRY(status)                                                                          \
  if (const int __failure = status) {                                                              \
    return static_cast<__API(Error_t)>(__failure);                                                 \
  }
#define __API_DO(call) static_cast<__API(Error_t)>(__gpukernel_link.calls->call)
#define __API_DEFINE extern "C"
#define __API_DOES(name) __API_DEFINE __API(Error_t) __API(name)
#define __API_STREAM __API(Stream_t) stream
#define __API_EVENT __API(Event_t) event
#define __API_ANY_KIND __API(MemcpyKind) /*kind*/

#if defined(__HIPCC__) && !defined(__GPUKERNEL_CORE)
#define __API_HOOK(name) __hip##name
#define __API_HOOK_STATUS hipError_t
#define __API_HOOK_STREAM hipStream_t
#else
#define __API_HOOK(name) __cuda##name
#define __API_HOOK_STATUS unsigned
#define __API_HOOK_STREAM void *
#endif

// What the code calls that clang writes: a constructor that names the kernels and variables, and
// the two halves of `<<<…>>>`.

__API_DEFINE void **__API_HOOK(RegisterFatBinary)(void * /*images*/) { return nullptr; }
__API_DEFINE void __API_HOOK(RegisterFatBinaryEnd)(void ** /*handle*/) {}
__API_DEFINE void __API_HOOK(UnregisterFatBinary)(void ** /*handle*/) {}

__API_DEFINE int __API_HOOK(RegisterFunction)(void **, const char *address, char *,
                                              const char *symbol, int, uint3 *, uint3 *, dim3 *,
                                              dim3 *, int *) {
  __gpukernel_link.calls->announce(&__gpukernel_link, address, symbol, __GPUKERNEL_MEMBER);
  return 0;
}

__API_DEFINE void __API_HOOK(RegisterVar)(void **, char *address, char *, const char *symbol, int,
                                          size_t, int, int) {
  __gpukernel_link.calls->announce(&__gpukernel_link, address, symbol, __GPUKERNEL_MEMBER);
}

__API_DEFINE __API_HOOK_STATUS __API_HOOK(PushCallConfiguration)(dim3 grid, dim3 block,
                                                                 size_t shared,
                                                                 __API_HOOK_STREAM stream) {
  const __gpukernel::Shape shape = {grid, block, 0, 0, shared, stream};
  __gpukernel_link.calls->push(&shape);
  return {};
}

__API_DEFINE __API(Error_t)
    __API_HOOK(PopCallConfiguration)(dim3 *grid, dim3 *block, size_t *shared,
                                     __API_EITHER(void, hipStream_t) * stream) {
  __gpukernel::Shape shape = {};
  __gpukernel_link.calls->pop(&shape);
  *grid = shape.grid;
  *block = shape.block;
  *shared = shape.shared;
  *reinterpret_cast<void **>(stream) = shape.stream;
  return __API(Success);
}

// Errors.

__API_DOES(GetLastError)() { return __API_DO(last_error(true)); }
__API_DOES(PeekAtLastError)() { return __API_DO(last_error(false)); }

__API_DEFINE const char *__API(GetErrorName)(__API(Error_t) error) {
#define __API_NAME(name, number)                                                                   \
  case number:                                                                                     \
    return __API_EITHER("cuda", "hip") #name;
  switch (static_cast<int>(error)) {
    __API_ERRORS(__API_NAME)
  default:
    return "an error of the driver's";
  }
}

__API_DEFINE const char *__API(GetErrorString)(__API(Error_t) error) {
  const char *text = error == __API(Success) ? "no error" : __gpukernel_link.calls->explain(error);
  return text != nullptr ? text : __API(GetErrorName)(error);
}

// Devices. What only tunes or profiles one has no effect.

__API_DOES(GetDeviceCount)(int *count) { return __API_DO(count_devices(count)); }
__API_DOES(GetDevice)(int *device) { return __API_DO(get_device(device)); }
__API_DOES(SetDevice)(int device) { return __API_DO(set_device(device)); }
__API_DOES(DeviceSynchronize)() { return __API_DO(finish_device()); }
// The context is the Rust program's too, so it stays.
__API_DOES(DeviceReset)() { return __API_DO(finish_device()); }
__API_DOES(SetDeviceFlags)(unsigned /*flags*/) { return __API(Success); }
__API_DOES(DeviceSetCacheConfig)(__API_EITHER(cudaFuncCache, hipFuncCache_t)) { return {}; }
__API_DOES(ProfilerStart)() { return __API(Success); }
__API_DOES(ProfilerStop)() { return __API(Success); }

// As on many machines, no kernel reaches another device's memory. Copies between devices work.
__API_DOES(DeviceCanAccessPeer)(int *can, int /*device*/, int /*peer*/) {
  *can = 0;
  return __API(Success);
}

__API_DOES(DeviceEnablePeerAccess)(int /*peer*/, unsigned /*flags*/) {
  return __API_DO(
      fail(__API(ErrorPeerAccessUnsupported), "gpukernel has no access between devices"));
}

__API_DOES(DeviceDisablePeerAccess)(int /*peer*/) {
  return __API_DO(
      fail(__API(ErrorPeerAccessNotEnabled), "gpukernel has no access between devices"));
}

__API_DOES(DeviceGetStreamPriorityRange)(int *least, int *greatest) {
  int unwanted = 0;
  *(least != nullptr ? least : &unwanted) = *(greatest != nullptr ? greatest : &unwanted) = 0;
  return __API(Success);
}

namespace __gpukernel {

// Names and fields come and go with the vendors' releases, so each has an overload for its absence.
#define __API_OPTIONAL(number, in_cuda, in_hip, field)                                             \
  template <class Which>                                                                           \
  auto is_##number(Which which, int)                                                               \
      -> decltype(which == Which::__API_ATTRIBUTE(in_cuda, in_hip)) {                              \
    return which == Which::__API_ATTRIBUTE(in_cuda, in_hip);                                       \
  }                                                                                                \
  template <class Which> bool is_##number(Which, long) { return false; }                           \
  template <class All> auto set_##number(All &all, int value, int) -> decltype(void(all.field)) {  \
    all.field = value;                                                                             \
  }                                                                                                \
  template <class All> void set_##number(All &, int, long) {}
__API_ATTRIBUTES(__API_OPTIONAL)

// The chip that host code is told of in place of `chip`, where 80 is sm_80. The run time takes any
// device that is not NVIDIA's for sm_50, but its kernels may be those of `cuda-arch`.
inline int told_chip(int chip, [[maybe_unused]] int device) {
#ifdef __GPUKERNEL_CUDA_ARCH
  char name[256] = {};
  size_t bytes = 0;
  if (chip == 50 && __API_DO(identify(device, nullptr, name, &bytes)) == 0 && name[0] != 's') {
    return __GPUKERNEL_CUDA_ARCH;
  }
#endif
  return chip;
}

// An attribute by CUDA's number, or -1.
inline __API(Error_t) attribute(int device, int which, int *value) {
  constexpr int MAJOR = 75, MINOR = 76;
  constexpr bool IS_HIP = __API_EITHER(false, true);
  if (which != MAJOR && which != MINOR) {
    return __API_DO(attribute(device, which, IS_HIP, value));
  }
  int major = 0, minor = 0;
  __API_TRY(__API_DO(attribute(device, MAJOR, IS_HIP, &major)))
  __API_TRY(__API_DO(attribute(device, MINOR, IS_HIP, &minor)))
  const int chip = told_chip((10 * major) + minor, device);
  *value = which == MAJOR ? chip / 10 : chip % 10;
  return __API(Success);
}

} // namespace __gpukernel

__API_DOES(DeviceGetAttribute)(int *value, __API_EITHER(cudaDeviceAttr, hipDeviceAttribute_t) which,
                               int device) {
  int in_cuda = __API_EITHER(which, 0);
#define __API_TRANSLATE(number, ...)                                                               \
  in_cuda = __gpukernel::is_##number(which, 0) ? number : in_cuda;
  __API_ATTRIBUTES(__API_TRANSLATE)
  int answer = 0;
  __API_TRY(__gpukernel::attribute(device, in_cuda, &answer))
  if (answer < 0) {
    return __API_DO(fail(__API(ErrorInvalidValue), "the device has no such attribute"));
  }
  *value = answer;
  return __API(Success);
}

__API_DOES(GetDeviceProperties)(__API_EITHER(cudaDeviceProp, hipDeviceProp_t) * all, int device) {
  __builtin_memset(all, 0, sizeof *all);
  char *chip = __API_EITHER(nullptr, all->gcnArchName);
  __API_TRY(__API_DO(identify(device, all->name, chip, &all->totalGlobalMem)))
  int value = 0;
#define __API_ASK(number, ...)                                                                     \
  __API_TRY(__gpukernel::attribute(device, number, &value))                                        \
  __gpukernel::set_##number(*all, value < 0 ? 0 : value, 0);
  __API_ATTRIBUTES(__API_ASK)
  return __API(Success);
}

// Memory. Every device tells from an address where it lies, so a copy's direction is not needed.

__API_DOES(MemGetInfo)(size_t *free, size_t *total) { return __API_DO(memory(free, total)); }

__API_DOES(Malloc)(void **memory, size_t bytes) {
  return __API_DO(allocate(memory, bytes, __gpukernel::ON_DEVICE, nullptr));
}

__API_DOES(MallocAsync)(void **memory, size_t bytes, __API_STREAM) {
  return __API_DO(allocate(memory, bytes, __gpukernel::IN_ORDER, stream));
}

__API_DOES(MallocManaged)(void **memory, size_t bytes, unsigned /*flags*/) {
  return __API_DO(allocate(memory, bytes, __gpukernel::MANAGED, nullptr));
}

__API_DOES(MallocPitch)(void **memory, size_t *pitch, size_t width, size_t rows) {
  size_t bytes = 0;
  *pitch = (width + 511) / 512 * 512;
  const bool overflows = *pitch < width || __builtin_mul_overflow(*pitch, rows, &bytes);
  return __API(Malloc)(memory, overflows ? ~size_t{0} : bytes);
}

__API_DOES(HostAlloc)(void **memory, size_t bytes, unsigned /*flags*/) {
  return __API_DO(allocate(memory, bytes, __gpukernel::PINNED, nullptr));
}

__API_DOES(MallocHost)(void **memory, size_t bytes) { return __API(HostAlloc)(memory, bytes, 0); }

__API_DOES(HostGetDevicePointer)(void **on_device, void *memory, unsigned /*flags*/) {
  return __API_DO(mapped(on_device, memory));
}

__API_DOES(HostRegister)(void *memory, size_t bytes, unsigned flags) {
  return __API_DO(pin(memory, bytes, flags));
}
__API_DOES(HostUnregister)(void *memory) { return __API_DO(unpin(memory)); }

__API_DOES(Free)(void *memory) {
  return __API_DO(release(memory, __gpukernel::ON_DEVICE, nullptr));
}
__API_DOES(FreeHost)(void *memory) {
  return __API_DO(release(memory, __gpukernel::PINNED, nullptr));
}

__API_DOES(FreeAsync)(void *memory, __API_STREAM) {
  return __API_DO(release(memory, __gpukernel::IN_ORDER, stream));
}

#ifdef __HIPCC__
__API_DOES(HostFree)(void *memory) { return hipFreeHost(memory); }
__API_DOES(HostMalloc)(void **memory, size_t bytes, unsigned flags) {
  return hipHostAlloc(memory, bytes, flags);
}
#endif

#if CUDART_VERSION >= 13000
__API_DOES(MemPrefetchAsync)(const void *, size_t, cudaMemLocation, unsigned, cudaStream_t) {
#else
__API_DOES(MemPrefetchAsync)(const void *, size_t, int, __API(Stream_t)) {
#endif
  return __API(Success);
}

// Defines the form of a copy that waits for it.
#define __API_WAITING(name, params, ...)                                                           \
  __API_DOES(name) params {                                                                        \
    __API_TRY(__API(name##Async)(__VA_ARGS__, nullptr))                                            \
    return __API_DO(finish_stream(nullptr, true));                                                 \
  }

__API_DOES(MemcpyAsync)(void *to, const void *from, size_t bytes, __API_ANY_KIND, __API_STREAM) {
  return __API_DO(copy(to, from, bytes, stream));
}

__API_DOES(MemcpyPeerAsync)(void *to, int, const void *from, int, size_t bytes, __API_STREAM) {
  return __API_DO(copy(to, from, bytes, stream));
}

__API_DOES(MemsetAsync)(void *to, int byte, size_t bytes, __API_STREAM) {
  return __API_DO(fill(to, byte, bytes, stream));
}

__API_DOES(Memcpy2DAsync)(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                          size_t width, size_t rows, __API_ANY_KIND, __API_STREAM) {
  if (width > to_pitch || width > from_pitch) {
    return __API_DO(fail(__API(ErrorInvalidPitchValue), "a row is wider than its pitch"));
  }
  const size_t at_once = to_pitch == width && from_pitch == width ? rows : 1;
  for (size_t row = 0; row < rows; row += at_once) {
    const char *start = static_cast<const char *>(from) + (row * from_pitch);
    __API_TRY(
        __API_DO(copy(static_cast<char *>(to) + (row * to_pitch), start, at_once * width, stream)))
  }
  return __API(Success);
}

__API_DOES(Memset2DAsync)(void *to, size_t pitch, int byte, size_t width, size_t rows,
                          __API_STREAM) {
  for (size_t row = 0; row < rows; row++) {
    __API_TRY(__API_DO(fill(static_cast<char *>(to) + (row * pitch), byte, width, stream)))
  }
  return __API(Success);
}

__API_WAITING(Memcpy, (void *to, const void *from, size_t bytes, __API(MemcpyKind) kind), to, from,
              bytes, kind)
__API_WAITING(Memcpy2D,
              (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
               size_t rows, __API(MemcpyKind) kind),
              to, to_pitch, from, from_pitch, width, rows, kind)
__API_WAITING(Memset, (void *to, int byte, size_t bytes), to, byte, bytes)
__API_WAITING(Memset2D, (void *to, size_t pitch, int byte, size_t width, size_t rows), to, pitch,
              byte, width, rows)

// It comes after the work of both devices.
__API_DOES(MemcpyPeer)(void *to, int to_device, const void *from, int from_device, size_t bytes) {
  int current = 0;
  __API_TRY(__API(GetDevice)(&current))
  const int in_turn[] = {to_device, from_device, current};
  for (const int device : in_turn) {
    __API_TRY(__API(SetDevice)(device))
    __API_TRY(__API(DeviceSynchronize)())
  }
  return __API(Memcpy)(to, from, bytes, __API(MemcpyDefault));
}

// Variables.

namespace __gpukernel {

static __API(Error_t) locate(const void *symbol, size_t offset, size_t bytes, char **start) {
  size_t size = 0;
  __API_TRY(__API_DO(variable(symbol, start, &size)))
  if (offset > size || bytes > size - offset) {
    return __API_DO(fail(__API(ErrorInvalidValue), "the copy reaches past the variable's end"));
  }
  *start += offset;
  return __API(Success);
}

} // namespace __gpukernel

__API_DOES(GetSymbolAddress)(void **memory, const void *symbol) {
  return __gpukernel::locate(symbol, 0, 0, reinterpret_cast<char **>(memory));
}

__API_DOES(GetSymbolSize)(size_t *bytes, const void *symbol) {
  char *start = nullptr;
  return __API_DO(variable(symbol, &start, bytes));
}

__API_DOES(MemcpyToSymbolAsync)(const void *symbol, const void *from, size_t bytes, size_t offset,
                                __API_ANY_KIND, __API_STREAM) {
  char *to = nullptr;
  __API_TRY(__gpukernel::locate(symbol, offset, bytes, &to))
  return __API_DO(copy(to, from, bytes, stream));
}

__API_DOES(MemcpyFromSymbolAsync)(void *to, const void *symbol, size_t bytes, size_t offset,
                                  __API_ANY_KIND, __API_STREAM) {
  char *from = nullptr;
  __API_TRY(__gpukernel::locate(symbol, offset, bytes, &from))
  return __API_DO(copy(to, from, bytes, stream));
}

__API_WAITING(MemcpyToSymbol,
              (const void *symbol, const void *from, size_t bytes, size_t offset,
               __API(MemcpyKind) kind),
              symbol, from, bytes, offset, kind)
__API_WAITING(MemcpyFromSymbol,
              (void *to, const void *symbol, size_t bytes, size_t offset, __API(MemcpyKind) kind),
              to, symbol, bytes, offset, kind)

// Streams and events.

__API_DOES(StreamCreateWithFlags)(__API(Stream_t) * stream, unsigned flags) {
  return __API_DO(create_stream(static_cast<void *>(stream), !(flags & __API(StreamNonBlocking))));
}

__API_DOES(StreamCreateWithPriority)(__API(Stream_t) * stream, unsigned flags, int /*priority*/) {
  return __API(StreamCreateWithFlags)(stream, flags);
}

__API_DOES(StreamCreate)(__API(Stream_t) * stream) {
  return __API(StreamCreateWithFlags)(stream, 0);
}
__API_DOES(StreamDestroy)(__API_STREAM) { return __API_DO(destroy_stream(stream)); }
__API_DOES(StreamQuery)(__API_STREAM) { return __API_DO(finish_stream(stream, false)); }
__API_DOES(StreamSynchronize)(__API_STREAM) { return __API_DO(finish_stream(stream, true)); }

__API_DOES(StreamWaitEvent)(__API_STREAM, __API_EVENT, unsigned /*flags*/) {
  return __API_DO(wait(stream, event));
}

// These two wait for the stream, and call back on the caller's thread.
__API_DOES(LaunchHostFunc)(__API_STREAM, void (*call)(void *), void *data) {
  __API_TRY(__API(StreamSynchronize)(stream))
  call(data);
  return __API(Success);
}

__API_DOES(StreamAddCallback)(__API_STREAM, __API(StreamCallback_t) call, void *data, unsigned) {
  const __API(Error_t) status = __API(StreamSynchronize)(stream);
  call(stream, status, data);
  return status;
}

__API_DOES(EventCreateWithFlags)(__API(Event_t) * event, unsigned flags) {
  return __API_DO(create_event(static_cast<void *>(event), !(flags & __API(EventDisableTiming))));
}

__API_DOES(EventCreate)(__API(Event_t) * event) { return __API(EventCreateWithFlags)(event, 0); }
__API_DOES(EventDestroy)(__API_EVENT) { return __API_DO(destroy_event(event)); }
__API_DOES(EventRecord)(__API_EVENT, __API_STREAM) { return __API_DO(record(event, stream)); }
__API_DOES(EventQuery)(__API_EVENT) { return __API_DO(finish_event(event, false)); }
__API_DOES(EventSynchronize)(__API_EVENT) { return __API_DO(finish_event(event, true)); }

__API_DOES(EventElapsedTime)(float *millis, __API(Event_t) start, __API(Event_t) end) {
  return __API_DO(elapsed(millis, start, end));
}

// Kernels.

__API_DOES(LaunchKernel)(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared,
                         __API_STREAM) {
  const __gpukernel::Shape shape = {grid, block, 0, 0, shared, stream};
  return __API_DO(launch(kernel, &shape, arguments));
}

#if defined(__HIPCC__) && defined(__GPUKERNEL_CORE)
// clang reads such a source as CUDA.
__API_DEFINE hipError_t cudaLaunchKernel(const void *kernel, dim3 grid, dim3 block,
                                         void **arguments, size_t shared, hipStream_t stream) {
  return hipLaunchKernel(kernel, grid, block, arguments, shared, stream);
}
#endif

__API_DOES(LaunchCooperativeKernel)(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                    __API_EITHER(size_t, unsigned) shared, __API_STREAM) {
  const __gpukernel::Shape shape = {grid, block, 0, 1, shared, stream};
  return __API_DO(launch(kernel, &shape, arguments));
}

#if defined(__GPUKERNEL_CORE) || CUDART_VERSION >= 11080 || HIP_VERSION_MAJOR >= 7
__API_DOES(LaunchKernelExC)(const __API(LaunchConfig_t) * config, const void *kernel,
                            void **arguments) {
  __gpukernel::Shape shape = {config->gridDim,          config->blockDim, 0, 0,
                              config->dynamicSmemBytes, config->stream};
  for (unsigned index = 0; index < config->numAttrs; index++) {
    const auto &attribute = config->attrs[index];
    // Both vendors number them alike. Each value starts with the numbers that it has.
    const auto *value = reinterpret_cast<const unsigned *>(&attribute.val);
    switch (static_cast<int>(attribute.id)) {
    case 2:
      shape.is_cooperative = value[0] != 0;
      break;
    case 4:
      shape.cluster = dim3(value[0], value[1], value[2]);
      break;
    // Wishes for caching, scheduling, priority and an early start, which no result depends on.
    case 0:
    case 1:
    case 3:
    case 5:
    case 6:
    case 8:
    case 9:
    case 10:
    case 11:
    case 14:
      break;
    default:
      return __API_DO(fail(__API(ErrorNotSupported), "gpukernel lacks an attribute of the launch"));
    }
  }
  return __API_DO(launch(kernel, &shape, arguments));
}
#endif

__API_DOES(FuncGetAttributes)(__API(FuncAttributes) * all, const void *kernel) {
  __gpukernel::KernelFacts facts = {};
  __API_TRY(__API_DO(describe(kernel, &facts)))
  __builtin_memset(all, 0, sizeof *all);
  all->maxThreadsPerBlock = facts.max_threads;
  all->sharedSizeBytes = facts.shared;
  all->maxDynamicSharedSizeBytes = facts.most_dynamic_shared;
  all->numRegs = facts.registers;
  all->localSizeBytes = facts.stack;
  int device = 0;
  __API_TRY(__API_DO(get_device(&device)))
  all->ptxVersion = all->binaryVersion = __gpukernel::told_chip(facts.chip, device);
  return __API(Success);
}

// Each launch asks for the shared memory and the cluster that it needs.
__API_DOES(FuncSetAttribute)(const void *kernel, __API(FuncAttribute) which, int value) {
  __gpukernel::KernelFacts facts = {};
  __API_TRY(__API_DO(describe(kernel, &facts)))
  switch (static_cast<int>(which)) {
  case __API(FuncAttributeMaxDynamicSharedMemorySize):
    return value <= facts.most_dynamic_shared
               ? __API(Success)
               : __API_DO(fail(__API(ErrorInvalidValue), "the device has less shared memory"));
  case 11:
  case 12:
  case 13:
    return __API_DO(fail(__API(ErrorNotSupported), "give the cluster's size with the launch"));
  default:
    return __API(Success);
  }
}

__API_DOES(FuncSetCacheConfig)(const void *, __API_EITHER(cudaFuncCache, hipFuncCache_t)) {
  return __API(Success);
}

__API_DOES(OccupancyMaxActiveBlocksPerMultiprocessor)(int *blocks, const void *kernel, int threads,
                                                      size_t shared) {
  return __API_DO(occupancy(kernel, threads, shared, blocks));
}

__API_DOES(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int *blocks, const void *kernel,
                                                               int threads, size_t shared,
                                                               unsigned /*flags*/) {
  return __API_DO(occupancy(kernel, threads, shared, blocks));
}

// The largest of the blocks that keep the most threads on a multiprocessor. CUDA's headers have
// their own.
#if defined(__GPUKERNEL_CORE) || defined(__HIPCC__)
__API_DOES(OccupancyMaxPotentialBlockSize)(int *grid, int *block, const void *kernel, size_t shared,
                                           int limit) {
  int device = 0;
  int multiprocessors = 0;
  __API(Error_t) error = __API(GetDevice)(&device);
  if (error == __API(Success)) {
    const auto which = __API_ATTRIBUTE(MultiProcessorCount, MultiprocessorCount);
    error = __API(DeviceGetAttribute)(&multiprocessors, which, device);
  }
  *grid = *block = 0;
  for (int threads = limit > 0 && limit < 1024 ? limit : 1024;
       threads > 0 && error == __API(Success); threads = (threads - 1) / 32 * 32) {
    int blocks = 0;
    error = __API(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, kernel, threads, shared);
    if (blocks * multiprocessors * threads > *grid * *block) {
      *grid = blocks * multiprocessors;
      *block = threads;
    }
  }
  return error;
}
#endif
