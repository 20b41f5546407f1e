// A thread's position, and the ways to wait for its block.

#pragma once

#include "atomics.h"
#include "base.h"
#include "vectors.h"

#define __GPUKERNEL_AXIS(source, axis)                                                             \
  __declspec(property(get = get_##axis)) unsigned axis;                                            \
  static __GPUKERNEL_DEVICE unsigned get_##axis() { return __gpukernel_##source##_##axis(); }

// The variable holds nothing: each of its fields is a call.
#define __GPUKERNEL_POSITION(variable, source)                                                     \
  struct __gpukernel_##source {                                                                    \
    __GPUKERNEL_AXIS(source, x)                                                                    \
    __GPUKERNEL_AXIS(source, y)                                                                    \
    __GPUKERNEL_AXIS(source, z)                                                                    \
    __GPUKERNEL_DEVICE operator uint3() const { return {x, y, z}; }                                \
    __GPUKERNEL_DEVICE operator dim3() const { return {x, y, z}; }                                 \
  };                                                                                               \
  static constexpr __gpukernel_##source variable{};

__GPUKERNEL_POSITION(threadIdx, thread_id)
__GPUKERNEL_POSITION(blockIdx, block_id)
__GPUKERNEL_POSITION(blockDim, block_dim)
__GPUKERNEL_POSITION(gridDim, grid_dim)

#ifdef __HIPCC__
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif

// On NVPTX the name is a builtin, which cannot be defined.
#define __syncthreads __gpukernel_barrier

__GPUKERNEL_DEVICE int __syncthreads_count(int vote) {
  __shared__ int count; // NOLINT(bugprone-dynamic-static-initializers): it has no initialiser
  // Some threads may still be reading the count of the call before.
  __syncthreads();
  atomicExch_block(&count, 0);
  __syncthreads();
  atomicAdd_block(&count, vote != 0);
  __syncthreads();
  return count;
}

__GPUKERNEL_DEVICE int __syncthreads_or(int vote) { return __syncthreads_count(vote) != 0; }
__GPUKERNEL_DEVICE int __syncthreads_and(int vote) { return __syncthreads_count(!vote) == 0; }
