// build: sm_80 gfx942 cpu
// fails: `table` has 4000000000000 bytes
__device__ float table[1000000000000] = {};
__global__ void k(float *x, long i) { table[i] = *x; }
