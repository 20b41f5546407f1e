// A local array is as aligned as the accesses to it assume.
// build: sm_80 gfx942 cpu
// ir: alloca {{.*}}align 16
// run: pick 1 1 n=2
// gives: y 10
extern "C" __global__ void pick(const float4 *x, float *y, int n) {
  float cells[1024];
  auto *wide = reinterpret_cast<float4 *>(cells);
  for (int at = 0; at <= n; ++at) {
    wide[at] = x[at];
  }
  *y = cells[(4 * n) + 2];
}

struct alignas(32) Wide {
  float first;
};

// No GPU needs more than 16 bytes.
// run: second_half 1 1
// gives: y 4
extern "C" __global__ void second_half(const float *x, float *y) {
  const auto *wide = reinterpret_cast<const Wide *>(x + 4);
  *y = wide->first;
}
