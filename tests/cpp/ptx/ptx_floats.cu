#include "check.cuh"

// The results of an instruction in the modes `.rn`, `.rz`, `.rm` and `.rp`.
#define ROUNDS(kind, nearest, zero, down, up, name, rest, ...)                                     \
  GIVES(kind, nearest, name ".rn" rest, __VA_ARGS__);                                              \
  GIVES(kind, zero, name ".rz" rest, __VA_ARGS__);                                                 \
  GIVES(kind, down, name ".rm" rest, __VA_ARGS__);                                                 \
  GIVES(kind, up, name ".rp" rest, __VA_ARGS__)

constexpr float MOST = 0x1.fffffep127F, LEAST = 0x1p-149F, NEXT = 0x1.000002p0F;

__global__ void rounded_floats() {
  ROUNDS(f, 1, 1, 1, NEXT, "add", ".f32 %0, %1, %2;", F(1), F(0x1p-100));
  ROUNDS(f, -1, -0x1.fffffep-1, -1, -0x1.fffffep-1, "sub", ".f32 %0, %1, %2;", F(0x1p-100), F(1));
  ROUNDS(f, 0, 0, -0.0, 0, "sub", ".f32 %0, %1, %1;", F(3));
  ROUNDS(f, INF, MOST, MOST, INF, "add", ".f32 %0, %1, %1;", F(MOST));
  ROUNDS(f, INF, INF, INF, INF, "add", ".f32 %0, %1, %2;", F(INF), F(-1));
  ROUNDS(f, -0.0, -0.0, -LEAST, -0.0, "mul", ".f32 %0, %1, %2;", F(LEAST), F(-LEAST));
  ROUNDS(f, -INF, -MOST, -INF, -MOST, "mul", ".f32 %0, %1, %2;", F(MOST), F(-2));
  ROUNDS(f, 0x1.000004p0, 0x1.000004p0, 0x1.000004p0, 0x1.000006p0, "mul", ".f32 %0, %1, %1;",
         F(NEXT));
  ROUNDS(f, 1, 0x1.fffffep-1, 0x1.fffffep-1, 1, "fma", ".f32 %0, %1, %2, %3;", F(LEAST), F(-LEAST),
         F(1));
  ROUNDS(f, 0, 0, -0.0, 0, "mad", ".f32 %0, %1, %2, %3;", F(2), F(3), F(-6));
  ROUNDS(f, 0x1.555556p-2, 0x1.555554p-2, 0x1.555554p-2, 0x1.555556p-2, "div", ".f32 %0, %1, %2;",
         F(1), F(3));
  ROUNDS(f, INF, INF, INF, INF, "div", ".f32 %0, %1, %2;", F(1), F(0));
  ROUNDS(f, -0x1.555556p-2, -0x1.555554p-2, -0x1.555556p-2, -0x1.555554p-2, "rcp", ".f32 %0, %1;",
         F(-3));
  ROUNDS(f, 0x1.6a09e6p0, 0x1.6a09e6p0, 0x1.6a09e6p0, 0x1.6a09e8p0, "sqrt", ".f32 %0, %1;", F(2));
}

__global__ void rounded_doubles() {
  ROUNDS(d, 1, 1, 1, 0x1.0000000000001p0, "add", ".f64 %0, %1, %2;", D(1), D(0x1p-1000));
  ROUNDS(d, 0, 0, 0, 0x1p-1074, "mul", ".f64 %0, %1, %1;", D(0x1p-1000));
  ROUNDS(d, 0x1.5555555555555p-2, 0x1.5555555555555p-2, 0x1.5555555555555p-2, 0x1.5555555555556p-2,
         "div", ".f64 %0, %1, %2;", D(1), D(3));
  ROUNDS(d, 0x1.6a09e667f3bcdp0, 0x1.6a09e667f3bccp0, 0x1.6a09e667f3bccp0, 0x1.6a09e667f3bcdp0,
         "sqrt", ".f64 %0, %1;", D(2));
  GIVES(d, 0x1p-104, "fma.rn.f64 %0, %1, %1, %2;", D(0x1.0000000000001p0), D(-0x1.0000000000002p0));
  assert(__fadd_ru(opaque(1.F), 1e-30F) == NEXT &&
         __dmul_rd(opaque(-0x1p-1000), 0x1p-1000) == -0x1p-1074);
}

__global__ void conversions() {
  ROUNDS(f, 1, 1, 1, NEXT, "cvt", ".f32.f64 %0, %1;", D(0x1.000001p0));
  ROUNDS(f, -INF, -MOST, -INF, -MOST, "cvt", ".f32.f64 %0, %1;", D(-1e300));
  ROUNDS(f, -0x1p24, -0x1p24, -0x1.000002p24, -0x1p24, "cvt", ".f32.s32 %0, %1;", R(-0x1000001));
  ROUNDS(f, 0x1p64, 0x1.fffffep63, 0x1.fffffep63, 0x1p64, "cvt", ".f32.u64 %0, %1;", L(-1));
  ROUNDS(d, 0x1p62, 0x1p62, 0x1p62, 0x1.0000000000001p62, "cvt", ".f64.s64 %0, %1;",
         L((1ULL << 62) + 1));
  ROUNDS(h, 0x7c00, 0x7bff, 0x7bff, 0x7c00, "cvt", ".f16.u32 %0, %1;", R(65520));
  // By way of a float, this would be a tie.
  ROUNDS(h, 0x3c01, 0x3c00, 0x3c00, 0x3c01, "cvt", ".f16.f64 %0, %1;", D(0x1.0020000001p0));
  GIVES(r, -2, "cvt.rni.s32.f32 %0, %1;", F(-2.5));
  GIVES(r, -2, "cvt.rzi.s32.f32 %0, %1;", F(-2.9));
  GIVES(r, -3, "cvt.rmi.s32.f32 %0, %1;", F(-2.1));
  GIVES(r, 1, "cvt.rpi.s32.f32 %0, %1;", F(LEAST));
  GIVES(r, 0, "cvt.rpi.ftz.s32.f32 %0, %1;", F(LEAST));
  GIVES(r, -1, "cvt.rzi.u32.f32 %0, %1;", F(1e20));
  GIVES(r, 0, "cvt.rzi.u32.f32 %0, %1;", F(-7));
  GIVES(r, -128, "cvt.rni.sat.s8.f32 %0, %1;", F(-300));
  GIVES(r, 0, "cvt.rzi.s32.f32 %0, %1;", F(NOT_A_NUMBER));
  GIVES(r, 1U << 31, "cvt.rzi.s32.f64 %0, %1;", D(NOT_A_NUMBER));
  GIVES(l, 1ULL << 63, "cvt.rzi.u64.f32 %0, %1;", F(NOT_A_NUMBER));
  GIVES(f, -0.0, "cvt.rni.f32.f32 %0, %1;", F(-0.5));
  GIVES(f, 0, "cvt.sat.f32.f32 %0, %1;", F(NOT_A_NUMBER));
  GIVES(d, 0, "cvt.ftz.f64.f32 %0, %1;", F(LEAST));
  GIVES(h, 0x7fff, "cvt.rn.f16.f32 %0, %1;", F(-NOT_A_NUMBER));
  GIVES(r, 0x3c000000, "cvt.rn.relu.f16x2.f32 %0, %1, %2;", F(1), F(-2));
  GIVES(r, 0x3f80c000, "cvt.rz.bf16x2.f32 %0, %1, %2;", F(1.007), F(-2));
  GIVES(h, 0xfbff, "cvt.rn.satfinite.f16.f32 %0, %1;", F(-INF));
  GIVES(r, 0x3f802000, "cvt.rna.tf32.f32 %0, %1;", F(0x1.002p0));
  GIVES(r, 0xbf800000, "cvt.rna.tf32.f32 %0, %1;", F(-0x1.001ffep0));
}

__global__ void modifiers() {
  GIVES(f, 1, "add.sat.f32 %0, %1, %1;", F(0.75));
  GIVES(f, 0, "mul.sat.f32 %0, %1, %2;", F(INF), F(0));
  GIVES(f, -0.0, "mul.ftz.f32 %0, %1, %2;", F(-0x1p-126), F(0.5));
  GIVES(f, 0, "mul.ftz.f32 %0, %1, %2;", F(LEAST), F(MOST));
  GIVES(f, -0.0, "neg.ftz.f32 %0, %1;", F(LEAST));
  GIVES(d, 2, "abs.f64 %0, %1;", D(-2));
  GIVES(f, -3, "copysign.f32 %0, %1, %2;", F(-1), F(3));
  GIVES(f, 1, "min.f32 %0, %1, %2;", F(NOT_A_NUMBER), F(1));
  GIVES(f, NOT_A_NUMBER, "max.NaN.f32 %0, %1, %2;", F(1), F(NOT_A_NUMBER));
  GIVES(f, -0.0, "min.f32 %0, %1, %2;", F(0), F(-0.0));
  GIVES(d, -1, "max.f64 %0, %1, %2;", D(-2), D(-1));
#if __CUDA_ARCH__ >= 860
  GIVES(f, -3, "max.xorsign.abs.f32 %0, %1, %2;", F(-2), F(3));
#endif
  HOLDS(0, "setp.ne.f32 p, %1, %1;", F(NOT_A_NUMBER));
  HOLDS(1, "setp.geu.f64 p, %1, 0d3FF0000000000000;", D(NOT_A_NUMBER));
  HOLDS(1, "setp.nan.f32 p, %1, 1.0;", F(NOT_A_NUMBER));
  HOLDS(1, "setp.eq.ftz.f32 p, %1, %2;", F(LEAST), F(0));
  HOLDS(1, "testp.normal.f32 p, %1;", F(0));
  HOLDS(1, "testp.subnormal.f32 p, %1;", F(-LEAST));
  HOLDS(0, "testp.finite.f64 p, %1;", D(-INF));
  HOLDS(1, "testp.number.f32 p, %1;", F(INF));
}

#define NEAR(wanted, found) assert(fabs(double{found} - (wanted)) <= 2e-6 * fabs(wanted))

__global__ void approximations() {
  NEAR(1.4142135623730951, PTX(f, "ex2.approx.ftz.f32 %0, %1;", F(0.5)));
  NEAR(3.321928094887362, PTX(f, "lg2.approx.f32 %0, %1;", F(10)));
  NEAR(0.8414709848078965, PTX(f, "sin.approx.f32 %0, %1;", F(1)));
  NEAR(0.5403023058681398, PTX(f, "cos.approx.f32 %0, %1;", F(1)));
  NEAR(0.5773502691896258, PTX(f, "rsqrt.approx.f32 %0, %1;", F(3)));
  NEAR(1.7320508075688772, PTX(f, "sqrt.approx.f32 %0, %1;", F(3)));
  NEAR(1.0 / 3, PTX(f, "div.full.f32 %0, %1, %2;", F(1), F(3)));
  assert(fabsf(PTX(f, "tanh.approx.f32 %0, %1;", F(1)) - 0.7615942F) < 1e-3F);
  GIVES(f, 0, "ex2.approx.f32 %0, %1;", F(-INF));
  GIVES(f, -INF, "lg2.approx.ftz.f32 %0, %1;", F(LEAST));
  GIVES(f, -INF, "rcp.approx.ftz.f32 %0, %1;", F(-0.0));
}

#define CLOSE(wanted, found) assert(fabs((found) - (wanted)) <= 4e-15 * fabs(wanted))

__global__ void rarer_math() {
  CLOSE(0.2724627147267544, erfinv(opaque(0.3)));
  CLOSE(-2.3267537655135246, erfinv(opaque(-0.999)));
  CLOSE(15.065574702592645, erfcinv(opaque(1e-100)));
  CLOSE(1.959963984540054, normcdfinv(opaque(0.975)));
  CLOSE(0.005641613782989433, erfcx(opaque(100.0)));
  CLOSE(5.008980080762283, erfcx(opaque(-1.0)));
  CLOSE(-0.7071067811865476, sinpi(opaque(1e6 + 1.25)));
  CLOSE(0.5, rcbrt(opaque(8.0)));
  assert(erfinvf(opaque(-1.F)) == -INF && isnan(erfinvf(opaque(2.F))) &&
         erfcinvf(opaque(1.F)) == 0);
  assert(same(sinpif(opaque(-3.F)), -0.F) && same(cospif(opaque(0.5F)), 0.F) &&
         cospif(opaque(1e30F)) == 1);
  NEAR(13.0, norm3df(opaque(3.F), 4.F, 12.F));
  assert(ilogbf(opaque(LEAST)) == -149 && logb(opaque(-10.0)) == 3 && fdimf(opaque(1.F), 2.F) == 0);
  assert(llroundf(opaque(-2.5F)) == -3 && llrint(opaque(2.5)) == 2);
}

// The upper half comes first.
__global__ void pairs_of_halves() {
  GIVES(r, 0x42007c00, "add.f16x2 %0, %1, %2;", R(0x3c007bff), R(0x40007bff));
  GIVES(r, 0x00003c00, "sub.sat.f16x2 %0, %1, %2;", R(0x3c004400), R(0x40003c00));
  GIVES(h, 0x0200, "mul.f16 %0, %1, %2;", H(0x0400), H(0x3800));
  GIVES(h, 0, "mul.ftz.f16 %0, %1, %2;", H(0x0400), H(0x3800));
  // The products lie halfway between two numbers, and the tiny addend decides.
  GIVES(h, 0x3e01, "fma.rn.f16 %0, %1, %2, %3;", H(0x3c01), H(0x3e00), H(0x8001));
  GIVES(h, 0x3fc1, "fma.rn.bf16 %0, %1, %2, %3;", H(0x3f81), H(0x3fc0), H(0x8080));
  GIVES(r, 0x000040a0, "fma.rn.relu.bf16x2 %0, %1, %2, %3;", R(0xc0004000), R(0x40004000),
        R(0x3f803f80));
  GIVES(r, 0xbc004000, "neg.f16x2 %0, %1;", R(0x3c00c000));
  GIVES(r, 0x3f804000, "abs.bf16x2 %0, %1;", R(0x3f80c000));
  GIVES(r, 0x3c00c000, "min.f16x2 %0, %1, %2;", R(0x7e00c000), R(0x3c00bc00));
  GIVES(r, 0x7fff0000, "max.NaN.bf16x2 %0, %1, %2;", R(0x7fc18000), R(0x3f800000));
  GIVES(r, 0x3c000000, "set.lt.f16x2.f16x2 %0, %1, %2;", R(0x3c007e00), R(0x40004000));
  GIVES(r, 0xffffffff, "set.ltu.u32.f16x2 %0, %1, %2;", R(0x3c007e00), R(0x40004000));
  HOLDS(1, "setp.lt.f16x2 q|p, %1, %2;", R(0x3c007e00), R(0x40004000));
  GIVES(r, 0x3c000000, "ex2.approx.f16x2 %0, %1;", R(0x0000fc00));
  GIVES(h, 0xbc00, "tanh.approx.f16 %0, %1;", H(0xfc00));
}
