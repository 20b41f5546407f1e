// build: sm_80
// warns: has 33 values, and sm_80 prints only 32
// build: gfx942 cpu
#define EIGHT(x) x, x, x, x, x, x, x, x
__global__ void k(int n) {
  printf("%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d%d\n", EIGHT(n), EIGHT(n),
         EIGHT(n), EIGHT(n), n);
}
