// The keywords, and what a kernel can use of the C library.

#pragma once

#include <float.h>
#include <limits.h>
#include <stddef.h>
#include <stdint.h>

#include "interface.h"

#define __host__ __attribute__((host))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))

#if __is_target_arch(amdgcn)
#define __launch_bounds__(threads, ...) __attribute__((amdgpu_flat_work_group_size(1, threads)))
#define __grid_constant__
#else
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __grid_constant__ __attribute__((grid_constant))
#endif

// With no line of its own, a function's code counts as that of the line that calls it.
#define __GPUKERNEL_INLINE inline __attribute__((always_inline, nodebug))
#define __GPUKERNEL_DEVICE __device__ __GPUKERNEL_INLINE
#define __GPUKERNEL_ANYWHERE __host__ __device__ __GPUKERNEL_INLINE

// A function to which a source's own of the same name is preferred.
#define __GPUKERNEL_SPARE template <class = void> __GPUKERNEL_DEVICE
#define __GPUKERNEL_SPARE_ANYWHERE template <class = void> __GPUKERNEL_ANYWHERE

// The constraints of inline PTX. For AMD clang knows only one of them, which serves for any type.
#define __GPUKERNEL_r "r"
#if __is_target_arch(amdgcn)
#define __GPUKERNEL_l "r"
#define __GPUKERNEL_f "r"
#define __GPUKERNEL_d "r"
#else
#define __GPUKERNEL_l "l"
#define __GPUKERNEL_f "f"
#define __GPUKERNEL_d "d"
#endif

using uint = unsigned int;
using ushort = unsigned short;
using ulong = unsigned long;

extern "C" {
__device__ int printf(const char *format, ...) __asm__("__gpukernel_printf")
    __attribute__((format(printf, 1, 2)));

// What the C library's `assert` calls.
__device__ void __assert_fail(const char *message, const char *file, unsigned line,
                              const char *function) __asm__("__gpukernel_assert_fail")
    __attribute__((noreturn));

__device__ void *malloc(size_t bytes);
__device__ void free(void *memory);
}

static __GPUKERNEL_DEVICE void *memcpy(void *to, const void *from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}

static __GPUKERNEL_DEVICE void *memset(void *to, int byte, size_t bytes) {
  return __builtin_memset(to, byte, bytes);
}

// clang brings this along with `<new>` only for NVPTX.
#if __is_target_arch(amdgcn)
__GPUKERNEL_DEVICE void *operator new(size_t, void *place) noexcept { return place; }
__GPUKERNEL_DEVICE void operator delete(void *, void *) noexcept {}
#endif

__GPUKERNEL_DEVICE void __trap() { __builtin_trap(); }

template <class T> __GPUKERNEL_DEVICE T __ldg(const T *address) { return *address; }

namespace __gpukernel {

template <bool Holds, class T> struct Provided {};
template <class T> struct Provided<true, T> {
  using Type = T;
};

// `T` if the condition holds. Otherwise the overload that names it is left out.
template <bool Holds, class T> using If = typename Provided<Holds, T>::Type;

// `T` for a parameter that takes no part in deducing it.
template <class T> using Given = If<true, T>;

// `T`, if `A` and `B` are both numbers.
template <class A, class B, class T>
using IfNumbers =
    If<(__is_arithmetic(A) || __is_enum(A)) && (__is_arithmetic(B) || __is_enum(B)), T>;

} // namespace __gpukernel
