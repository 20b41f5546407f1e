#include <cuda_fp16.h>

#include "sum.cuh"

struct Settings {
  bool centre;
  size_t columns;
  float epsilon;
};

namespace rows {

// Scales each row to a mean square of 1, after moving its mean to 0 if `centre` is set. A block
// has one row.
template <class T>
__global__ void normalize(const T *__restrict__ in, float *__restrict__ out, Settings settings) {
  in += blockIdx.x * settings.columns;
  out += blockIdx.x * settings.columns;

  float sum = 0;
  for (size_t i = threadIdx.x; i < settings.columns; i += blockDim.x) {
    sum += static_cast<float>(in[i]);
  }
  const float mean = settings.centre ? block_sum(sum) / settings.columns : 0;

  float squares = 0;
  for (size_t i = threadIdx.x; i < settings.columns; i += blockDim.x) {
    out[i] = static_cast<float>(in[i]) - mean;
    squares += out[i] * out[i];
  }
  const float scale = rsqrtf(block_sum(squares) / settings.columns + settings.epsilon);
  for (size_t i = threadIdx.x; i < settings.columns; i += blockDim.x) {
    out[i] *= scale;
  }
}

template __global__ void normalize(const float *, float *, Settings);
template __global__ void normalize(const half *, float *, Settings);

} // namespace rows
