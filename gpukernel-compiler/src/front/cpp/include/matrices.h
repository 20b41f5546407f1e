// `nvcuda::wmma`, for a source that includes `mma.h`. It is written over clang's builtins, each of
// which is one instruction of PTX.

#pragma once

#include "more_halves.h"

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;

enum layout_t { mem_row_major, mem_col_major }; // NOLINT(performance-enum-size): it is CUDA's

namespace precision {
struct tf32;
} // namespace precision

template <class Use, int M, int N, int K, class T, class Layout = void> struct fragment;

template <class T, int Count> struct alignas(8) __Elements {
  using element_type = T;
  using storage_element_type = T;
  static constexpr int num_elements = Count;
  static constexpr int num_storage_elements = Count;
  T x[Count];
};

template <class T, int Count>
__GPUKERNEL_DEVICE void fill_fragment(__Elements<T, Count> &fragment,
                                      const __gpukernel::Given<T> &value) {
  for (T &element : fragment.x) {
    element = value;
  }
}

__GPUKERNEL_DEVICE float __float_to_tf32(float x) {
  asm("cvt.rna.tf32.f32 %0, %0;" : "+" __GPUKERNEL_f(x));
  return x;
}

// A builtin takes its registers and its memory as `Word`s.
#define __GPUKERNEL_FACTOR(Use, M, N, K, T, Stored, count, Word, load)                             \
  template <class Layout> struct fragment<Use, M, N, K, T, Layout> : __Elements<Stored, count> {}; \
  template <class Layout>                                                                          \
  __GPUKERNEL_DEVICE void load_matrix_sync(fragment<Use, M, N, K, T, Layout> &to,                  \
                                           const Stored *from, unsigned stride) {                  \
    load(reinterpret_cast<Word *>(to.x), reinterpret_cast<const Word *>(from), stride,             \
         __is_same(Layout, col_major));                                                            \
  }

#define __GPUKERNEL_IN_LAYOUT(builtin, Word, to, from)                                             \
  if (layout == mem_row_major) {                                                                   \
    builtin(reinterpret_cast<Word *>(to), reinterpret_cast<Word *>(from), stride, 0);              \
  } else {                                                                                         \
    builtin(reinterpret_cast<Word *>(to), reinterpret_cast<Word *>(from), stride, 1);              \
  }

#define __GPUKERNEL_SUMS(M, N, K, T, Word, load, store)                                            \
  template <> struct fragment<accumulator, M, N, K, T> : __Elements<T, (M) * (N) / 32> {};         \
  __GPUKERNEL_DEVICE void load_matrix_sync(fragment<accumulator, M, N, K, T> &to, const T *from,   \
                                           unsigned stride, layout_t layout){                      \
      __GPUKERNEL_IN_LAYOUT(load, Word, to.x, const_cast<T *>(from))} __GPUKERNEL_DEVICE void      \
      store_matrix_sync(T *to, fragment<accumulator, M, N, K, T> from, unsigned stride,            \
                        layout_t layout) {                                                         \
    __GPUKERNEL_IN_LAYOUT(store, Word, to, from.x)                                                 \
  }

// `call` has the registers `to`, `of_a`, `of_b` and `of_c`, and the constant `LAYOUTS`.
#define __GPUKERNEL_PRODUCT(M, N, K, T, Word, D, DWord, C, CWord, call)                            \
  template <class ALayout, class BLayout>                                                          \
  __GPUKERNEL_DEVICE void mma_sync(                                                                \
      fragment<accumulator, M, N, K, D> &d, const fragment<matrix_a, M, N, K, T, ALayout> &a,      \
      const fragment<matrix_b, M, N, K, T, BLayout> &b,                                            \
      const fragment<accumulator, M, N, K, C> &c, [[maybe_unused]] bool saturates = false) {       \
    constexpr int LAYOUTS = (2 * __is_same(ALayout, col_major)) + __is_same(BLayout, col_major);   \
    auto *to = reinterpret_cast<DWord *>(d.x);                                                     \
    const auto *of_a = reinterpret_cast<const Word *>(a.x),                                        \
               *of_b = reinterpret_cast<const Word *>(b.x);                                        \
    const auto *of_c = reinterpret_cast<const CWord *>(c.x);                                       \
    call;                                                                                          \
  }

#define __GPUKERNEL_WITH(builtin, saturates) builtin(to, of_a, of_b, of_c, LAYOUTS, saturates)

// PTX has dropped saturation for floats.
#define __GPUKERNEL_HALF_PRODUCT(M, N, K, D, DWord, C, CWord, builtin)                             \
  __GPUKERNEL_PRODUCT(M, N, K, __half, int, D, DWord, C, CWord, __GPUKERNEL_WITH(builtin, 0))

#define __GPUKERNEL_BYTES(M, N, shape, T, type)                                                    \
  __GPUKERNEL_FACTOR(matrix_a, M, N, 16, T, T, (M) / 2, int, __imma_##shape##_ld_a_##type)         \
  __GPUKERNEL_FACTOR(matrix_b, M, N, 16, T, T, (N) / 2, int, __imma_##shape##_ld_b_##type)         \
  __GPUKERNEL_PRODUCT(M, N, 16, T, int, int, int, int, int,                                        \
                      saturates ? __GPUKERNEL_WITH(__imma_##shape##_mma_##type, 1)                 \
                                : __GPUKERNEL_WITH(__imma_##shape##_mma_##type, 0))

#define __GPUKERNEL_SHAPE(M, N, shape)                                                             \
  __GPUKERNEL_SUMS(M, N, 16, __half, int, __hmma_##shape##_ld_c_f16, __hmma_##shape##_st_c_f16)    \
  __GPUKERNEL_SUMS(M, N, 16, float, float, __hmma_##shape##_ld_c_f32, __hmma_##shape##_st_c_f32)   \
  __GPUKERNEL_SUMS(M, N, 16, int, int, __imma_##shape##_ld_c, __imma_##shape##_st_c_i32)           \
  __GPUKERNEL_FACTOR(matrix_a, M, N, 16, __half, __half, 16, int, __hmma_##shape##_ld_a)           \
  __GPUKERNEL_FACTOR(matrix_b, M, N, 16, __half, __half, 16, int, __hmma_##shape##_ld_b)           \
  __GPUKERNEL_HALF_PRODUCT(M, N, 16, __half, int, __half, int, __hmma_##shape##_mma_f16f16)        \
  __GPUKERNEL_HALF_PRODUCT(M, N, 16, __half, int, float, float, __hmma_##shape##_mma_f16f32)       \
  __GPUKERNEL_HALF_PRODUCT(M, N, 16, float, float, __half, int, __hmma_##shape##_mma_f32f16)       \
  __GPUKERNEL_HALF_PRODUCT(M, N, 16, float, float, float, float, __hmma_##shape##_mma_f32f32)      \
  __GPUKERNEL_FACTOR(matrix_a, M, N, 16, __nv_bfloat16, __nv_bfloat16, (M) / 2, int,               \
                     __mma_bf16_##shape##_ld_a)                                                    \
  __GPUKERNEL_FACTOR(matrix_b, M, N, 16, __nv_bfloat16, __nv_bfloat16, (N) / 2, int,               \
                     __mma_bf16_##shape##_ld_b)                                                    \
  __GPUKERNEL_PRODUCT(M, N, 16, __nv_bfloat16, int, float, float, float, float,                    \
                      __GPUKERNEL_WITH(__mma_bf16_##shape##_mma_f32, 0))                           \
  __GPUKERNEL_BYTES(M, N, shape, signed char, s8)                                                  \
  __GPUKERNEL_BYTES(M, N, shape, unsigned char, u8)

__GPUKERNEL_SHAPE(16, 16, m16n16k16)
__GPUKERNEL_SHAPE(32, 8, m32n8k16)
__GPUKERNEL_SHAPE(8, 32, m8n32k16)

__GPUKERNEL_SUMS(16, 16, 8, float, float, __mma_tf32_m16n16k8_ld_c, __mma_m16n16k8_st_c_f32)
__GPUKERNEL_FACTOR(matrix_a, 16, 16, 8, precision::tf32, float, 4, int, __mma_tf32_m16n16k8_ld_a)
__GPUKERNEL_FACTOR(matrix_b, 16, 16, 8, precision::tf32, float, 4, int, __mma_tf32_m16n16k8_ld_b)
__GPUKERNEL_PRODUCT(16, 16, 8, precision::tf32, int, float, float, float, float,
                    __GPUKERNEL_WITH(__mma_tf32_m16n16k8_mma_f32, 0))

__GPUKERNEL_SUMS(8, 8, 4, double, double, __dmma_m8n8k4_ld_c, __dmma_m8n8k4_st_c_f64)
__GPUKERNEL_FACTOR(matrix_a, 8, 8, 4, double, double, 1, double, __dmma_m8n8k4_ld_a)
__GPUKERNEL_FACTOR(matrix_b, 8, 8, 4, double, double, 1, double, __dmma_m8n8k4_ld_b)
__GPUKERNEL_PRODUCT(8, 8, 4, double, double, double, double, double, double,
                    __GPUKERNEL_WITH(__dmma_m8n8k4_mma_f64, 0))

} // namespace nvcuda::wmma
