// Kernels so large that LLVM gets only a part of its passes, and still checks and computes them.
// build: cpu
#define TEN(code) code code code code code code code code code code

// run: many_checks 1 2 x=102*1 y=0,0
// gives: y 100 100
// run: many_checks 1 2 x=100*1 y=0,0
// stops: cu@read: .* 4 bytes past the end of `x`.* thread \[1, 0, 0\]
extern "C" __global__ void many_checks(const float *x, float *y) {
  float sum = 0;
  unsigned i = threadIdx.x;
  TEN(TEN(sum += x[i++];)) // @read
  y[threadIdx.x] = sum;
}

// run: long_chain 1 2 y=0,5
// gives: y 20005 20000
// run: long_chain 1 3 y=0,5
// stops: cu@first: .* past the end of `y`
extern "C" __global__ void long_chain(float *y, float step) {
  float value = y[threadIdx.x]; // @first
  TEN(TEN(TEN(TEN(value += step;))))
  __syncthreads();
  y[1 - threadIdx.x] = value + 10000;
}
