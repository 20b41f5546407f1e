// build: sm_70 opt-level=0
// code: .version 6.3
extern "C" __device__ int next(int x) { return x + 1; }
extern "C" __device__ int other(int) __attribute__((alias("next")));
extern "C" __global__ void run(int *x) { *x = other(*x); }
