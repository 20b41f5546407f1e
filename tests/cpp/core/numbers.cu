// Math, with no header included for it.

#include "check.cuh"

__device__ bool near(double found, double expected) { return fabs(found - expected) < 1e-5; }

static_assert(M_PI_2 * M_2_PI > 0.9999999999 && M_PI_2 * M_2_PI < 1.0000000001);

__global__ void library_math() {
  const float half = opaque(0.5F);
  static_assert(sizeof(exp(half)) == 4 && sizeof(pow(half, 2)) == 4 && sizeof(sqrt(2)) == 8);
  assert(near(expf(half), 1.648721) && near(log(opaque(M_E)), 1) && near(__expf(half), 1.648721));
  assert(near(tanhf(half), 0.462117) && near(erff(half), 0.520500) &&
         near(normcdff(half), 0.691462));
  assert(near(pow(half, 3), 0.125) && near(atan2f(half, -half), 3 * M_PI_4) &&
         near(rsqrtf(half), M_SQRT2));
  assert(near(tgammaf(half + 4.5F), 24) && near(fmodf(-7, 4 * half), -1));
  assert(nextafterf(2 * half, 2) == 1 + 0x1p-23F && remainderf(7, 4 * half) == -1);
  float sine, cosine;
  sincosf(half, &sine, &cosine);
  assert(near(sine, 0.479426) && near(cosine, 0.877583));
}

__global__ void exact_math() {
  const float x = opaque(-2.5F);
  assert(floorf(x) == -3 && ceilf(x) == -2 && roundf(x) == -3 && rintf(x) == -2 &&
         lroundf(x) == -3);
  assert(abs(x) == 2.5F && copysignf(1, x) == -1 && signbit(x) && isnan(sqrtf(x)) &&
         isinf(x * INFINITY));
  assert(fmaxf(x, NAN) == x && min(sqrtf(x), x) == x && __saturatef(x) == 0 &&
         fmaf(x, x, 1) == 7.25F);
  int power;
  float whole;
  assert(frexpf(x, &power) == -0.625F && power == 2 && ldexpf(x, power) == -10);
  assert(modff(x, &whole) == -0.5F && whole == -2);
  assert(__float_as_uint(x) == 0xc0200000 && __float2int_rd(x) == -3 && __float2uint_rn(x) == 0);
  assert(__float2int_rz(x * -1e20F) == 0x7fffffff && __float2int_rz(x * 1e20F) == -0x7fffffff - 1);
  assert(__fadd_rn(__fmul_rn(opaque(4097.0F), 4097), -16785408) == 0);
}

__global__ void integers() {
  const unsigned x = opaque(0x00f0'0100U);
  assert(__popc(x) == 5 && __clz(x) == 8 && __ffs(x) == 9 && __brev(x) == 0x0080'0f00);
  assert(__clz(x - x) == 32 && __ffs(x - x) == 0 && __clzll(x) == 40);
  assert(__umulhi(x, 0x10000) == 0xf0 && __mulhi(opaque(-1), 2) == -1 &&
         __umul64hi(x, 1ULL << 56) == 0xf001);
  assert(__byte_perm(x, 0xaabbccdd, 0x7412) == 0xaadd01f0 && __funnelshift_l(x, 1, 12) == 0x100f);
  assert(__dp4a(static_cast<int>(x), 0x01020304, 100) == 71 && __dp4a(x, 0x01020304U, 100U) == 583);
  assert(min(opaque(-1), 1) == -1 && min(opaque(-1), 1U) == 1 &&
         max(opaque(1LL << 40), 2LL) == 1LL << 40);
}
