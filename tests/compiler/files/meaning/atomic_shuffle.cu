// A lane's atomic is seen after a shuffle, as its store is.
// build: sm_80
// code: atom
// CHECK: bar.warp.sync
// CHECK: ld.global
extern "C" __global__ void run(int *p, int *q) {
  int t = threadIdx.x;
  atomicAdd_block(p + t, 1);
  int first = __shfl_sync(~0u, t, 0);
  q[t] = p[t ^ 1] + first;
}
