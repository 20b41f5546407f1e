// A lane reads what its neighbour stored before a vote, through a `__restrict__` pointer.
// also build: sm_80
// code: st.global
// CHECK: vote.sync
// CHECK: bar.warp.sync
// CHECK: ld.global.{{[bu]32}}
// also build: gfx942 gfx1100
// ir: store i32
// CHECK: fence
// CHECK: load i32
// run: neighbour 1 4 x=4*0 y=4*0
// gives: x 10 11 12 13
// gives: y 12 11 14 13
extern "C" __global__ void neighbour(int *__restrict__ x, int *__restrict__ y) {
  x[threadIdx.x] = threadIdx.x + 10;
  int any = __any_sync(0xf, threadIdx.x == 2);
  y[threadIdx.x] = x[threadIdx.x ^ 1] + any;
}
