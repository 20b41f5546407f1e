// Below PTX 7.7 each thread would copy `p` to local memory.
// build: sm_80
// code: .version 7.7
// no code: .local
struct P {
  int v[32];
};
__device__ __noinline__ int f(const P &p, int i) { return p.v[i]; }
extern "C" __global__ void k(const __grid_constant__ P p, int *o) { o[0] = f(p, threadIdx.x); }
