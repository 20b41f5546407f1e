// Positions, memory that threads share, and atomics.

#include <cuda_runtime.h>

#include "check.cuh"

static_assert(sizeof(float3) == 12 && alignof(float3) == 4);
static_assert(alignof(char4) == 4 && alignof(short4) == 8 && alignof(float4) == 16);
static_assert(alignof(int2) == 8 && alignof(double2) == 16 && alignof(double4) == 16);

__constant__ int PRIMES[] = {2, 3, 5, 7};
__device__ unsigned arrived;

__global__ void positions() {
  const dim3 block = blockDim;
  const uint3 thread = threadIdx;
  assert(block.x == 128 && block.y == 1 && gridDim.x == 2 && gridDim.z == 1);
  assert(thread.x < 128 && thread.z == 0 && blockIdx.x < 2);
  assert(PRIMES[opaque(2)] == 5);
  assert(atomicAdd(&arrived, 1) < 256);
}

// The promise is about parameters, and says nothing of what other threads do.
__device__ __forceinline__ int swap_with_neighbour(int *__restrict__ slots) {
  slots[threadIdx.x] = -1;
  __syncthreads();
  slots[threadIdx.x ^ 1] = threadIdx.x;
  __syncthreads();
  return slots[threadIdx.x];
}

__global__ void __launch_bounds__(128) shared_memory() {
  __shared__ int fixed[128];
  extern __shared__ int sized_at_launch[];
  assert(swap_with_neighbour(fixed) == (threadIdx.x ^ 1));
  assert(swap_with_neighbour(sized_at_launch) == fixed[threadIdx.x]);
  assert(__syncthreads_count(threadIdx.x % 4) == 96);
  assert(__syncthreads_or(threadIdx.x == 99) && !__syncthreads_and(threadIdx.x != 99));
}

__global__ void atomics() {
  __shared__ int least, most, owner, winners;
  __shared__ unsigned bits, up, down;
  __shared__ float total;
  __shared__ unsigned long long wide;
  const int me = threadIdx.x;
  if (me == 0) {
    least = most = winners = bits = up = down = total = wide = 0;
    owner = -1;
  }
  __syncthreads();
  atomicMin(&least, -me);
  atomicMax(&most, me - 100);
  atomicOr(&bits, 1U << me % 8);
  atomicInc(&up, 9);
  atomicDec(&down, 9);
  atomicAdd(&total, 0.5F);
  atomicAdd(&wide, 1ULL << 40);
  atomicSub(&winners, atomicCAS(&owner, -1, me) == -1);
  __threadfence_block();
  __syncthreads();
  assert(least == -127 && most == 27 && bits == 0xff && up == 8 && down == 2);
  assert(total == 64 && wide == 1ULL << 47 && winners == -1);
}

cudaError_t launch(cudaStream_t stream) {
  atomics<<<2, 128, 0, stream>>>();
  return cudaGetLastError();
}
