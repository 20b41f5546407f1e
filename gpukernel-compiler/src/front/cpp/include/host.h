// What it takes to parse a host function that launches a kernel. Host code is never compiled.

#pragma once

#include "base.h"
#include "vectors.h"

#define __GPUKERNEL_RUNTIME(api)                                                                   \
  enum api##Error_t : uint8_t{api##Success};                                                       \
  using api##Stream_t = struct __gpukernel_stream *;                                               \
  enum api##MemcpyKind : uint8_t{api##MemcpyHostToHost, api##MemcpyHostToDevice,                   \
                                 api##MemcpyDeviceToHost, api##MemcpyDeviceToDevice,               \
                                 api##MemcpyDefault};                                              \
  template <class T> api##Error_t api##Malloc(T **memory, size_t bytes);                           \
  api##Error_t api##Free(void *memory);                                                            \
  api##Error_t api##Memcpy(void *to, const void *from, size_t bytes, api##MemcpyKind kind);        \
  api##Error_t api##MemcpyAsync(void *to, const void *from, size_t bytes, api##MemcpyKind kind,    \
                                api##Stream_t stream = nullptr);                                   \
  api##Error_t api##Memset(void *to, int byte, size_t bytes);                                      \
  api##Error_t api##MemsetAsync(void *to, int byte, size_t bytes, api##Stream_t stream = nullptr); \
  api##Error_t api##DeviceSynchronize();                                                           \
  api##Error_t api##GetLastError();                                                                \
  api##Error_t api##PeekAtLastError();                                                             \
  api##Error_t api##StreamSynchronize(api##Stream_t stream);                                       \
  const char *api##GetErrorString(api##Error_t error);

#ifdef __HIPCC__
__GPUKERNEL_RUNTIME(hip)
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...)                               \
  (kernel)<<<grid, block, shared, stream>>>(__VA_ARGS__)
#define HIP_KERNEL_NAME(...) __VA_ARGS__
#else
__GPUKERNEL_RUNTIME(cuda)
#endif

// What clang turns `<<<…>>>` into, for NVPTX and for AMDGCN.
int cudaConfigureCall(dim3 grid, dim3 block, size_t shared = 0, void *stream = nullptr);
int __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared = 0, void *stream = nullptr);
