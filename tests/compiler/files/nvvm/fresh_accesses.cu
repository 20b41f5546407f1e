// An access that bypasses a cache is never dropped or merged.
// build: gfx942 cpu
// ir: load volatile i32
// CHECK: store volatile i32 1
// CHECK: store volatile i32 2
extern "C" __global__ void wait_and_tell(const int *flag, int *out) {
  while (__ldcv(flag) == 0) {
  }
  __stcg(out, 1);
  __stwt(out, 2);
}
