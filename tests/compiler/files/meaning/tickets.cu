// A variable that only lane 0 sets keeps its `if`, and the shuffle that hands it out.
// build: sm_80
// code: bra
// CHECK: atom.
// CHECK: shfl.sync.idx
// build: gfx942 gfx1100
// ir: br i1
// CHECK: atomicrmw add
// CHECK: {{readlane|readfirstlane|bpermute}}
// build: cpu
// build: cpu opt-level=0
// run: tickets 1 32 next=0 y=32*7
// gives: next 32
// gives: y 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
extern "C" __global__ void tickets(int *next, int *y) {
  int base;
  if (threadIdx.x % 32 == 0)
    base = atomicAdd(next, 32);
  y[threadIdx.x] = __shfl_sync(~0u, base, 0) + threadIdx.x % 32;
}
