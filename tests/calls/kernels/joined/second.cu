__device__ int offset;

template <class T> __device__ T twice(T x) { return x + x; }
template __device__ int twice(int);

static __device__ int own;
template <class T> __constant__ T one[2];
static __global__ void step(int *x) { x[threadIdx.x] += own + offset * one<char>[1]; }

void shift(int *x) {
  const int value = 1000;
  cudaMemcpyToSymbol(own, &value, sizeof value);
  cudaMemcpyToSymbol(one<char>, "\0\1", 2);
  step<<<1, 3>>>(x);
}

__global__ void read_offset(int *x) { *x = offset; }
