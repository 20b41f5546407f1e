// The vector types, with the sizes and alignments that CUDA gives them.

#pragma once

#include "base.h"

#define __GPUKERNEL_VECTORS(name, Lane)                                                            \
  struct name##1 { Lane x; };                                                                      \
  struct alignas(2 * sizeof(Lane)) name##2 { Lane x, y; };                                         \
  struct name##3 { Lane x, y, z; };                                                                \
  struct alignas(sizeof(Lane) < 4 ? 4 * sizeof(Lane) : 16) name##4 { Lane x, y, z, w; };           \
  __GPUKERNEL_ANYWHERE name##1 make_##name##1(Lane x) { return {x}; }                              \
  __GPUKERNEL_ANYWHERE name##2 make_##name##2(Lane x, Lane y) { return {x, y}; }                   \
  __GPUKERNEL_ANYWHERE name##3 make_##name##3(Lane x, Lane y, Lane z) { return {x, y, z}; }        \
  __GPUKERNEL_ANYWHERE name##4 make_##name##4(Lane x, Lane y, Lane z, Lane w) {                    \
    return {x, y, z, w};                                                                           \
  }

__GPUKERNEL_VECTORS(char, signed char)
__GPUKERNEL_VECTORS(uchar, unsigned char)
__GPUKERNEL_VECTORS(short, short)
__GPUKERNEL_VECTORS(ushort, unsigned short)
__GPUKERNEL_VECTORS(int, int)
__GPUKERNEL_VECTORS(uint, unsigned int)
__GPUKERNEL_VECTORS(long, long)
__GPUKERNEL_VECTORS(ulong, unsigned long)
__GPUKERNEL_VECTORS(longlong, long long)
__GPUKERNEL_VECTORS(ulonglong, unsigned long long)
__GPUKERNEL_VECTORS(float, float)
__GPUKERNEL_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;

  __GPUKERNEL_ANYWHERE constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1)
      : x(x), y(y), z(z) {}
  __GPUKERNEL_ANYWHERE constexpr dim3(uint3 sizes) : x(sizes.x), y(sizes.y), z(sizes.z) {}
  __GPUKERNEL_ANYWHERE constexpr operator uint3() const { return {x, y, z}; }
};
