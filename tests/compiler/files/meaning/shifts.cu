// A shift by the width or more shifts everything out, and a narrow cast goes by way of `int`.
// also build: sm_80 gfx942
// no ir: {{store.*(poison|undef)|unreachable}}
// run: edges 1 1 by=32 f=300 out=8*7
// gives: out 0 0 -1 0 32 44 44 0
static __device__ unsigned low_bits(int count) { return 1u << count; }
extern "C" __global__ void edges(int by, float f, int *out) {
  float big = 300;
  out[0] = 1u << by;
  out[1] = 0x80000000u >> by;
  out[2] = -5 >> by;
  out[3] = low_bits(32);
  out[4] = __builtin_clz(by - 32);
  out[5] = (unsigned char)f;
  out[6] = (unsigned char)big;
  out[7] = (int)((f - f) / (f - f));
}
