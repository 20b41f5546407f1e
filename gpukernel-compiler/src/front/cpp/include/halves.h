// The 16-bit floats, for a source that includes `cuda_fp16.h` or one of its kin.
//
// Each operation is computed in `float` and rounded once more, which for `+`, `-`, `*`, `/` and
// square roots is what rounding once would give.

#pragma once

#include "atomics.h"
#include "base.h"
#include "floats.h"
#include "vectors.h"

namespace __gpukernel {

// LLVM makes a `bfloat16` of an integer by way of a `float`, which would round twice. So the bits
// that a `float` has no room for only set its last.
template <class Native, class T> __GPUKERNEL_ANYWHERE Native narrow(T number) {
  if constexpr (__is_same(Native, __bf16) && __is_integral(T) && sizeof(T) > 2) {
    using Size = unsigned _BitInt(8 * sizeof(T));
    const Size size = number < 0 ? -Size(number) : Size(number);
    const Size lost = ~Size(0) >> __builtin_clzg(size | Size(1)) >> 24;
    const auto wide = static_cast<float>((size | ((size & lost) + lost)) & ~lost);
    return static_cast<Native>(number < 0 ? -wide : wide);
  } else {
    return static_cast<Native>(number);
  }
}

} // namespace __gpukernel

#define __GPUKERNEL_HALF_ARITHMETIC(Half, Pair, operation, name)                                   \
  __GPUKERNEL_ANYWHERE Half operator operation(Half x, Half y) {                                   \
    return static_cast<float>(x) operation static_cast<float>(y);                                  \
  }                                                                                                \
  __GPUKERNEL_ANYWHERE Pair operator operation(Pair x, Pair y) {                                   \
    return {x.x operation y.x, x.y operation y.y};                                                 \
  }                                                                                                \
  __GPUKERNEL_ANYWHERE Half &operator operation## = (Half & x, Half y) {                           \
    return x = x operation y;                                                                      \
  }                                                                                                \
  __GPUKERNEL_ANYWHERE Pair &operator operation## = (Pair & x, Pair y) {                           \
    return x = x operation y;                                                                      \
  }                                                                                                \
  __GPUKERNEL_ANYWHERE Half __h##name(Half x, Half y) { return x operation y; }                    \
  __GPUKERNEL_ANYWHERE Pair __h##name##2(Pair x, Pair y) { return x operation y; }

#define __GPUKERNEL_HALF_COMPARISON(Half, operation, name)                                         \
  __GPUKERNEL_ANYWHERE bool operator operation(Half x, Half y) {                                   \
    return static_cast<float>(x) operation static_cast<float>(y);                                  \
  }                                                                                                \
  __GPUKERNEL_ANYWHERE bool name(Half x, Half y) { return x operation y; }

#define __GPUKERNEL_HALF_FUNCTION(Half, Pair, name, of_pair, of_float)                             \
  __GPUKERNEL_DEVICE Half name(Half x) { return of_float(x); }                                     \
  __GPUKERNEL_DEVICE Pair of_pair(Pair x) { return {name(x.x), name(x.y)}; }

#define __GPUKERNEL_HALF_EXTREME(Half, Pair, name)                                                 \
  __GPUKERNEL_DEVICE Half __h##name(Half x, Half y) { return f##name##f(x, y); }                   \
  __GPUKERNEL_DEVICE Pair __h##name##2(Pair x, Pair y) {                                           \
    return {__h##name(x.x, y.x), __h##name(x.y, y.y)};                                             \
  }

// A launcher's caller passes one as CUDA's and Rust's, which are integers to the calling
// convention.
#ifdef __GPUKERNEL_HOST
#define __GPUKERNEL_STORED(Native)                                                                 \
  union {                                                                                          \
    Native __x;                                                                                    \
    unsigned short __bits;                                                                         \
  }
#else
#define __GPUKERNEL_STORED(Native) Native __x
#endif

// The members for `volatile` are templates, which keeps the type trivial to copy.
#define __GPUKERNEL_HALF(name, Half, Pair, Native)                                                 \
  struct alignas(2) Half##_raw {                                                                   \
    unsigned short x;                                                                              \
  };                                                                                               \
  struct alignas(4) Pair##_raw {                                                                   \
    unsigned short x, y;                                                                           \
  };                                                                                               \
  struct Half {                                                                                    \
    __GPUKERNEL_STORED(Native);                                                                    \
    Half() = default;                                                                              \
    template <class T, __gpukernel::IfNumbers<T, T, int> = 0>                                      \
    __GPUKERNEL_ANYWHERE Half(T number) : __x(__gpukernel::narrow<Native>(number)) {}              \
    template <class T, __gpukernel::If<!__is_same(T, Half) && sizeof(T::__x) == 2, int> = 0>       \
    __GPUKERNEL_ANYWHERE explicit Half(T other) : Half(static_cast<float>(other)) {}               \
    template <class = void>                                                                        \
    __GPUKERNEL_ANYWHERE Half(const volatile Half &other) : __x(other.__x) {}                      \
    template <class = void> __GPUKERNEL_ANYWHERE void operator=(Half other) volatile {             \
      __x = other.__x;                                                                             \
    }                                                                                              \
    template <class T, __gpukernel::If<__is_same(T, Half##_raw), int> = 0>                         \
    __GPUKERNEL_ANYWHERE constexpr Half(T raw) : __x(__builtin_bit_cast(Native, raw.x)) {}         \
    __GPUKERNEL_ANYWHERE operator Half##_raw() const {                                             \
      return {__builtin_bit_cast(unsigned short, __x)};                                            \
    }                                                                                              \
    __GPUKERNEL_ANYWHERE operator float() const { return static_cast<float>(__x); }                \
    __GPUKERNEL_ANYWHERE operator float() const volatile { return static_cast<float>(__x); }       \
  };                                                                                               \
  struct alignas(4) Pair {                                                                         \
    Half x, y;                                                                                     \
    Pair() = default;                                                                              \
    __GPUKERNEL_ANYWHERE constexpr Pair(Half x, Half y) : x(x), y(y) {}                            \
    template <class T, __gpukernel::If<__is_same(T, Pair##_raw), int> = 0>                         \
    __GPUKERNEL_ANYWHERE constexpr Pair(T raw) : x(Half##_raw{raw.x}), y(Half##_raw{raw.y}) {}     \
    __GPUKERNEL_ANYWHERE operator Pair##_raw() const {                                             \
      return __builtin_bit_cast(Pair##_raw, *this);                                                \
    }                                                                                              \
  };                                                                                               \
                                                                                                   \
  __GPUKERNEL_HALF_ARITHMETIC(Half, Pair, +, add)                                                  \
  __GPUKERNEL_HALF_ARITHMETIC(Half, Pair, -, sub)                                                  \
  __GPUKERNEL_HALF_ARITHMETIC(Half, Pair, *, mul)                                                  \
  __GPUKERNEL_HALF_ARITHMETIC(Half, Pair, /, div)                                                  \
  __GPUKERNEL_HALF_COMPARISON(Half, ==, __heq)                                                     \
  __GPUKERNEL_HALF_COMPARISON(Half, <, __hlt)                                                      \
  __GPUKERNEL_HALF_COMPARISON(Half, <=, __hle)                                                     \
  __GPUKERNEL_HALF_COMPARISON(Half, >, __hgt)                                                      \
  __GPUKERNEL_HALF_COMPARISON(Half, >=, __hge)                                                     \
  __GPUKERNEL_ANYWHERE bool operator!=(Half x, Half y) { return !(x == y); }                       \
  __GPUKERNEL_ANYWHERE bool __hne(Half x, Half y) { return x < y || x > y; }                       \
  __GPUKERNEL_ANYWHERE Half operator-(Half x) { return -static_cast<float>(x); }                   \
  __GPUKERNEL_ANYWHERE Half __hneg(Half x) { return -x; }                                          \
  __GPUKERNEL_DEVICE bool __hisnan(Half x) { return isnan(static_cast<float>(x)); }                \
  __GPUKERNEL_ANYWHERE Pair operator-(Pair x) { return {-x.x, -x.y}; }                             \
  __GPUKERNEL_ANYWHERE Pair __hneg2(Pair x) { return -x; }                                         \
  __GPUKERNEL_HALF_EXTREME(Half, Pair, max)                                                        \
  __GPUKERNEL_HALF_EXTREME(Half, Pair, min)                                                        \
  __GPUKERNEL_DEVICE Half __hfma(Half x, Half y, Half z) {                                         \
    return __builtin_elementwise_fma(x.__x, y.__x, z.__x);                                         \
  }                                                                                                \
  __GPUKERNEL_DEVICE Pair __hfma2(Pair x, Pair y, Pair z) {                                        \
    return {__hfma(x.x, y.x, z.x), __hfma(x.y, y.y, z.y)};                                         \
  }                                                                                                \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, __habs, __habs2, fabsf)                                    \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hceil, h2ceil, ceilf)                                      \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hcos, h2cos, cosf)                                         \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hexp, h2exp, expf)                                         \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hexp2, h2exp2, exp2f)                                      \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hfloor, h2floor, floorf)                                   \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hlog, h2log, logf)                                         \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hlog2, h2log2, log2f)                                      \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hrint, h2rint, rintf)                                      \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hrsqrt, h2rsqrt, rsqrtf)                                   \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hsin, h2sin, sinf)                                         \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, hsqrt, h2sqrt, sqrtf)                                      \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, htanh, h2tanh, tanhf)                                      \
  __GPUKERNEL_HALF_FUNCTION(Half, Pair, htrunc, h2trunc, truncf)                                   \
                                                                                                   \
  __GPUKERNEL_ANYWHERE float __##name##2float(Half x) { return x; }                                \
  __GPUKERNEL_ANYWHERE Half __float2##name(float x) { return x; }                                  \
  __GPUKERNEL_ANYWHERE Half __float2##name##_rn(float x) { return x; }                             \
  __GPUKERNEL_ANYWHERE Half __double2##name(double x) { return x; }                                \
  __GPUKERNEL_ANYWHERE Half __int2##name##_rn(int x) { return x; }                                 \
  __GPUKERNEL_DEVICE int __##name##2int_rn(Half x) { return __float2int_rn(x); }                   \
  __GPUKERNEL_ANYWHERE Pair __##name##2##name##2(Half x) { return {x, x}; }                        \
  __GPUKERNEL_ANYWHERE float2 __##name##22float2(Pair x) { return {x.x, x.y}; }                    \
  __GPUKERNEL_ANYWHERE Pair __float22##name##2_rn(float2 x) { return {x.x, x.y}; }                 \
  __GPUKERNEL_ANYWHERE Pair __float2##name##2_rn(float x) { return {x, x}; }                       \
  __GPUKERNEL_ANYWHERE Pair __floats2##name##2_rn(float x, float y) { return {x, y}; }             \
  __GPUKERNEL_ANYWHERE Pair __halves2##name##2(Half x, Half y) { return {x, y}; }                  \
  __GPUKERNEL_ANYWHERE Pair make_##name##2(Half x, Half y) { return {x, y}; }                      \
  __GPUKERNEL_ANYWHERE Half __low2##name(Pair x) { return x.x; }                                   \
  __GPUKERNEL_ANYWHERE Half __high2##name(Pair x) { return x.y; }                                  \
  __GPUKERNEL_ANYWHERE float __low2float(Pair x) { return x.x; }                                   \
  __GPUKERNEL_ANYWHERE float __high2float(Pair x) { return x.y; }                                  \
  __GPUKERNEL_BITS(__##name##_as_short, Half, short)                                               \
  __GPUKERNEL_BITS(__short_as_##name, short, Half)                                                 \
  __GPUKERNEL_BITS(__##name##_as_ushort, Half, unsigned short)                                     \
  __GPUKERNEL_BITS(__ushort_as_##name, unsigned short, Half)                                       \
                                                                                                   \
  template <> __GPUKERNEL_DEVICE Half atomicAdd<Half>(Half * address, Half value) {                \
    Half old;                                                                                      \
    old.__x = atomicAdd(&address->__x, value.__x);                                                 \
    return old;                                                                                    \
  }                                                                                                \
  template <> __GPUKERNEL_DEVICE Pair atomicAdd<Pair>(Pair * address, Pair value) {                \
    return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};                     \
  }

__GPUKERNEL_HALF(half, __half, __half2, _Float16)
using half = __half;
using half2 = __half2;

#ifdef __HIPCC__
__GPUKERNEL_HALF(bfloat16, __hip_bfloat16, __hip_bfloat162, __bf16)
#else
__GPUKERNEL_HALF(bfloat16, __nv_bfloat16, __nv_bfloat162, __bf16)
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
#endif
