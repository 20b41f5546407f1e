// nvcc takes a register's name after one percent sign.
// build: sm_80
// code: mov.u32 %r{{[0-9]+}}, %smid;
// code: , %laneid; mov.u32 %r{{[0-9]+}}, %tid.x; mov.u32 %r{{[0-9]+}}, %nsmid;

#define ASK(to) asm volatile("mov.u32 %0, %smid;" : "=r"(to))

extern "C" __global__ void where(unsigned *y) {
  ASK(y[0]);
  asm volatile("{ .reg .pred %p; setp.eq.u32 %p, %0, 0; @%p trap; }" ::"r"(y[0]));
  asm volatile("mov.u32 %0, %laneid; mov.u32 %1, %%tid.x; mov.u32 %2, %nsmid;"
               : "=r"(y[1]), "=r"(y[2]), "=r"(y[3]));
}
