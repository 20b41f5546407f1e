// Whatever is not translated is an error at its line.
// build: gfx942 cpu
// fails: `wgmma.fence.sync.aligned` cannot be compiled for
// fails: \| +asm volatile\("wgmma
// fails: not translated with `.oob`
// fails: `%smid` is no register that is translated
// fails: `far` is no register that this statement declares
// fails: `%1` has 32 bits, and not 64
// fails: it has too few operands
// fails: for doubles, it is translated only with `.rn`
// fails: `__nv_j0f` cannot be compiled for
extern "C" __device__ float __nv_j0f(float);

__global__ void run(unsigned *x, unsigned long long *wide, float *f) {
  asm volatile("wgmma.fence.sync.aligned;");
  asm("fma.rn.oob.f16x2 %0, %0, %0, %0;" : "+r"(x[0]));
  asm("mov.u32 %0, %%smid;" : "=r"(x[1]));
  asm("mov.u32 %0, far;" : "=r"(x[2]));
  asm("neg.s64 %0, %1;" : "=l"(*wide) : "r"(x[3]));
  asm("add.s32 %0, %0;" : "+r"(x[4]));
  asm("fma.rz.f64 %0, %0, %0, %0;" : "+l"(*wide));
  *f = __nv_j0f(*f);
}
