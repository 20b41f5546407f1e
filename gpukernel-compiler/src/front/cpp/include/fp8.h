// The 8-bit floats, for a source that includes `cuda_fp8.h`.

#pragma once

#include "more_halves.h"

#define __CUDA_FP8_H__
#define __CUDA_FP8_TYPES_EXIST__

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;

// NOLINTBEGIN(performance-enum-size): the sizes are CUDA's
enum __nv_saturation_t { __NV_NOSAT, __NV_SATFINITE };
enum __nv_fp8_interpretation_t { __NV_E4M3, __NV_E5M2 };
// NOLINTEND(performance-enum-size)

namespace __gpukernel {

// The nearest 8-bit float, for a `float` or a `double`.
template <class Float, class Bits>
__GPUKERNEL_ANYWHERE unsigned to_fp8(Float x, __nv_saturation_t saturation,
                                     __nv_fp8_interpretation_t format) {
  constexpr int FRACTION = sizeof(Float) == 4 ? 23 : 52, BIAS = sizeof(Float) == 4 ? 127 : 1023;
  const int fraction = format == __NV_E4M3 ? 3 : 2, bias = format == __NV_E4M3 ? 7 : 15;
  const int dropped = FRACTION - fraction;
  const Bits largest = format == __NV_E4M3 ? 0x7e : 0x7b, one = 1;
  const Bits size = __builtin_bit_cast(Bits, x) << 1 >> 1;

  Bits byte = 0;
  if (size < (Bits(BIAS + 1 - bias) << FRACTION)) {
    // Added to this power of two, a denormal is rounded to its own last place.
    const Bits anchor = Bits(BIAS + 1 - bias + dropped) << FRACTION;
    byte = __builtin_bit_cast(Bits,
                              __builtin_bit_cast(Float, size) + __builtin_bit_cast(Float, anchor)) -
           anchor;
  } else {
    byte = (size + (one << (dropped - 1)) - 1 + (size >> dropped & 1)) >> dropped;
    byte -= Bits(BIAS - bias) << fraction;
  }
  // What follows the largest number is infinity, or in e4m3 NaN.
  byte = byte > largest ? largest + (saturation == __NV_NOSAT) : byte;
  const bool is_nan = size > (Bits((2 * BIAS) + 1) << FRACTION);
  return is_nan ? 0x7f : static_cast<unsigned>(byte) | (__builtin_signbit(x) ? 0x80 : 0);
}

} // namespace __gpukernel

#define __GPUKERNEL_TO_FP8(name, of_pair, One, Two, Float, Bits, first, second, single)            \
  __GPUKERNEL_ANYWHERE __nv_fp8_storage_t __nv_cvt_##name##_to_fp8(                                \
      One x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {                     \
    return __gpukernel::to_fp8<Float, Bits>(single, saturation, format);                           \
  }                                                                                                \
  __GPUKERNEL_ANYWHERE __nv_fp8x2_storage_t __nv_cvt_##of_pair##_to_fp8x2(                         \
      Two x, __nv_saturation_t saturation, __nv_fp8_interpretation_t format) {                     \
    return __nv_cvt_##name##_to_fp8(first, saturation, format) |                                   \
           __nv_cvt_##name##_to_fp8(second, saturation, format) << 8;                              \
  }

__GPUKERNEL_TO_FP8(double, double2, double, double2, double, uint64_t, x.x, x.y, x)
__GPUKERNEL_TO_FP8(float, float2, float, float2, float, uint32_t, x.x, x.y, x)
__GPUKERNEL_TO_FP8(halfraw, halfraw2, __half_raw, __half2_raw, float, uint32_t, {x.x}, {x.y},
                   __half(x))
__GPUKERNEL_TO_FP8(bfloat16raw, bfloat16raw2, __nv_bfloat16_raw, __nv_bfloat162_raw, float,
                   uint32_t, {x.x}, {x.y}, __nv_bfloat16(x))

__GPUKERNEL_ANYWHERE __half_raw __nv_cvt_fp8_to_halfraw(__nv_fp8_storage_t x,
                                                        __nv_fp8_interpretation_t format) {
  const unsigned size = x & 0x7fU;
  if (size > (format == __NV_E4M3 ? 0x7eU : 0x7cU)) {
    return {0x7fff};
  }
  if (format == __NV_E5M2) {
    return {static_cast<unsigned short>(x << 8)};
  }
  return __half(__half_raw{static_cast<unsigned short>((x & 0x80U) << 8 | size << 7)}) *
         __half(256);
}

__GPUKERNEL_ANYWHERE __half2_raw __nv_cvt_fp8x2_to_halfraw2(__nv_fp8x2_storage_t x,
                                                            __nv_fp8_interpretation_t format) {
  return {__nv_cvt_fp8_to_halfraw(x & 0xff, format).x, __nv_cvt_fp8_to_halfraw(x >> 8, format).x};
}

// Each conversion is explicit, and one to these types saturates.
#define __GPUKERNEL_FP8(One, Two, Four, format)                                                    \
  struct One {                                                                                     \
    __nv_fp8_storage_t __x;                                                                        \
    One() = default;                                                                               \
    __GPUKERNEL_ANYWHERE explicit One(double x)                                                    \
        : __x(__nv_cvt_double_to_fp8(x, __NV_SATFINITE, format)) {}                                \
    __GPUKERNEL_ANYWHERE explicit One(float x)                                                     \
        : __x(__nv_cvt_float_to_fp8(x, __NV_SATFINITE, format)) {}                                 \
    __GPUKERNEL_ANYWHERE explicit One(__half x) : One(static_cast<float>(x)) {}                    \
    __GPUKERNEL_ANYWHERE explicit One(__nv_bfloat16 x) : One(static_cast<float>(x)) {}             \
    template <class T, __gpukernel::If<__is_integral(T), int> = 0>                                 \
    __GPUKERNEL_ANYWHERE explicit One(T x) : One(static_cast<float>(x)) {}                         \
    __GPUKERNEL_ANYWHERE explicit operator __half() const {                                        \
      return __nv_cvt_fp8_to_halfraw(__x, format);                                                 \
    }                                                                                              \
    __GPUKERNEL_ANYWHERE explicit operator float() const { return operator __half(); }             \
    __GPUKERNEL_ANYWHERE explicit operator double() const { return operator float(); }             \
    __GPUKERNEL_ANYWHERE explicit operator __nv_bfloat16() const { return operator float(); }      \
    __GPUKERNEL_ANYWHERE explicit operator bool() const { return (__x & 0x7f) != 0; }              \
    template <class T, __gpukernel::If<__is_integral(T), int> = 0>                                 \
    __GPUKERNEL_ANYWHERE explicit operator T() const {                                             \
      return __gpukernel::saturate<T>(operator float());                                           \
    }                                                                                              \
  };                                                                                               \
  struct Two {                                                                                     \
    __nv_fp8x2_storage_t __x;                                                                      \
    Two() = default;                                                                               \
    __GPUKERNEL_ANYWHERE explicit Two(double2 x) : __x(One(x.x).__x | One(x.y).__x << 8) {}        \
    __GPUKERNEL_ANYWHERE explicit Two(float2 x) : __x(One(x.x).__x | One(x.y).__x << 8) {}         \
    __GPUKERNEL_ANYWHERE explicit Two(__half2 x) : Two(float2{x.x, x.y}) {}                        \
    __GPUKERNEL_ANYWHERE explicit Two(__nv_bfloat162 x) : Two(float2{x.x, x.y}) {}                 \
    __GPUKERNEL_ANYWHERE explicit operator __half2() const {                                       \
      return __nv_cvt_fp8x2_to_halfraw2(__x, format);                                              \
    }                                                                                              \
    __GPUKERNEL_ANYWHERE explicit operator float2() const {                                        \
      return __half22float2(operator __half2());                                                   \
    }                                                                                              \
  };                                                                                               \
  struct Four {                                                                                    \
    __nv_fp8x4_storage_t __x;                                                                      \
    Four() = default;                                                                              \
    __GPUKERNEL_ANYWHERE explicit Four(double4 x)                                                  \
        : Four(Two(double2{x.x, x.y}), Two(double2{x.z, x.w})) {}                                  \
    __GPUKERNEL_ANYWHERE explicit Four(float4 x) : Four(float2{x.x, x.y}, float2{x.z, x.w}) {}     \
    template <class Pair>                                                                          \
    __GPUKERNEL_ANYWHERE explicit Four(Pair low, Pair high)                                        \
        : __x(Two(low).__x | unsigned{Two(high).__x} << 16) {}                                     \
    __GPUKERNEL_ANYWHERE explicit operator float4() const {                                        \
      const __half2 low = __nv_cvt_fp8x2_to_halfraw2(__x & 0xffff, format);                        \
      const __half2 high = __nv_cvt_fp8x2_to_halfraw2(__x >> 16, format);                          \
      return {low.x, low.y, high.x, high.y};                                                       \
    }                                                                                              \
  };

__GPUKERNEL_FP8(__nv_fp8_e4m3, __nv_fp8x2_e4m3, __nv_fp8x4_e4m3, __NV_E4M3)
__GPUKERNEL_FP8(__nv_fp8_e5m2, __nv_fp8x2_e5m2, __nv_fp8x4_e5m2, __NV_E5M2)
