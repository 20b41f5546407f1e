// What nvcc puts before every source, from CUDA's own headers.

#pragma once

#include <__clang_cuda_runtime_wrapper.h>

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
