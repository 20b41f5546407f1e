// The reductions of `gpukernel_device::block`, for blocks of whole warps.
#pragma once

#include <stddef.h>
#include <stdint.h>

constexpr int EVERY_LANE = -1;

template <typename T> struct Totals {
  T all, before;
};

template <unsigned Threads, typename T, typename F>
__device__ Totals<T> across_warps(T part, unsigned owner, F combine) {
  __shared__ T parts[32];
  unsigned warp = threadIdx.x / warpSize;
  __syncthreads();
  if (threadIdx.x % warpSize == owner)
    parts[warp] = part;
  __syncthreads();
  Totals<T> totals = {parts[0], parts[0]};
  for (unsigned index = 1; index < Threads / warpSize; index++) {
    if (index == warp)
      totals.before = totals.all;
    totals.all = combine(totals.all, parts[index]);
  }
  return totals;
}

template <unsigned Threads, typename T, typename F> __device__ T reduce(T value, F combine) {
  for (int distance = 1; distance < warpSize; distance *= 2)
    value = combine(value, __shfl_down_sync(EVERY_LANE, value, distance));
  return across_warps<Threads>(value, 0, combine).all;
}
