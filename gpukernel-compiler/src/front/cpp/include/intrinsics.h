// CUDA's names for instructions of PTX and for functions of libdevice. What those mean on another
// chip is for the back end to say, so each is only a line here.

#pragma once

#include "base.h"
#include "floats.h"

#define __GPUKERNEL_FROM_1(Result, name, symbol, A)                                                \
  extern "C" __device__ Result __nv_##symbol(A);                                                   \
  __GPUKERNEL_SPARE Result name(A a) { return __nv_##symbol(a); }

#define __GPUKERNEL_FROM_2(Result, name, symbol, A)                                                \
  extern "C" __device__ Result __nv_##symbol(A, A);                                                \
  __GPUKERNEL_SPARE Result name(A a, A b) { return __nv_##symbol(a, b); }

#define __GPUKERNEL_FROM_3(Result, name, symbol, A)                                                \
  extern "C" __device__ Result __nv_##symbol(A, A, A);                                             \
  __GPUKERNEL_SPARE Result name(A a, A b, A c) { return __nv_##symbol(a, b, c); }

#define __GPUKERNEL_FROM_4(Result, name, symbol, A)                                                \
  extern "C" __device__ Result __nv_##symbol(A, A, A, A);                                          \
  __GPUKERNEL_SPARE Result name(A a, A b, A c, A d) { return __nv_##symbol(a, b, c, d); }

#define __GPUKERNEL_INTRINSIC(arity, Result, name, A)                                              \
  __GPUKERNEL_FROM_##arity(Result, __##name, name, A)

// Those that round. `floats.h` has most of them for `_rn`.

#define __GPUKERNEL_DIRECTED(mode)                                                                 \
  __GPUKERNEL_INTRINSIC(2, float, fadd_##mode, float)                                              \
  __GPUKERNEL_INTRINSIC(2, float, fsub_##mode, float)                                              \
  __GPUKERNEL_INTRINSIC(2, float, fmul_##mode, float)                                              \
  __GPUKERNEL_INTRINSIC(2, float, fdiv_##mode, float)                                              \
  __GPUKERNEL_INTRINSIC(1, float, frcp_##mode, float)                                              \
  __GPUKERNEL_INTRINSIC(1, float, fsqrt_##mode, float)                                             \
  __GPUKERNEL_INTRINSIC(3, float, fmaf_##mode, float)                                              \
  __GPUKERNEL_INTRINSIC(2, double, dadd_##mode, double)                                            \
  __GPUKERNEL_INTRINSIC(2, double, dsub_##mode, double)                                            \
  __GPUKERNEL_INTRINSIC(2, double, dmul_##mode, double)                                            \
  __GPUKERNEL_INTRINSIC(2, double, ddiv_##mode, double)                                            \
  __GPUKERNEL_INTRINSIC(3, double, fma_##mode, double)                                             \
  __GPUKERNEL_INTRINSIC(1, float, int2float_##mode, int)                                           \
  __GPUKERNEL_INTRINSIC(1, float, uint2float_##mode, unsigned)                                     \
  __GPUKERNEL_ANY_ROUNDING(mode)

#define __GPUKERNEL_ANY_ROUNDING(mode)                                                             \
  __GPUKERNEL_INTRINSIC(3, float, fmaf_ieee_##mode, float)                                         \
  __GPUKERNEL_INTRINSIC(1, double, drcp_##mode, double)                                            \
  __GPUKERNEL_INTRINSIC(1, double, dsqrt_##mode, double)                                           \
  __GPUKERNEL_INTRINSIC(1, float, double2float_##mode, double)                                     \
  __GPUKERNEL_INTRINSIC(1, int, double2int_##mode, double)                                         \
  __GPUKERNEL_INTRINSIC(1, unsigned, double2uint_##mode, double)                                   \
  __GPUKERNEL_OF_64_BITS(float, mode)                                                              \
  __GPUKERNEL_OF_64_BITS(double, mode)

#define __GPUKERNEL_OF_64_BITS(Float, mode)                                                        \
  __GPUKERNEL_INTRINSIC(1, long long, Float##2ll_##mode, Float)                                    \
  __GPUKERNEL_INTRINSIC(1, unsigned long long, Float##2ull_##mode, Float)                          \
  __GPUKERNEL_INTRINSIC(1, Float, ll2##Float##_##mode, long long)                                  \
  __GPUKERNEL_INTRINSIC(1, Float, ull2##Float##_##mode, unsigned long long)

__GPUKERNEL_ANY_ROUNDING(rn)
__GPUKERNEL_DIRECTED(rz)
__GPUKERNEL_DIRECTED(ru)
__GPUKERNEL_DIRECTED(rd)
__GPUKERNEL_INTRINSIC(1, double, int2double_rn, int)
__GPUKERNEL_INTRINSIC(1, double, uint2double_rn, unsigned)
__GPUKERNEL_INTRINSIC(1, float, frsqrt_rn, float)

__GPUKERNEL_INTRINSIC(1, int, double2hiint, double)
__GPUKERNEL_INTRINSIC(1, int, double2loint, double)
__GPUKERNEL_INTRINSIC(2, double, hiloint2double, int)
__GPUKERNEL_INTRINSIC(2, int, hadd, int)
__GPUKERNEL_INTRINSIC(2, int, rhadd, int)
__GPUKERNEL_INTRINSIC(2, unsigned, uhadd, unsigned)
__GPUKERNEL_INTRINSIC(2, unsigned, urhadd, unsigned)
__GPUKERNEL_INTRINSIC(3, int, sad, int)
__GPUKERNEL_INTRINSIC(3, unsigned, usad, unsigned)

// The rarer math, as `name` and `namef`.

#define __GPUKERNEL_RARE_TO(arity, OfFloat, OfDouble, name)                                        \
  __GPUKERNEL_FROM_##arity(OfFloat, name##f, name##f, float)                                       \
      __GPUKERNEL_FROM_##arity(OfFloat, name, name##f, float)                                      \
          __GPUKERNEL_FROM_##arity(OfDouble, name, name, double)

#define __GPUKERNEL_RARE(arity, name) __GPUKERNEL_RARE_TO(arity, float, double, name)

__GPUKERNEL_RARE(1, cospi)
__GPUKERNEL_RARE(1, erfcinv)
__GPUKERNEL_RARE(1, erfcx)
__GPUKERNEL_RARE(1, erfinv)
__GPUKERNEL_RARE(1, logb)
__GPUKERNEL_RARE(1, normcdfinv)
__GPUKERNEL_RARE(1, rcbrt)
__GPUKERNEL_RARE(1, sinpi)
__GPUKERNEL_RARE(2, fdim)
__GPUKERNEL_RARE(2, rhypot)
__GPUKERNEL_RARE(3, norm3d)
__GPUKERNEL_RARE(3, rnorm3d)
__GPUKERNEL_RARE(4, norm4d)
__GPUKERNEL_RARE(4, rnorm4d)
__GPUKERNEL_RARE_TO(1, int, int, ilogb)
__GPUKERNEL_RARE_TO(1, long long, long long, llrint)
__GPUKERNEL_RARE_TO(1, long long, long long, llround)

#define __GPUKERNEL_HALF_TURNS(name, T)                                                            \
  __GPUKERNEL_SPARE void name(T x, T *sine, T *cosine) {                                           \
    *sine = sinpi(x);                                                                              \
    *cosine = cospi(x);                                                                            \
  }

__GPUKERNEL_HALF_TURNS(sincospif, float)
__GPUKERNEL_HALF_TURNS(sincospi, float)
__GPUKERNEL_HALF_TURNS(sincospi, double)

__GPUKERNEL_SPARE float fdividef(float x, float y) { return x / y; }
__GPUKERNEL_SPARE float __tanhf(float x) { return tanhf(x); }
__GPUKERNEL_SPARE float nanf(const char * /*payload*/) { return __builtin_nanf(""); }
__GPUKERNEL_SPARE double nan(const char * /*payload*/) { return __builtin_nan(""); }

// Instructions on words.

#define __GPUKERNEL_TERNARY(Word, name, instruction)                                               \
  __GPUKERNEL_SPARE Word name(Word a, Word b, Word c) {                                            \
    asm(instruction " %0, %1, %2, %3;" : "=r"(a) : "r"(a), "r"(b), "r"(c));                        \
    return a;                                                                                      \
  }

__GPUKERNEL_TERNARY(unsigned, __funnelshift_lc, "shf.l.clamp.b32")
__GPUKERNEL_TERNARY(unsigned, __funnelshift_rc, "shf.r.clamp.b32")
__GPUKERNEL_TERNARY(unsigned, __fns, "fns.b32")
__GPUKERNEL_TERNARY(int, __dp2a_lo, "dp2a.lo.s32.s32")
__GPUKERNEL_TERNARY(int, __dp2a_hi, "dp2a.hi.s32.s32")
__GPUKERNEL_TERNARY(unsigned, __dp2a_lo, "dp2a.lo.u32.u32")
__GPUKERNEL_TERNARY(unsigned, __dp2a_hi, "dp2a.hi.u32.u32")

#define __GPUKERNEL_VIDEO(name, instruction)                                                       \
  __GPUKERNEL_SPARE unsigned name(unsigned a, unsigned b) {                                        \
    asm(instruction " %0, %1, %2, %3;" : "=r"(a) : "r"(a), "r"(b), "r"(0));                        \
    return a;                                                                                      \
  }

// `ones` is a part with all its bits set.
#define __GPUKERNEL_VIDEO_COMPARISON(name, n, ones, modifiers)                                     \
  __GPUKERNEL_VIDEO(__vset##name##n, "vset" #n modifiers)                                          \
  __GPUKERNEL_SPARE unsigned __vcmp##name##n(unsigned a, unsigned b) {                             \
    return __vset##name##n(a, b) * (ones);                                                         \
  }

#define __GPUKERNEL_VIDEOS_WITH_SIGN(s, n, ones, type)                                             \
  __GPUKERNEL_VIDEO(__vabsdiff##s##n, "vabsdiff" #n type type type)                                \
  __GPUKERNEL_VIDEO(__vavg##s##n, "vavrg" #n type type type)                                       \
  __GPUKERNEL_VIDEO(__vmax##s##n, "vmax" #n type type type)                                        \
  __GPUKERNEL_VIDEO(__vmin##s##n, "vmin" #n type type type)                                        \
  __GPUKERNEL_VIDEO(__vsad##s##n, "vabsdiff" #n type type type ".add")                             \
  __GPUKERNEL_VIDEO_COMPARISON(ge##s, n, ones, type type ".ge")                                    \
  __GPUKERNEL_VIDEO_COMPARISON(gt##s, n, ones, type type ".gt")                                    \
  __GPUKERNEL_VIDEO_COMPARISON(le##s, n, ones, type type ".le")                                    \
  __GPUKERNEL_VIDEO_COMPARISON(lt##s, n, ones, type type ".lt")

#define __GPUKERNEL_VIDEOS(n, ones)                                                                \
  __GPUKERNEL_VIDEOS_WITH_SIGN(s, n, ones, ".s32")                                                 \
  __GPUKERNEL_VIDEOS_WITH_SIGN(u, n, ones, ".u32")                                                 \
  __GPUKERNEL_VIDEO(__vadd##n, "vadd" #n ".u32.u32.u32")                                           \
  __GPUKERNEL_VIDEO(__vaddss##n, "vadd" #n ".s32.s32.s32.sat")                                     \
  __GPUKERNEL_VIDEO(__vaddus##n, "vadd" #n ".u32.u32.u32.sat")                                     \
  __GPUKERNEL_VIDEO(__vsub##n, "vsub" #n ".u32.u32.u32")                                           \
  __GPUKERNEL_VIDEO(__vsubss##n, "vsub" #n ".s32.s32.s32.sat")                                     \
  __GPUKERNEL_VIDEO(__vsubus##n, "vsub" #n ".u32.u32.u32.sat")                                     \
  __GPUKERNEL_VIDEO_COMPARISON(eq, n, ones, ".u32.u32.eq")                                         \
  __GPUKERNEL_VIDEO_COMPARISON(ne, n, ones, ".u32.u32.ne")                                         \
  __GPUKERNEL_SPARE unsigned __vneg##n(unsigned a) { return __vsub##n(0, a); }                     \
  __GPUKERNEL_SPARE unsigned __vnegss##n(unsigned a) { return __vsubss##n(0, a); }                 \
  __GPUKERNEL_SPARE unsigned __vabs##n(unsigned a) { return __vabsdiffs##n(a, 0); }                \
  __GPUKERNEL_SPARE unsigned __vabsss##n(unsigned a) { return __vmaxs##n(a, __vnegss##n(a)); }     \
  __GPUKERNEL_SPARE unsigned __vhaddu##n(unsigned a, unsigned b) {                                 \
    return __vavgu##n(a, b) - ((a ^ b) & (~0U / (ones)));                                          \
  }

__GPUKERNEL_VIDEOS(2, 0xffffU)
__GPUKERNEL_VIDEOS(4, 0xffU)

// Memory. A last parameter that takes nothing has these lose to a source's own templates.

#define __GPUKERNEL_HINTED_LOAD(name)                                                              \
  template <class T, class... Loses> __GPUKERNEL_DEVICE T name(const T *address, Loses...) {       \
    return *address;                                                                               \
  }

#define __GPUKERNEL_HINTED_STORE(name)                                                             \
  template <class T, class... Loses>                                                               \
  __GPUKERNEL_DEVICE void name(T *address, __gpukernel::Given<T> value, Loses...) {                \
    *address = value;                                                                              \
  }

// These get past a cache, so a loop around a load sees what another thread writes.
#define __GPUKERNEL_FRESH_LOAD(name)                                                               \
  template <class T, class... Loses> __GPUKERNEL_DEVICE T name(const T *address, Loses...) {       \
    const auto bits =                                                                              \
        *reinterpret_cast<const volatile unsigned _BitInt(8 * sizeof(T)) *>(address);              \
    return __builtin_bit_cast(T, bits);                                                            \
  }

#define __GPUKERNEL_FRESH_STORE(name)                                                              \
  template <class T, class... Loses>                                                               \
  __GPUKERNEL_DEVICE void name(T *address, __gpukernel::Given<T> value, Loses...) {                \
    using Bits = unsigned _BitInt(8 * sizeof(T));                                                  \
    *reinterpret_cast<volatile Bits *>(address) = __builtin_bit_cast(Bits, value);                 \
  }

__GPUKERNEL_FRESH_LOAD(__ldcg)
__GPUKERNEL_FRESH_LOAD(__ldcv)
__GPUKERNEL_HINTED_LOAD(__ldca)
__GPUKERNEL_HINTED_LOAD(__ldcs)
__GPUKERNEL_HINTED_LOAD(__ldlu)
__GPUKERNEL_FRESH_STORE(__stcg)
__GPUKERNEL_HINTED_STORE(__stcs)
__GPUKERNEL_HINTED_STORE(__stwb)
__GPUKERNEL_FRESH_STORE(__stwt)

#define __GPUKERNEL_SPACE(name, Name)                                                              \
  __GPUKERNEL_SPARE size_t __cvta_generic_to_##name(const void *pointer) {                         \
    size_t address;                                                                                \
    asm("cvta.to." #name ".u64 %0, %1;" : "=" __GPUKERNEL_l(address) : __GPUKERNEL_l(pointer));    \
    return address;                                                                                \
  }                                                                                                \
  __GPUKERNEL_SPARE void *__cvta_##name##_to_generic(size_t address) {                             \
    void *pointer;                                                                                 \
    asm("cvta." #name ".u64 %0, %1;" : "=" __GPUKERNEL_l(pointer) : __GPUKERNEL_l(address));       \
    return pointer;                                                                                \
  }                                                                                                \
  __GPUKERNEL_SPARE unsigned __is##Name(const void *pointer) {                                     \
    unsigned is;                                                                                   \
    asm("{ .reg .pred p; isspacep." #name " p, %1; selp.u32 %0, 1, 0, p; }"                        \
        : "=r"(is)                                                                                 \
        : __GPUKERNEL_l(pointer));                                                                 \
    return is;                                                                                     \
  }

__GPUKERNEL_SPACE(global, Global)
__GPUKERNEL_SPACE(local, Local)
__GPUKERNEL_SPACE(shared, Shared)

__GPUKERNEL_SPARE long long clock64() { return static_cast<long long>(__gpukernel_clock()); }
__GPUKERNEL_SPARE long clock() { return static_cast<long>(__gpukernel_clock()); }
__GPUKERNEL_SPARE void __brkpt() { __builtin_trap(); }

__GPUKERNEL_SPARE void __nanosleep(unsigned time) {
  asm volatile("nanosleep.u32 %0;" : : "r"(time) : "memory");
}

// HIP's functions of these names are for its own size of warp.
#ifndef __HIPCC__

#define __GPUKERNEL_MATCH(T, bits, constraint)                                                     \
  __GPUKERNEL_SPARE unsigned __match_any_sync(unsigned mask, T value) {                            \
    asm volatile("match.any.sync.b" #bits " %0, %1, %0;" : "+r"(mask) : constraint(value));        \
    return mask;                                                                                   \
  }                                                                                                \
  __GPUKERNEL_SPARE unsigned __match_all_sync(unsigned mask, T value, int *agree) {                \
    asm volatile("match.all.sync.b" #bits " %0, %1, %0;" : "+r"(mask) : constraint(value));        \
    *agree = mask != 0;                                                                            \
    return mask;                                                                                   \
  }

__GPUKERNEL_MATCH(int, 32, __GPUKERNEL_r)
__GPUKERNEL_MATCH(unsigned, 32, __GPUKERNEL_r)
__GPUKERNEL_MATCH(float, 32, __GPUKERNEL_f)
__GPUKERNEL_MATCH(long, 64, __GPUKERNEL_l)
__GPUKERNEL_MATCH(unsigned long, 64, __GPUKERNEL_l)
__GPUKERNEL_MATCH(long long, 64, __GPUKERNEL_l)
__GPUKERNEL_MATCH(unsigned long long, 64, __GPUKERNEL_l)
__GPUKERNEL_MATCH(double, 64, __GPUKERNEL_d)

#define __GPUKERNEL_REDUCE(name, T, type)                                                          \
  __GPUKERNEL_SPARE T __reduce_##name##_sync(unsigned mask, T value) {                             \
    asm volatile("redux.sync." #name type " %0, %0, %1;" : "+r"(value) : "r"(mask));               \
    return value;                                                                                  \
  }

__GPUKERNEL_REDUCE(add, int, ".s32")
__GPUKERNEL_REDUCE(min, int, ".s32")
__GPUKERNEL_REDUCE(max, int, ".s32")
__GPUKERNEL_REDUCE(add, unsigned, ".u32")
__GPUKERNEL_REDUCE(min, unsigned, ".u32")
__GPUKERNEL_REDUCE(max, unsigned, ".u32")
__GPUKERNEL_REDUCE(and, unsigned, ".b32")
__GPUKERNEL_REDUCE(or, unsigned, ".b32")
__GPUKERNEL_REDUCE(xor, unsigned, ".b32")

#endif
