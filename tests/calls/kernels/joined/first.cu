// Calls functions of CUDA, MLIR and Rust, and shares a variable and a private name with
// `second.cu`.

extern __device__ int offset;
template <class T> __device__ T twice(T x);
extern "C" __device__ int squared(int x);
extern "C" __device__ void sort_three(int *x);
void shift(int *x);

static __device__ int own = 100;
static __global__ void step(int *x) {
  for (int i = 0; i < 3; i++) {
    x[i] = squared(twice(x[i]) + offset) + own;
  }
  sort_three(x);
}

extern "C" int joined_steps(int *x, int value) {
  cudaMemcpyToSymbol(offset, &value, sizeof value);
  step<<<1, 1>>>(x);
  shift(x);
  return cudaGetLastError();
}
