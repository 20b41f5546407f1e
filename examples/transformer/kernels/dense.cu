#include "model.cuh"

/// What `product` does with its result.
enum class Finish { Store, Add, Silu };

/// Looks the token up. It takes a thread for each number of `x`.
__global__ void embed(const Step *step, const float *table, float *x) {
  x[threadIdx.x] = table[step->token * WIDTH + threadIdx.x];
}

/// Multiplies a matrix by `x`, which is first scaled to a mean square of 1 if `Normalize`. It takes
/// a warp for each row.
template <bool Normalize>
__global__ void product(const float *matrix, const float *x, size_t columns, float *y,
                        Finish finish) {
  float sum = 0, squares = 0;
  for (size_t i = threadIdx.x; i < columns; i += warpSize) {
    sum += matrix[blockIdx.x * columns + i] * x[i];
    squares += x[i] * x[i];
  }
  sum = warp_sum(sum) * (Normalize ? rsqrtf(warp_sum(squares) / columns) : 1);
  if (threadIdx.x == 0) {
    const float before = finish == Finish::Add ? y[blockIdx.x] : 0;
    y[blockIdx.x] = finish == Finish::Silu ? sum / (1 + expf(-sum)) : before + sum;
  }
}

template __global__ void product<false>(const float *, const float *, size_t, float *, Finish);
template __global__ void product<true>(const float *, const float *, size_t, float *, Finish);

/// Moves on to the likeliest token. It takes one thread.
__global__ void choose(const float *scores, Step *step) {
  unsigned best = 0;
  for (unsigned token = 1; token < VOCABULARY; token++) {
    best = scores[token] > scores[best] ? token : best;
  }
  *step = {best, step->position + 1};
}
