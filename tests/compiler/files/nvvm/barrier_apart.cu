// Each warp has a barrier instruction of its own, which two warps in one wave cannot.
// build: gfx942
// code: s_trap
// build: gfx1100
// no code: s_trap
extern "C" __global__ void hand_over(int *out) {
  __shared__ int cell;
  if (threadIdx.x < 32) {
    cell = 7;
    asm volatile("bar.sync 0;" : : : "memory");
  } else {
    asm volatile("bar.sync 0; .pragma \"nounroll\";" : : : "memory");
    *out = cell;
  }
  asm volatile(".pragma \"nounroll\";");
}
