// What nvcc puts before every source, from CUDA's own headers.

#pragma once
#pragma clang system_header

#include <__clang_cuda_runtime_wrapper.h>
#include <new>

// `<cmath>` brings these with its special functions, which are left out until a name is missed.
#ifdef __GLIBCXX__
#include <bits/stl_algobase.h>
#include <limits>
#include <type_traits>
#endif

// Sources test these to learn what the headers have, and would take their absence for version 0.
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0

// What `--expt-relaxed-constexpr` and `--extended-lambda` allow, clang always does.
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define __CUDACC_EXTENDED_LAMBDA__ 1

// clang drops these attributes, the first without a word. `annotations.rs` puts them back.
#undef __cluster_dims__
#undef __maxnreg__
#define __cluster_dims__(...) __attribute__((annotate("nvvm.cluster_dim", ##__VA_ARGS__)))
#define __maxnreg__(registers) __attribute__((annotate("nvvm.maxnreg", registers)))

// This one changes what a launch means, so it must not be dropped either.
#undef __block_size__
#define __block_size__(...) _Pragma("GCC error \"clang does not have `__block_size__`\"")

// CUDA's own is volatile assembly. To LLVM that may write any memory, so a loop around it would
// load its operands again each time.
#if __CUDA_ARCH__ >= 610
#define __GPUKERNEL_DOT(Word, Bytes, types)                                                        \
  __device__ __forceinline__ Word __gpukernel_dp4a(Word x, Word y, Word sum) {                     \
    asm("dp4a." types " %0, %1, %2, %3;" : "=r"(sum) : "r"(x), "r"(y), "r"(sum));                  \
    return sum;                                                                                    \
  }                                                                                                \
  __device__ __forceinline__ Word __gpukernel_dp4a(Bytes x, Bytes y, Word sum) {                   \
    return __gpukernel_dp4a(__builtin_bit_cast(Word, x), __builtin_bit_cast(Word, y), sum);        \
  }

__GPUKERNEL_DOT(int, char4, "s32.s32")
__GPUKERNEL_DOT(unsigned, uchar4, "u32.u32")
#define __dp4a __gpukernel_dp4a
#endif

// clang's headers replace those of CUDA that have these, and leave them out.
#if __CUDA_ARCH__ >= 750
static __device__ __forceinline__ float __tanhf(float x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(x));
  return x;
}
#endif

// These only hint at how to cache, so plain accesses are correct for them.
#define __GPUKERNEL_HINTED_LOAD(name)                                                              \
  template <class T> __device__ __forceinline__ T name(const T *address) { return *address; }
#define __GPUKERNEL_HINTED_STORE(name)                                                             \
  template <class T, class V> __device__ __forceinline__ void name(T *address, V value) {          \
    *address = value;                                                                              \
  }

__GPUKERNEL_HINTED_LOAD(__ldca)
__GPUKERNEL_HINTED_LOAD(__ldlu)
__GPUKERNEL_HINTED_STORE(__stcg)
__GPUKERNEL_HINTED_STORE(__stcs)
__GPUKERNEL_HINTED_STORE(__stwb)

// CUDA's headers leave these to nvcc.
extern "C" {
#define __GPUKERNEL_SWAP(bits, Integer)                                                            \
  __device__ inline Integer __nv_bswap##bits##_impl(Integer x) { return __builtin_bswap##bits(x); }
__GPUKERNEL_SWAP(16, unsigned short)
__GPUKERNEL_SWAP(32, unsigned)
__GPUKERNEL_SWAP(64, unsigned long long)

__device__ inline unsigned __nv_isGridConstant_impl(const void *address) {
  unsigned is;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }" : "=r"(is) : "l"(address));
  return is;
}
}

// Without it, cooperative groups have clusters only under nvcc.
#define _CG_CLUSTER_INTRINSICS_AVAILABLE
