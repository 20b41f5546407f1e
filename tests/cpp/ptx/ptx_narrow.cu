// Every value of each narrow float, and the floats on both sides of each tie between two.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "check.cuh"

// What the bits of a positive number mean, also those that follow the largest.
template <int Fraction, int Bias> __device__ double meaning(unsigned bits) {
  const int exponent = bits >> Fraction, fraction = bits % (1 << Fraction);
  const int whole = exponent == 0 ? fraction : fraction + (1 << Fraction);
  return whole * __longlong_as_double((1023LL + max(exponent, 1) - Bias - Fraction) << 52);
}

enum Mode { NEAREST, ZERO, DOWN, UP };

// Calls `check` with floats from the number `bits` up to the next, and with what each rounds to.
template <int Fraction, int Bias, class Check>
__device__ void around(unsigned bits, unsigned sign, Check check) {
  const float own = meaning<Fraction, Bias>(bits);
  const unsigned tie = __float_as_uint((own + meaning<Fraction, Bias>(bits + 1)) / 2);
#pragma unroll 1
  for (int step = -2; step <= 1; ++step) {
    const float size = step == -2 ? own : __uint_as_float(tie + step);
    const unsigned outer = bits + (step > -2),
                   nearest = bits + (step > 0 || (step == 0 && bits % 2 == 1));
    const unsigned rounded[] = {nearest | sign, bits | sign, (sign ? outer : bits) | sign,
                                (sign ? bits : outer) | sign};
    check(sign ? -size : size, rounded);
  }
}

__device__ unsigned thread() { return (blockIdx.x * blockDim.x) + threadIdx.x; }

__global__ void halves() {
  for (unsigned all = thread(); all <= 0xffff; all += 256) {
    const unsigned bits = all & 0x7fff, sign = all & 0x8000;
    const float size = bits < 0x7c00 ? meaning<10, 15>(bits) : bits == 0x7c00 ? INF : NOT_A_NUMBER;
    GIVES(f, sign ? -size : size, "cvt.f32.f16 %0, %1;", H(all));
    if (bits < 0x7c00) {
      around<10, 15>(bits, sign, [](float x, const unsigned *rounded) {
        GIVES(h, rounded[NEAREST], "cvt.rn.f16.f32 %0, %1;", F(x));
        GIVES(h, rounded[ZERO], "cvt.rz.f16.f32 %0, %1;", F(x));
        GIVES(h, rounded[DOWN], "cvt.rm.f16.f32 %0, %1;", F(x));
        GIVES(h, rounded[UP], "cvt.rp.f16.f32 %0, %1;", F(x));
        assert(__half_as_ushort(__float2half_rz(x)) == rounded[ZERO]);
        assert(__half_as_ushort(__float2half_rd(x)) == rounded[DOWN]);
        assert(__half_as_ushort(__float2half_ru(x)) == rounded[UP]);
      });
    }
  }
}

__global__ void brain_floats() {
  for (unsigned all = thread(); all <= 0xffff; all += 256) {
    const unsigned bits = all & 0x7fff, sign = all & 0x8000;
    GIVES(f, __uint_as_float(all << 16), "cvt.f32.bf16 %0, %1;", H(all));
    if (bits < 0x7f80) {
      around<7, 127>(bits, sign, [](float x, const unsigned *rounded) {
        GIVES(h, rounded[NEAREST], "cvt.rn.bf16.f32 %0, %1;", F(x));
        GIVES(h, rounded[ZERO], "cvt.rz.bf16.f32 %0, %1;", F(x));
        assert(__bfloat16_as_ushort(__float2bfloat16_rd(x)) == rounded[DOWN]);
        assert(__bfloat16_as_ushort(__float2bfloat16_ru(x)) == rounded[UP]);
      });
    }
  }
}

#if __CUDA_ARCH__ >= 890
#define ON_SM_89(check) check
#else
#define ON_SM_89(check)
#endif

#define BYTES(name, Type, format, fraction, bias, largest, after_largest)                          \
  __global__ void name() {                                                                         \
    const unsigned all = thread(), bits = all & 0x7f, sign = all & 0x80;                           \
    const float size = bits <= largest       ? meaning<fraction, bias>(bits)                       \
                       : bits == largest + 1 ? after_largest                                       \
                                             : NOT_A_NUMBER;                                       \
    Type number;                                                                                   \
    number.__x = all;                                                                              \
    assert(same(float(number), sign ? -size : size));                                              \
    ON_SM_89(assert(same(__half2float(__ushort_as_half(                                            \
                             PTX(r, "cvt.rn.f16x2." #name "x2 %0, %1;", H(all << 8)) >> 16)),      \
                         float(number))));                                                         \
    if (bits <= largest) {                                                                         \
      around<fraction, bias>(bits, sign, [=](float x, const unsigned *rounded) {                   \
        const unsigned finite = min(rounded[NEAREST] & 0x7f, largest) | sign;                      \
        assert(Type(x).__x == finite && Type(double{x}).__x == finite);                            \
        const unsigned free = __nv_cvt_float_to_fp8(x, __NV_NOSAT, format);                        \
        assert((free | 0x80) == (rounded[NEAREST] | 0x80));                                        \
        ON_SM_89(                                                                                  \
            GIVES(h, finite << 8, "cvt.rn.satfinite." #name "x2.f32 %0, %1, %2;", F(x), F(0)));    \
      });                                                                                          \
    }                                                                                              \
    for (unsigned half_bits = all; half_bits <= 0xffff; half_bits += 256) {                        \
      const __half half = __ushort_as_half(half_bits);                                             \
      const unsigned wanted = __hisnan(half) ? 0x7f : Type(__half2float(half)).__x;                \
      assert(Type(half).__x == wanted);                                                            \
      ON_SM_89(GIVES(h, wanted, "cvt.rn.satfinite." #name "x2.f16x2 %0, %1;", R(half_bits)));      \
    }                                                                                              \
    assert(Type(opaque(-INF)).__x == (largest | 0x80) && Type(opaque(3)).__x == Type(3.F).__x);    \
    assert(static_cast<unsigned char>(Type(opaque(448.F))) == 255 &&                               \
           int(Type(opaque(-2.5F))) == -2);                                                        \
  }

BYTES(e4m3, __nv_fp8_e4m3, __NV_E4M3, 3, 7, 0x7eU, NOT_A_NUMBER)
BYTES(e5m2, __nv_fp8_e5m2, __NV_E5M2, 2, 15, 0x7bU, INF)

__global__ void named_functions() {
  const __half one = opaque(1.F), nan = opaque(NOT_A_NUMBER);
  const __half2 pair(one, nan), twos = __float2half2_rn(2);
  assert(__hisnan(__hmax_nan(one, nan)) && __hisinf(hrcp(-__half(0.F))) == -1);
  assert(__hlt2_mask(pair, twos) == 0xffff && __hltu2_mask(pair, twos) == ~0U &&
         !__hbne2(pair, twos) && pair != twos);
  assert(__low2float(__hlt2(pair, twos)) == 1 && __high2float(__hadd2_sat(pair, twos)) == 0);
  assert(__half2ushort_rz(-one) == 0 && __half2int_rd(__half(opaque(-1.5F))) == -2 &&
         __half2ll_rn(nan) == 1LL << 63);
  assert(__half_as_ushort(__int2half_rz(opaque(99999))) == 0x7bff &&
         __half2float(__uint2half_ru(opaque(2049))) == 2050);
  assert(__bfloat162float(__ull2bfloat16_ru(opaque((1ULL << 60) + 1))) == 0x1.02p60F);
  assert(__bfloat162float(__ull2bfloat16_rz(opaque(~0ULL))) == 0x1.fep63F);
  assert(__half_raw(one).x == 0x3c00 &&
         __half2_raw(__lowhigh2highlow(__half2(one, __half(2.F)))).x == 0x4000);
  const float4 four(__nv_fp8x4_e4m3(make_float4(opaque(1.F), 2, 3, 1000)));
  assert(four.x == 1 && four.y == 2 && four.z == 3 && four.w == 448);
}

__global__ void rounded_once() {
  assert(__bfloat16_as_ushort(__int2bfloat16_rn(opaque(0x1010001))) == 0x4b81);
  assert(__bfloat16_as_ushort(__int2bfloat16_rn(opaque(-0x1010000))) == 0xcb80);
  assert(__bfloat16_as_ushort(__ll2bfloat16_rn(opaque(-0x4040000000000001))) == 0xde81);
  // Fused, the product would keep its last bits.
  const __half factor = __ushort_as_half(opaque(h_t{0x3c01}));
  assert(__half2float(__hsub_rn(__hmul_rn(factor, factor), __ushort_as_half(0x3c02))) == 0);
}
