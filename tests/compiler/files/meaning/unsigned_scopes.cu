// The least and the greatest of unsigned numbers stay unsigned with a scope.
// build: sm_80
// code: atom{{.*}}.min.u32
// CHECK: atom{{.*}}.sys.max.u64
// CHECK: atom{{.*}}.min.s32
// build: cpu
// run: run 1 1 x=4294967295 y=1 z=1
// gives: x 7
// gives: y -9223372036854775808
// gives: z -1
extern "C" __global__ void run(unsigned *x, unsigned long long *y, int *z) {
  atomicMin_block(x, 7u);
  atomicMax_system(y, 1ull << 63);
  atomicMin_block(z, -1);
}
