// Floating-point math: that of C's `math.h`, and CUDA's additions to it.

#pragma once

#include "base.h"

#ifndef INFINITY
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif
#define HUGE_VAL __builtin_inf()
#define HUGE_VALF __builtin_inff()
#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.3183098861837907
#define M_2_PI (M_1_PI * 2)
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 (M_SQRT2 / 2)

// Each function comes as `name` and `namef`, also in `std`. Integers and mixed arguments are
// computed as doubles. Where host code is only parsed, it gets an overload that loses to any other.

#ifdef __GPUKERNEL_HOST
#define __GPUKERNEL_ON_HOST(name)
#else
#define __GPUKERNEL_ON_HOST(name)                                                                  \
  template <class... T> __host__ double name(T...);                                                \
  template <class... T> __host__ float name##f(T...);
#endif

#define __GPUKERNEL_IN_STD(name)                                                                   \
  __GPUKERNEL_ON_HOST(name)                                                                        \
  namespace std {                                                                                  \
  using ::name;                                                                                    \
  using ::name##f;                                                                                 \
  }

#define __GPUKERNEL_UNARY(name, of_float, of_double)                                               \
  static __GPUKERNEL_DEVICE float name##f(float x) { return of_float; }                            \
  static __GPUKERNEL_DEVICE float name(float x) { return of_float; }                               \
  static __GPUKERNEL_DEVICE double name(double x) { return of_double; }                            \
  template <class T> static __GPUKERNEL_DEVICE __gpukernel::IfNumbers<T, T, double> name(T x) {    \
    return name(static_cast<double>(x));                                                           \
  }                                                                                                \
  __GPUKERNEL_IN_STD(name)

#define __GPUKERNEL_BINARY(name, of_floats, of_doubles)                                            \
  static __GPUKERNEL_DEVICE float name##f(float x, float y) { return of_floats(x, y); }            \
  static __GPUKERNEL_DEVICE float name(float x, float y) { return of_floats(x, y); }               \
  static __GPUKERNEL_DEVICE double name(double x, double y) { return of_doubles(x, y); }           \
  template <class A, class B>                                                                      \
  static __GPUKERNEL_DEVICE __gpukernel::IfNumbers<A, B, double> name(A x, B y) {                  \
    return name(static_cast<double>(x), static_cast<double>(y));                                   \
  }                                                                                                \
  __GPUKERNEL_IN_STD(name)

#define __GPUKERNEL_EXACT(name) __GPUKERNEL_UNARY(name, __builtin_##name##f(x), __builtin_##name(x))

#define __GPUKERNEL_LIBRARY(name)                                                                  \
  __GPUKERNEL_UNARY(name, __gpukernel_math_##name##_f32(x), __gpukernel_math_##name##_f64(x))

#define __GPUKERNEL_LIBRARY_BINARY(name)                                                           \
  __GPUKERNEL_BINARY(name, __gpukernel_math_##name##_f32, __gpukernel_math_##name##_f64)

__GPUKERNEL_EXACT(ceil)
__GPUKERNEL_EXACT(fabs)
__GPUKERNEL_EXACT(floor)
__GPUKERNEL_EXACT(nearbyint)
__GPUKERNEL_EXACT(rint)
__GPUKERNEL_EXACT(round)
__GPUKERNEL_EXACT(sqrt)
__GPUKERNEL_EXACT(trunc)

__GPUKERNEL_LIBRARY(acos)
__GPUKERNEL_LIBRARY(acosh)
__GPUKERNEL_LIBRARY(asin)
__GPUKERNEL_LIBRARY(asinh)
__GPUKERNEL_LIBRARY(atan)
__GPUKERNEL_LIBRARY(atanh)
__GPUKERNEL_LIBRARY(cbrt)
__GPUKERNEL_LIBRARY(cos)
__GPUKERNEL_LIBRARY(cosh)
__GPUKERNEL_LIBRARY(erf)
__GPUKERNEL_LIBRARY(erfc)
__GPUKERNEL_LIBRARY(exp)
__GPUKERNEL_LIBRARY(exp10)
__GPUKERNEL_LIBRARY(exp2)
__GPUKERNEL_LIBRARY(expm1)
__GPUKERNEL_LIBRARY(lgamma)
__GPUKERNEL_LIBRARY(log)
__GPUKERNEL_LIBRARY(log10)
__GPUKERNEL_LIBRARY(log1p)
__GPUKERNEL_LIBRARY(log2)
__GPUKERNEL_LIBRARY(sin)
__GPUKERNEL_LIBRARY(sinh)
__GPUKERNEL_LIBRARY(tan)
__GPUKERNEL_LIBRARY(tanh)
__GPUKERNEL_LIBRARY(tgamma)

__GPUKERNEL_LIBRARY_BINARY(atan2)
__GPUKERNEL_LIBRARY_BINARY(fmod)
__GPUKERNEL_LIBRARY_BINARY(hypot)
__GPUKERNEL_LIBRARY_BINARY(nextafter)
__GPUKERNEL_LIBRARY_BINARY(pow)
__GPUKERNEL_LIBRARY_BINARY(remainder)

__GPUKERNEL_BINARY(copysign, __builtin_copysignf, __builtin_copysign)
__GPUKERNEL_BINARY(fmax, __builtin_fmaxf, __builtin_fmax)
__GPUKERNEL_BINARY(fmin, __builtin_fminf, __builtin_fmin)

__GPUKERNEL_UNARY(rsqrt, 1 / sqrt(x), 1 / sqrt(x))
__GPUKERNEL_UNARY(normcdf, erfc(-x *static_cast<float>(M_SQRT1_2)) / 2, erfc(-x *M_SQRT1_2) / 2)

// CUDA keeps this one in floats.
static __GPUKERNEL_DEVICE float pow(float x, int y) { return powf(x, static_cast<float>(y)); }

// The functions whose parameters are not all of one type.
#define __GPUKERNEL_IRREGULAR(T, suffix, f)                                                        \
  static __GPUKERNEL_DEVICE T fma##suffix(T x, T y, T z) { return __builtin_fma##f(x, y, z); }     \
  static __GPUKERNEL_DEVICE T ldexp##suffix(T x, int power) {                                      \
    return __builtin_ldexp##f(x, power);                                                           \
  }                                                                                                \
  static __GPUKERNEL_DEVICE T scalbn##suffix(T x, int power) { return ldexp##suffix(x, power); }   \
  static __GPUKERNEL_DEVICE T frexp##suffix(T x, int *power) {                                     \
    return __builtin_frexp##f(x, power);                                                           \
  }                                                                                                \
  static __GPUKERNEL_DEVICE long lrint##suffix(T x) { return static_cast<long>(rint(x)); }         \
  static __GPUKERNEL_DEVICE long lround##suffix(T x) { return static_cast<long>(round(x)); }       \
  static __GPUKERNEL_DEVICE T modf##suffix(T x, T *whole) {                                        \
    *whole = trunc(x);                                                                             \
    return copysign(__builtin_isinf(x) ? 0 : x - *whole, x);                                       \
  }                                                                                                \
  static __GPUKERNEL_DEVICE void sincos##suffix(T x, T *sine, T *cosine) {                         \
    *sine = sin(x);                                                                                \
    *cosine = cos(x);                                                                              \
  }

__GPUKERNEL_IRREGULAR(float, f, f)
__GPUKERNEL_IRREGULAR(float, , f)
__GPUKERNEL_IRREGULAR(double, , )
__GPUKERNEL_IN_STD(fma)
__GPUKERNEL_IN_STD(frexp)
__GPUKERNEL_IN_STD(ldexp)
__GPUKERNEL_IN_STD(lrint)
__GPUKERNEL_IN_STD(lround)
__GPUKERNEL_IN_STD(modf)
__GPUKERNEL_IN_STD(scalbn)

#define __GPUKERNEL_PREDICATE(name)                                                                \
  static __GPUKERNEL_DEVICE bool name(float x) { return __builtin_##name(x); }                     \
  static __GPUKERNEL_DEVICE bool name(double x) { return __builtin_##name(x); }                    \
  namespace std {                                                                                  \
  using ::name;                                                                                    \
  }

__GPUKERNEL_PREDICATE(isfinite)
__GPUKERNEL_PREDICATE(isinf)
__GPUKERNEL_PREDICATE(isnan)
__GPUKERNEL_PREDICATE(signbit)

// CUDA lets these be less exact. Here they are so only with `fast-math`.
static __GPUKERNEL_DEVICE float __cosf(float x) { return cosf(x); }
static __GPUKERNEL_DEVICE float __exp10f(float x) { return exp10f(x); }
static __GPUKERNEL_DEVICE float __expf(float x) { return expf(x); }
static __GPUKERNEL_DEVICE float __fdividef(float x, float y) { return x / y; }
static __GPUKERNEL_DEVICE float __log10f(float x) { return log10f(x); }
static __GPUKERNEL_DEVICE float __log2f(float x) { return log2f(x); }
static __GPUKERNEL_DEVICE float __logf(float x) { return logf(x); }
static __GPUKERNEL_DEVICE float __powf(float x, float y) { return powf(x, y); }
static __GPUKERNEL_DEVICE void __sincosf(float x, float *sine, float *cosine) {
  sincosf(x, sine, cosine);
}
static __GPUKERNEL_DEVICE float __sinf(float x) { return sinf(x); }
static __GPUKERNEL_DEVICE float __tanf(float x) { return tanf(x); }

__GPUKERNEL_DEVICE float __saturatef(float x) { return fminf(fmaxf(x, 0), 1); }

// These are never fused with what is around them, and `fast-math` leaves them alone.
#define __GPUKERNEL_ROUNDED(name, T, result)                                                       \
  extern "C" __GPUKERNEL_DEVICE T __gpukernel_exact##name(T x, T y) {                              \
    _Pragma("clang fp contract(off)") return result;                                               \
  }                                                                                                \
  __GPUKERNEL_DEVICE T name(T x, T y) { return __gpukernel_exact##name(x, y); }

__GPUKERNEL_ROUNDED(__fadd_rn, float, x + y)
__GPUKERNEL_ROUNDED(__fsub_rn, float, x - y)
__GPUKERNEL_ROUNDED(__fmul_rn, float, (x * y))
__GPUKERNEL_ROUNDED(__fdiv_rn, float, x / y)
__GPUKERNEL_ROUNDED(__dadd_rn, double, x + y)
__GPUKERNEL_ROUNDED(__dsub_rn, double, x - y)
__GPUKERNEL_ROUNDED(__dmul_rn, double, (x * y))
__GPUKERNEL_ROUNDED(__ddiv_rn, double, x / y)

extern "C" {
__GPUKERNEL_DEVICE float __gpukernel_exact_sqrt(float x) { return __builtin_sqrtf(x); }
__GPUKERNEL_DEVICE float __gpukernel_exact_fmaf(float x, float y, float z) {
  return __builtin_fmaf(x, y, z);
}
__GPUKERNEL_DEVICE double __gpukernel_exact_fma(double x, double y, double z) {
  return __builtin_fma(x, y, z);
}
}

__GPUKERNEL_DEVICE float __fmaf_rn(float x, float y, float z) {
  return __gpukernel_exact_fmaf(x, y, z);
}
__GPUKERNEL_DEVICE double __fma_rn(double x, double y, double z) {
  return __gpukernel_exact_fma(x, y, z);
}
__GPUKERNEL_DEVICE float __frcp_rn(float x) { return __fdiv_rn(1, x); }
__GPUKERNEL_DEVICE float __fsqrt_rn(float x) { return __gpukernel_exact_sqrt(x); }

#define __GPUKERNEL_BITS(name, From, To)                                                           \
  __GPUKERNEL_DEVICE To name(From x) { return __builtin_bit_cast(To, x); }

__GPUKERNEL_BITS(__float_as_int, float, int)
__GPUKERNEL_BITS(__float_as_uint, float, unsigned)
__GPUKERNEL_BITS(__int_as_float, int, float)
__GPUKERNEL_BITS(__uint_as_float, unsigned, float)
__GPUKERNEL_BITS(__double_as_longlong, double, long long)
__GPUKERNEL_BITS(__longlong_as_double, long long, double)

// As on a GPU, a number that is too large gives the nearest integer, and NaN gives 0.
#define __GPUKERNEL_TO_INTEGER(name, To, least, most, rounded)                                     \
  __GPUKERNEL_DEVICE To name(float x) {                                                            \
    const float whole = isnan(x) ? 0 : fmaxf(rounded(x), least);                                   \
    return whole < static_cast<float>(most) ? static_cast<To>(whole) : (most);                     \
  }

#define __GPUKERNEL_TO_INTEGERS(mode, rounded)                                                     \
  __GPUKERNEL_TO_INTEGER(__float2int_##mode, int, INT_MIN, INT_MAX, rounded)                       \
  __GPUKERNEL_TO_INTEGER(__float2uint_##mode, unsigned, 0, UINT_MAX, rounded)

__GPUKERNEL_TO_INTEGERS(rn, rintf)
__GPUKERNEL_TO_INTEGERS(rz, truncf)
__GPUKERNEL_TO_INTEGERS(rd, floorf)
__GPUKERNEL_TO_INTEGERS(ru, ceilf)
__GPUKERNEL_DEVICE float __int2float_rn(int x) { return static_cast<float>(x); }
__GPUKERNEL_DEVICE float __uint2float_rn(unsigned x) { return static_cast<float>(x); }
