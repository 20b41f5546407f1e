// What the kernels in this folder share. Each runs in two blocks of 128 threads, and asserts.
// The values are worked out from the PTX manual, so an NVIDIA card must give them too.

#pragma once

#include <stdint.h>

#include "../core/check.cuh"

using r_t = uint32_t;
using l_t = unsigned long long;
using h_t = uint16_t;
using f_t = float;
using d_t = double;

// Operands, by their constraints.
#define R(value) "r"(opaque(r_t(value)))
#define L(value) "l"(opaque(l_t(value)))
#define H(value) "h"(opaque(h_t(value)))
#define F(value) "f"(opaque(f_t(value)))
#define D(value) "d"(opaque(d_t(value)))

// The result of an instruction, with the constraint `kind`.
#define PTX(kind, text, ...)                                                                       \
  ({                                                                                               \
    kind##_t result;                                                                               \
    asm volatile(text : "=" #kind(result) : __VA_ARGS__);                                          \
    result;                                                                                        \
  })

#define GIVES(kind, wanted, text, ...) assert(same(PTX(kind, text, __VA_ARGS__), kind##_t(wanted)))

// The same for an instruction that sets the predicate `p`.
#define HOLDS(wanted, text, ...)                                                                   \
  GIVES(r, wanted, "{ .reg .pred p, q; " text " selp.u32 %0, 1, 0, p; }", __VA_ARGS__)

#define INF __builtin_inff()
#define NOT_A_NUMBER __builtin_nanf("")

template <class T> __device__ bool same(T a, T b) { return a == b; }

// Zeros differ by their sign, and NaNs do not.
__device__ inline bool same(double a, double b) {
  return (a != a && b != b) || __double_as_longlong(a) == __double_as_longlong(b);
}

__device__ inline bool same(float a, float b) { return same(double{a}, double{b}); }

__device__ inline unsigned lane() { return threadIdx.x % 32; }

__device__ inline unsigned shared_address(const void *pointer) {
  return __cvta_generic_to_shared(pointer);
}
