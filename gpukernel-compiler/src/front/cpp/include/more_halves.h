// The rest of CUDA's functions for 16-bit floats, in terms of those of `halves.h`.

#pragma once

#include "halves.h"
#include "intrinsics.h"

namespace __gpukernel {

// `nearest`, or its neighbour if that lies on the wrong side of `exact`. `way` is 0 towards zero,
// and otherwise has the sign of the direction.
template <class Half, class Exact>
__GPUKERNEL_ANYWHERE Half round_toward(int way, Exact exact, Half nearest) {
  const float found = nearest;
  const bool is_negative = __builtin_signbit(found) != 0;
  const bool goes_up = way == 0 ? is_negative : way > 0;
  const auto wide = static_cast<double>(exact);
  // As a double, an integer of 64 bits may have been rounded onto the very number.
  const bool is_above =
      found > wide ||
      (__is_integral(Exact) && found == wide &&
       (wide >= (Exact(-1) < 0 ? 0x1p63 : 0x1p64) || static_cast<Exact>(wide) > exact));
  const bool is_below =
      !is_above &&
      (found < wide || (__is_integral(Exact) && found == wide && static_cast<Exact>(wide) < exact));
  const int step = (goes_up ? is_below : is_above) ? (goes_up == is_negative ? -1 : 1) : 0;
  return __builtin_bit_cast(Half, static_cast<short>(__builtin_bit_cast(short, nearest) + step));
}

// The nearest `Integer` to a whole number. NaN gives 0, or for 64 bits the highest bit.
template <class Integer> __GPUKERNEL_ANYWHERE Integer saturate(float whole) {
  constexpr auto TOP = static_cast<Integer>(1ULL << (8 * sizeof(Integer) - 1));
  constexpr Integer LEAST = TOP < 0 ? TOP : 0, MOST = static_cast<Integer>(~LEAST);
  if (__builtin_isnan(whole)) {
    return sizeof(Integer) == 8 ? TOP : 0;
  }
  return whole <= LEAST                      ? LEAST
         : whole >= static_cast<float>(MOST) ? MOST
                                             : static_cast<Integer>(whole);
}

} // namespace __gpukernel

#define __GPUKERNEL_HALF_FROM(name, Half, from, From)                                              \
  __GPUKERNEL_SPARE_ANYWHERE Half __##from##2##name##_rz(From x) {                                 \
    return __gpukernel::round_toward<Half>(0, x, x);                                               \
  }                                                                                                \
  __GPUKERNEL_SPARE_ANYWHERE Half __##from##2##name##_ru(From x) {                                 \
    return __gpukernel::round_toward<Half>(1, x, x);                                               \
  }                                                                                                \
  __GPUKERNEL_SPARE_ANYWHERE Half __##from##2##name##_rd(From x) {                                 \
    return __gpukernel::round_toward<Half>(-1, x, x);                                              \
  }

#define __GPUKERNEL_HALF_TO(name, Half, to, To, mode, rounded)                                     \
  __GPUKERNEL_SPARE_ANYWHERE To __##name##2##to##_##mode(Half x) {                                 \
    return __gpukernel::saturate<To>(__builtin_##rounded(x));                                      \
  }

#define __GPUKERNEL_HALF_INTEGER(name, Half, integer, Integer)                                     \
  __GPUKERNEL_SPARE_ANYWHERE Half __##integer##2##name##_rn(Integer x) { return x; }               \
  __GPUKERNEL_HALF_FROM(name, Half, integer, Integer)                                              \
  __GPUKERNEL_HALF_TO(name, Half, integer, Integer, rn, rintf)                                     \
  __GPUKERNEL_HALF_TO(name, Half, integer, Integer, rz, truncf)                                    \
  __GPUKERNEL_HALF_TO(name, Half, integer, Integer, ru, ceilf)                                     \
  __GPUKERNEL_HALF_TO(name, Half, integer, Integer, rd, floorf)

// `__hlt2`, `__hblt2` and `__hlt2_mask`, given `__hlt`.
#define __GPUKERNEL_PAIR_COMPARISON(Pair, name)                                                    \
  __GPUKERNEL_SPARE Pair __h##name##2(Pair x, Pair y) {                                            \
    return {__h##name(x.x, y.x), __h##name(x.y, y.y)};                                             \
  }                                                                                                \
  __GPUKERNEL_SPARE bool __hb##name##2(Pair x, Pair y) {                                           \
    return __h##name(x.x, y.x) && __h##name(x.y, y.y);                                             \
  }                                                                                                \
  __GPUKERNEL_SPARE unsigned __h##name##2_mask(Pair x, Pair y) {                                   \
    return (__h##name(x.x, y.x) ? 0xffffU : 0) | (__h##name(x.y, y.y) ? 0xffff0000U : 0);          \
  }

// The same, and those of the comparison that a NaN passes: `__hltu` is the opposite of `__hge`.
#define __GPUKERNEL_COMPARISONS(Half, Pair, name, opposite)                                        \
  __GPUKERNEL_SPARE bool __h##name##u(Half x, Half y) { return !__h##opposite(x, y); }             \
  __GPUKERNEL_PAIR_COMPARISON(Pair, name)                                                          \
  __GPUKERNEL_PAIR_COMPARISON(Pair, name##u)

#define __GPUKERNEL_HALF_BINARY(Half, Pair, name, of_pair, result)                                 \
  __GPUKERNEL_SPARE Half name(Half x, Half y) { return result; }                                   \
  __GPUKERNEL_SPARE Pair of_pair(Pair x, Pair y) { return {name(x.x, y.x), name(x.y, y.y)}; }

#define __GPUKERNEL_HALF_VARIANTS(Half, Pair, name, unfused)                                       \
  __GPUKERNEL_HALF_BINARY(Half, Pair, name##_rn, name##2_rn, unfused(x, y))                        \
  __GPUKERNEL_HALF_BINARY(Half, Pair, name##_sat, name##2_sat, __saturatef(name(x, y)))

#define __GPUKERNEL_HALF_FUSED(Half, Pair, suffix, result)                                         \
  __GPUKERNEL_SPARE Half __hfma##suffix(Half x, Half y, Half z) {                                  \
    const float sum = __hfma(x, y, z);                                                             \
    return result;                                                                                 \
  }                                                                                                \
  __GPUKERNEL_SPARE Pair __hfma2##suffix(Pair x, Pair y, Pair z) {                                 \
    return {__hfma##suffix(x.x, y.x, z.x), __hfma##suffix(x.y, y.y, z.y)};                         \
  }

#define __GPUKERNEL_HALF_RARE(Half, Pair, name, of_pair, of_float)                                 \
  __GPUKERNEL_SPARE Half name(Half x) { return of_float(x); }                                      \
  __GPUKERNEL_SPARE Pair of_pair(Pair x) { return {name(x.x), name(x.y)}; }

#define __GPUKERNEL_HALF_STEP(Half, operation, sign)                                               \
  __GPUKERNEL_SPARE_ANYWHERE Half &operator operation(Half &x) { return x = x sign Half(1); }      \
  __GPUKERNEL_SPARE_ANYWHERE Half operator operation(Half &x, int) {                               \
    const Half old = x;                                                                            \
    operation x;                                                                                   \
    return old;                                                                                    \
  }

#define __GPUKERNEL_MORE_HALF(name, Half, Pair)                                                    \
  __GPUKERNEL_HALF_FROM(name, Half, float, float)                                                  \
  __GPUKERNEL_HALF_INTEGER(name, Half, short, short)                                               \
  __GPUKERNEL_HALF_INTEGER(name, Half, ushort, unsigned short)                                     \
  __GPUKERNEL_HALF_INTEGER(name, Half, int, int)                                                   \
  __GPUKERNEL_HALF_INTEGER(name, Half, uint, unsigned)                                             \
  __GPUKERNEL_HALF_INTEGER(name, Half, ll, long long)                                              \
  __GPUKERNEL_HALF_INTEGER(name, Half, ull, unsigned long long)                                    \
  __GPUKERNEL_HALF_TO(name, Half, char, signed char, rz, truncf)                                   \
  __GPUKERNEL_HALF_TO(name, Half, uchar, unsigned char, rz, truncf)                                \
                                                                                                   \
  __GPUKERNEL_COMPARISONS(Half, Pair, eq, ne)                                                      \
  __GPUKERNEL_COMPARISONS(Half, Pair, ne, eq)                                                      \
  __GPUKERNEL_COMPARISONS(Half, Pair, lt, ge)                                                      \
  __GPUKERNEL_COMPARISONS(Half, Pair, le, gt)                                                      \
  __GPUKERNEL_COMPARISONS(Half, Pair, gt, le)                                                      \
  __GPUKERNEL_COMPARISONS(Half, Pair, ge, lt)                                                      \
  __GPUKERNEL_SPARE bool operator==(Pair x, Pair y) { return __hbeq2(x, y); }                      \
  __GPUKERNEL_SPARE bool operator!=(Pair x, Pair y) { return __hbneu2(x, y); }                     \
  __GPUKERNEL_SPARE bool operator<(Pair x, Pair y) { return __hblt2(x, y); }                       \
  __GPUKERNEL_SPARE bool operator<=(Pair x, Pair y) { return __hble2(x, y); }                      \
  __GPUKERNEL_SPARE bool operator>(Pair x, Pair y) { return __hbgt2(x, y); }                       \
  __GPUKERNEL_SPARE bool operator>=(Pair x, Pair y) { return __hbge2(x, y); }                      \
  __GPUKERNEL_SPARE Pair __hisnan2(Pair x) { return {__hisnan(x.x), __hisnan(x.y)}; }              \
  __GPUKERNEL_SPARE int __hisinf(Half x) { return __builtin_isinf_sign(static_cast<float>(x)); }   \
                                                                                                   \
  __GPUKERNEL_HALF_VARIANTS(Half, Pair, __hadd, __fadd_rn)                                         \
  __GPUKERNEL_HALF_VARIANTS(Half, Pair, __hsub, __fsub_rn)                                         \
  __GPUKERNEL_HALF_VARIANTS(Half, Pair, __hmul, __fmul_rn)                                         \
  __GPUKERNEL_HALF_BINARY(                                                                         \
      Half, Pair, __hmax_nan, __hmax2_nan,                                                         \
      __builtin_elementwise_maximum(static_cast<float>(x), static_cast<float>(y)))                 \
  __GPUKERNEL_HALF_BINARY(                                                                         \
      Half, Pair, __hmin_nan, __hmin2_nan,                                                         \
      __builtin_elementwise_minimum(static_cast<float>(x), static_cast<float>(y)))                 \
  __GPUKERNEL_HALF_FUSED(Half, Pair, _sat, __saturatef(sum))                                       \
  __GPUKERNEL_HALF_FUSED(Half, Pair, _relu, sum <= 0 ? 0 : sum)                                    \
  __GPUKERNEL_SPARE Pair __h2div(Pair x, Pair y) { return x / y; }                                 \
  __GPUKERNEL_SPARE Pair __hcmadd(Pair x, Pair y, Pair z) {                                        \
    return {__hfma(-x.y, y.y, __hfma(x.x, y.x, z.x)), __hfma(x.y, y.x, __hfma(x.x, y.y, z.y))};    \
  }                                                                                                \
  __GPUKERNEL_HALF_RARE(Half, Pair, hexp10, h2exp10, exp10f)                                       \
  __GPUKERNEL_HALF_RARE(Half, Pair, hlog10, h2log10, log10f)                                       \
  __GPUKERNEL_HALF_RARE(Half, Pair, hrcp, h2rcp, __frcp_rn)                                        \
  __GPUKERNEL_HALF_RARE(Half, Pair, htanh_approx, h2tanh_approx, tanhf)                            \
  __GPUKERNEL_HALF_STEP(Half, ++, +)                                                               \
  __GPUKERNEL_HALF_STEP(Half, --, -)                                                               \
                                                                                                   \
  __GPUKERNEL_SPARE_ANYWHERE Pair __low2##name##2(Pair x) { return {x.x, x.x}; }                   \
  __GPUKERNEL_SPARE_ANYWHERE Pair __high2##name##2(Pair x) { return {x.y, x.y}; }                  \
  __GPUKERNEL_SPARE_ANYWHERE Pair __lows2##name##2(Pair x, Pair y) { return {x.x, y.x}; }          \
  __GPUKERNEL_SPARE_ANYWHERE Pair __highs2##name##2(Pair x, Pair y) { return {x.y, y.y}; }         \
  __GPUKERNEL_SPARE_ANYWHERE Pair __lowhigh2highlow(Pair x) { return {x.y, x.x}; }

__GPUKERNEL_MORE_HALF(half, __half, __half2)

#ifdef __HIPCC__
__GPUKERNEL_MORE_HALF(bfloat16, __hip_bfloat16, __hip_bfloat162)
#else
__GPUKERNEL_MORE_HALF(bfloat16, __nv_bfloat16, __nv_bfloat162)
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

// Sources test these to learn whether the types are there.
#define __CUDA_FP16_H__
#define __CUDA_BF16_H__
#define __CUDA_FP16_TYPES_EXIST__
#define __CUDA_BF16_TYPES_EXIST__

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
#endif
