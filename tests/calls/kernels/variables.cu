#include "common.cuh"

/// A table of two rows.
__constant__ float table[2][3];
static __constant__ Affine line = {2, 1};
__device__ unsigned counter = 7;
__device__ float4 unused;
namespace inner {
__device__ int cells[4] = {1, 2, 3, 4};
}
__device__ int *cursor = inner::cells + 1;
__device__ int *const LAST = inner::cells + 3;

#if __CUDA_ARCH__ >= 800
__device__ int only_on_nvidia;
#endif

__global__ void look_up(float *y) {
  y[threadIdx.x] = line.factor * table[threadIdx.x / 3][threadIdx.x % 3] + line.offset;
  atomicAdd(&counter, 1);
}

__global__ void advance() { *cursor++ += *LAST; }
