// What nvcc includes by itself, and what it only warns of.

#include <cuda_fp16.h>

template <int N> __device__ int sum(const int *x) {
  int total = 0;
#pragma unroll N
  for (int i = 0; i < 2; i++) {
    total += x[i];
  }
  return total;
}

// run: all 1 1 n=300
// gives: y 44 0 1 7
extern "C" __global__ void all(int *y, int n) {
  assert(n > 0);
  register unsigned char narrow{n};
  half2 pair = __float2half2_rn(1);
  pair = {};
#pragma unroll
  y[0] = narrow;
  y[1] = __low2float(pair) + __high2float(pair);
  y[2] = std::is_same<int, std::remove_const<const int>::type>::value;
  y[3] = sum<0>(y + 3);
}

#ifdef __CUDA_ARCH__
#define STOP() __trap()
#else
#define STOP() abort()
#endif

void stop() { STOP(); }

void launch(int *y, int n) { all<<<max(n / 256, 1U), min(n, 1)>>>(y, n); }
