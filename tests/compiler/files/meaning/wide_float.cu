// No GPU has a library for conversions between floats and 128-bit integers.
// also build: sm_80
// no code: call
// run: decimal 1 3 x=-2.5,0,0.5 out=3*0
// gives: out -2.5e17 1 5e16
extern "C" __global__ void decimal(const double *x, double *out) {
  __int128 units = static_cast<__int128>(x[threadIdx.x] * 1e20);
  out[threadIdx.x] = static_cast<double>(units / 1000 + 1);
}
