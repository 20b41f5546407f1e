#include "common.cuh"

/// Applies a line to each number.
__global__ void apply(float *x, Switched by, Mode mode) {
  const float value = by.line.factor * x[threadIdx.x] + by.line.offset;
  x[threadIdx.x] = mode == Mode::Negate ? -value : value;
}

template <class T> struct Wider;
template <> struct Wider<float> {
  using Type = double;
};
template <> struct Wider<int> {
  using Type = long long;
};

template <class T, int N>
__global__ void sum(const T *x, typename Wider<T>::Type *total, unsigned stride) {
  for (int i = 0; i < N; i++) {
    *total += x[i * stride];
  }
}

template __global__ void sum<float, 2>(const float *, double *, unsigned);
template __global__ void sum<float, 3>(const float *, double *, unsigned);
template __global__ void sum<int, 2>(const int *, long long *, unsigned);
