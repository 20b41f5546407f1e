// Normalises rows, as a crate that was written for nvcc would.

#include <cuda_fp16.h>
#include <cuda_runtime.h>

template <class T> __global__ void rms_norm(const T *x, T *y, int columns, T gain) {
  extern __shared__ float of_warps[];
  x += blockIdx.x * columns;
  y += blockIdx.x * columns;
  float sum = 0;
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    sum += float(x[i]) * float(x[i]);
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    sum += __shfl_xor_sync(~0U, sum, distance);
  }
  if (threadIdx.x % 32 == 0) {
    of_warps[threadIdx.x / 32] = sum;
  }
  __syncthreads();
  sum = 0;
  for (unsigned warp = 0; warp < blockDim.x / 32; warp++) {
    sum += of_warps[warp];
  }
  for (int i = threadIdx.x; i < columns; i += blockDim.x) {
    y[i] = float(x[i]) * float(gain) * rsqrtf(sum / columns);
  }
}

template <class T>
static cudaError_t launch(const T *x, T *y, int rows, int columns, T gain, cudaStream_t stream) {
  const int warps = min((columns + 31) / 32, 8);
  rms_norm<<<rows, 32 * warps, warps * sizeof(float), stream>>>(x, y, columns, gain);
  return cudaGetLastError();
}

extern "C" int rms_norm_f32(const float *x, float *y, int rows, int columns, float gain,
                            cudaStream_t stream) {
  return launch(x, y, rows, columns, gain, stream);
}

extern "C" int rms_norm_f16(const half *x, half *y, int rows, int columns, half gain,
                            cudaStream_t stream) {
  return launch(x, y, rows, columns, gain, stream);
}
