// As with nvcc's `--use_fast_math`, infinities and NaNs keep their meaning.
// build: sm_80 gfx942 cpu fast-math=true
// no ir: {{ (nnan|ninf|fast) |no-(nans|infs)-fp-math"="true}}
// build: sm_80 fast-math=true
// code: 0fFF800000
// CHECK: setp.{{nan|num}}
// run: masked 1 1 scores=4*-inf n=4 out=3*7
// gives: out 1 4 1
#include <math.h>
extern "C" __global__ void masked(const float *scores, int n, int *out) {
  float top = -INFINITY;
  int dropped = 0;
  for (int i = 0; i < n; i++) {
    top = fmaxf(top, scores[i]);
    dropped += isinf(scores[i]) ? 1 : 0;
  }
  out[0] = top == -INFINITY;
  out[1] = dropped;
  out[2] = isnan(scores[0] - top) ? 1 : 0;
}
