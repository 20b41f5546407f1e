// build: sm_80 gfx942 cpu
// fails: `ops::missing\(float\*, int\)`
namespace ops {
__device__ void missing(float *, int);
}
__global__ void k(float *x) { ops::missing(x, 1); }
