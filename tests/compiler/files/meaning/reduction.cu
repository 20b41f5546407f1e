// Shuffles that part no two accesses of a buffer cost no barrier.
// build: sm_80
// code: shfl.sync
// no code: bar.warp.sync
extern "C" __global__ void sum(const float *x, float *out) {
  float v = x[threadIdx.x];
  for (int step = 16; step > 0; step /= 2)
    v += __shfl_down_sync(~0u, v, step);
  out[threadIdx.x] = v;
}
