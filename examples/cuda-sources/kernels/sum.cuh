#pragma once

// The sum of `value` over a block of whole warps. Every thread gets it.
__device__ inline float block_sum(float value) {
  __shared__ float of_warps[32];
  for (int distance = warpSize / 2; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(0xffffffff, value, distance);
  }
  __syncthreads();
  if (threadIdx.x % warpSize == 0) {
    of_warps[threadIdx.x / warpSize] = value;
  }
  __syncthreads();
  float sum = 0;
  for (unsigned warp = 0; warp < blockDim.x / warpSize; ++warp) {
    sum += of_warps[warp];
  }
  return sum;
}
