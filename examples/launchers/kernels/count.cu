// Counts the numbers in a range, with a constant, scratch memory and a copy back.

__constant__ float bounds[2];

static __global__ void count(const float *x, int len, unsigned *total) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < len; i += gridDim.x * blockDim.x) {
    if (bounds[0] <= x[i] && x[i] < bounds[1]) {
      atomicAdd(total, 1);
    }
  }
}

#define CHECK(call)                                                                                \
  if (cudaError_t error = call) {                                                                  \
    return cudaGetErrorString(error);                                                              \
  }

/// Gives the text of an error, or null.
extern "C" const char *count_between(const float *x, int len, float low, float high,
                                     unsigned *result, cudaStream_t stream) {
  const float both[] = {low, high};
  int grid, block;
  unsigned *total;
  CHECK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, count))
  CHECK(cudaMemcpyToSymbolAsync(bounds, both, sizeof both, 0, cudaMemcpyHostToDevice, stream))
  CHECK(cudaMallocAsync(&total, sizeof *total, stream))
  CHECK(cudaMemsetAsync(total, 0, sizeof *total, stream))
  count<<<min(grid, (len + block - 1) / block), block, 0, stream>>>(x, len, total);
  CHECK(cudaMemcpyAsync(result, total, sizeof *total, cudaMemcpyDeviceToHost, stream))
  CHECK(cudaFreeAsync(total, stream))
  CHECK(cudaStreamSynchronize(stream))
  return nullptr;
}
