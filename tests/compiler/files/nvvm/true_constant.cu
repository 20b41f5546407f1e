// As under nvcc, `true` is 1.
// build: sm_80
// code: add.s32 {{.*}}, 1;
// build: cpu
// run: add_one 1 1 x=4
// gives: x 5
extern "C" __global__ void add_one(int *x) { asm("add.s32 %0, %0, %1;" : "+r"(*x) : "n"(true)); }
