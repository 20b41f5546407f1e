// A float beyond an integer's range saturates, whether or not the optimiser sees it.
// also build: sm_80
// code: cvt.rzi.u32.f32
// CHECK-COUNT-4: st.global
// also build: gfx942 gfx1100
// ir: llvm.fptoui.sat
// CHECK: store {{.*}} -1
// run: saturate 1 1 x=-7.5,1e12 out=4*7
// gives: out 0 -1 0 -1
static __device__ unsigned to_level(float v) { return (unsigned)v; }
extern "C" __global__ void saturate(const float *x, unsigned *out) {
  out[0] = to_level(x[0]);
  out[1] = to_level(x[1]);
  out[2] = to_level(-7.5f);
  out[3] = to_level(1e12f);
}
