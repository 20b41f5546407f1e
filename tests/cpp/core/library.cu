// The system's C and C++ headers go with the core.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <math.h>
#include <type_traits>

#include "check.cuh"

__global__ void standard_library() {
  const float x = opaque(-0.5F);
  static_assert(std::is_same_v<decltype(std::erf(x)), float> && std::is_signed_v<char>);
  assert(std::abs(std::erf(x) + 0.5205F) < 1e-4F && std::isfinite(std::pow(x, 2.0)));
  assert(std::max(x, std::numeric_limits<float>::lowest()) == x && std::sqrt(opaque(4)) == 2);
  std::uint32_t bits;
  memcpy(&bits, &x, sizeof bits);
  assert(bits == 0xbf000000);
  if (blockIdx.x + threadIdx.x == 0) {
    printf("%s %d %.1f %zu\n", "printed", -1, x, sizeof x);
  }
}

void report(float x) { std::printf("%f\n", std::exp(x)); }
