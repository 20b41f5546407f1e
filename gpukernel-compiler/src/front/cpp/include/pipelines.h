// The primitives of `cuda_pipeline.h`. A copy is done at once, so there is nothing to wait for.

#pragma once

#include "base.h"

// The last `zeros` of the `bytes` are not read.
__GPUKERNEL_DEVICE void __pipeline_memcpy_async(void *to, const void *from, size_t bytes,
                                                size_t zeros = 0) {
  __gpukernel_check(
      "an asynchronous copy is of 4, 8 or 16 bytes, which are no fewer than its zeros",
      (bytes == 4 || bytes == 8 || bytes == 16) && zeros <= bytes);
  __builtin_memcpy(__builtin_assume_aligned(to, 4), __builtin_assume_aligned(from, 4),
                   bytes - zeros);
  __builtin_memset(static_cast<char *>(to) + bytes - zeros, 0, zeros);
}

__GPUKERNEL_DEVICE void __pipeline_commit() {}
__GPUKERNEL_DEVICE void __pipeline_wait_prior(size_t /*pending*/) {}
