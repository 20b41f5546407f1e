// What the kernels in this folder share. Each runs in two blocks of 128 threads, and asserts.

#pragma once

#include <assert.h>

// `value`, in a way that leaves the optimiser nothing to compute ahead.
template <class T> __device__ T opaque(T value) {
  const volatile T hidden = value;
  return hidden;
}
