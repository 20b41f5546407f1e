// What nvcc and hipcc include by themselves. A source without host code gets it only once clang has
// missed a name, which spares most the time.

#pragma once
#pragma clang system_header

#if __has_include(<cmath>)

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <limits>
#include <new>
#include <type_traits>
#include <utility>

// clang's headers for CUDA have these for the device alone. Mixed arguments are converted as for
// `+`.
#if !defined(__GPUKERNEL_CORE) && !defined(__HIPCC__)
#define __GPUKERNEL_HOST_EXTREME(name)                                                             \
  template <class A, class B, class Common = decltype(true ? +A() : +B()),                         \
            class = typename std::enable_if<!__is_class(A) && !__is_class(B) &&                    \
                                            __is_arithmetic(Common)>::type,                        \
            class... Loses>                                                                        \
  __host__ __device__ Common name(A x, B y, Loses...) {                                            \
    return __builtin_elementwise_##name(static_cast<Common>(x), static_cast<Common>(y));           \
  }

__GPUKERNEL_HOST_EXTREME(min)
__GPUKERNEL_HOST_EXTREME(max)
#endif

#if defined(__GPUKERNEL_CORE) && !defined(__HIPCC__)
// Sources test these to learn whether the runtime API has been declared, and which.
#define CUDART_VERSION 12000
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#endif

#ifdef __GPUKERNEL_CORE
__host__ inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
__host__ inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
#endif

#endif
