// Integer intrinsics, and `min`, `max` and `abs`.

#pragma once

#include "base.h"

__GPUKERNEL_DEVICE int __popc(unsigned x) { return __builtin_popcountg(x); }
__GPUKERNEL_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountg(x); }
__GPUKERNEL_DEVICE int __clz(unsigned x) { return __builtin_clzg(x, 32); }
__GPUKERNEL_DEVICE int __clzll(unsigned long long x) { return __builtin_clzg(x, 64); }
__GPUKERNEL_DEVICE int __ffs(unsigned x) { return __builtin_ctzg(x, -1) + 1; }
__GPUKERNEL_DEVICE int __ffsll(unsigned long long x) { return __builtin_ctzg(x, -1) + 1; }
__GPUKERNEL_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__GPUKERNEL_DEVICE unsigned long long __brevll(unsigned long long x) {
  return __builtin_bitreverse64(x);
}

__GPUKERNEL_DEVICE unsigned __umul24(unsigned x, unsigned y) {
  return (x & 0xffffff) * (y & 0xffffff);
}
__GPUKERNEL_DEVICE int __mul24(int x, int y) {
  return static_cast<int>(int64_t{static_cast<_BitInt(24)>(x)} * static_cast<_BitInt(24)>(y));
}

__GPUKERNEL_DEVICE int __mulhi(int x, int y) { return static_cast<int>(int64_t{x} * y >> 32); }
__GPUKERNEL_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return uint64_t{x} * y >> 32; }
__GPUKERNEL_DEVICE long long __mul64hi(long long x, long long y) {
  return static_cast<long long>(__int128_t{x} * y >> 64);
}
__GPUKERNEL_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return __uint128_t{x} * y >> 64;
}

__GPUKERNEL_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshl(high, low, shift);
}

__GPUKERNEL_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __builtin_elementwise_fshr(high, low, shift);
}

__GPUKERNEL_DEVICE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const uint64_t bytes = uint64_t{high} << 32 | low;
  unsigned result = 0;
  for (unsigned place = 0; place < 4; ++place) {
    const unsigned chosen = selector >> 4 * place & 7;
    result |= (bytes >> 8 * chosen & 0xff) << 8 * place;
  }
  return result;
}

#define __GPUKERNEL_DOT(Word, Byte)                                                                \
  __GPUKERNEL_DEVICE Word __dp4a(Word x, Word y, Word start) {                                     \
    unsigned sum = start;                                                                          \
    for (unsigned shift = 0; shift < 32; shift += 8) {                                             \
      sum += static_cast<Byte>(x >> shift) * static_cast<Byte>(y >> shift);                        \
    }                                                                                              \
    return static_cast<Word>(sum);                                                                 \
  }

__GPUKERNEL_DOT(int, int8_t)
__GPUKERNEL_DOT(unsigned, uint8_t)

// Mixed arguments are converted as they would be for `+`. A NaN loses to a number.
#define __GPUKERNEL_EXTREME(name)                                                                  \
  template <class A, class B>                                                                      \
  __GPUKERNEL_ANYWHERE auto name(A x, B y) -> __gpukernel::IfNumbers<A, B, decltype(x + y)> {      \
    using Common = decltype(x + y);                                                                \
    return __builtin_elementwise_##name(static_cast<Common>(x), static_cast<Common>(y));           \
  }

__GPUKERNEL_EXTREME(min)
__GPUKERNEL_EXTREME(max)

// Templates, so that a source's own functions win.
#define __GPUKERNEL_EXTREMES(prefix, Integer)                                                      \
  template <class = void> __GPUKERNEL_ANYWHERE Integer prefix##min(Integer x, Integer y) {         \
    return min(x, y);                                                                              \
  }                                                                                                \
  template <class = void> __GPUKERNEL_ANYWHERE Integer prefix##max(Integer x, Integer y) {         \
    return max(x, y);                                                                              \
  }

__GPUKERNEL_EXTREMES(u, unsigned)
__GPUKERNEL_EXTREMES(ll, long long)
__GPUKERNEL_EXTREMES(ull, unsigned long long)

static __GPUKERNEL_DEVICE int abs(int x) { return __builtin_elementwise_abs(x); }
static __GPUKERNEL_DEVICE long abs(long x) { return __builtin_elementwise_abs(x); }
static __GPUKERNEL_DEVICE long long abs(long long x) { return __builtin_elementwise_abs(x); }
static __GPUKERNEL_DEVICE float abs(float x) { return __builtin_elementwise_abs(x); }
static __GPUKERNEL_DEVICE double abs(double x) { return __builtin_elementwise_abs(x); }
static __GPUKERNEL_DEVICE long labs(long x) { return abs(x); }
static __GPUKERNEL_DEVICE long long llabs(long long x) { return abs(x); }

namespace std {
using ::abs;
using ::labs;
using ::llabs;
} // namespace std
