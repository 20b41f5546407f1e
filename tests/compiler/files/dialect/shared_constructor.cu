// nvcc runs no constructor of a shared variable.
// also build: sm_80
// code: .shared .align 16 .b8 {{.*}}[256];

struct Range {
  float low, high;
  __device__ Range() : low(1e30F), high(-1e30F) {}
  __device__ Range(float value) : low(value), high(value) {}
};

__shared__ Range outside;

template <class T> __device__ float first(T value) {
  static __shared__ T one, two[2][2];
  if (threadIdx.x == 0) {
    outside = one = two[1][1] = value;
  }
  __syncthreads();
  return one.low + two[1][1].high + outside.low;
}

// run: reverse 1 4
// gives: y 33 32 31 30
extern "C" __global__ void reverse(float *y) {
  __shared__ alignas(16) Range slots[32];
  const auto high = [=](int at) { return slots[at].high; };
  slots[threadIdx.x] = Range(y[threadIdx.x]);
  __syncthreads();
  y[threadIdx.x] = high(3 - threadIdx.x) + first(Range(10));
}
