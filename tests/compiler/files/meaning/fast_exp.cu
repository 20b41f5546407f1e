// `fast-math` makes these two approximate, as nvcc's does.
// build: sm_80 fast-math=true
// code: lg2.approx
// no code: fma.rm
extern "C" __global__ void run(float *x) { x[0] = expf(x[0]) + powf(x[1], x[2]); }
