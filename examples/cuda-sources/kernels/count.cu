#include <stdint.h>

// Counts the bytes that fall in each of `BINS` equal ranges.
extern "C" __global__ void histogram(const uint8_t *bytes, size_t length, unsigned *counts) {
  __shared__ unsigned of_block[BINS];
  if (threadIdx.x < BINS) {
    of_block[threadIdx.x] = 0;
  }
  __syncthreads();
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < length) {
    atomicAdd(&of_block[bytes[i] * BINS / 256], 1);
  }
  __syncthreads();
  if (threadIdx.x < BINS) {
    atomicAdd(&counts[threadIdx.x], of_block[threadIdx.x]);
  }
}

// Packs each 32 flags into a word, also on chips whose subgroups have 64 lanes.
extern "C" __global__ void pack_flags(const bool *flags, size_t length, uint32_t *words) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const uint32_t word = __ballot_sync(0xffffffff, i < length && flags[i]);
  if (i < length && i % 32 == 0) {
    words[i / 32] = word;
  }
}
