// clang puts the first value of `both` in a constant, where no address of shared memory can be.
// also build: sm_80
// no code: __const

// run: double_buffer 2 4 n=3
// gives: y 3 3 3 3 3 3 3 3
extern "C" __global__ void double_buffer(float *y, int n) {
  __shared__ float even[4], odd[4];
  float *both[] = {even, odd};
  even[threadIdx.x] = 0;
  for (int round = 0; round < n; round++) {
    __syncthreads();
    both[~round & 1][threadIdx.x] = both[round & 1][3 - threadIdx.x] + 1;
  }
  y[blockIdx.x * 4 + threadIdx.x] = odd[threadIdx.x];
}
