// Atomic operations and fences. They are templates, so that a source's own overloads win.

#pragma once

#include "base.h"

// Only an atomic for the whole system must work on the host's memory, or another GPU's.
#define __GPUKERNEL_REACH
#define __GPUKERNEL_REACH_block
#define __GPUKERNEL_REACH_system [[clang::atomic(remote_memory, fine_grained_memory)]]

#define __GPUKERNEL_ATOMIC(name, suffix, builtin, scope)                                           \
  template <class T> __GPUKERNEL_DEVICE T name##suffix(T *address, __gpukernel::Given<T> value) {  \
    __GPUKERNEL_REACH##suffix {                                                                    \
      return __scoped_atomic_##builtin(address, value, __ATOMIC_RELAXED, scope);                   \
    }                                                                                              \
  }

#define __GPUKERNEL_ATOMICS(suffix, scope)                                                         \
  __GPUKERNEL_ATOMIC(atomicAdd, suffix, fetch_add, scope)                                          \
  __GPUKERNEL_ATOMIC(atomicSub, suffix, fetch_sub, scope)                                          \
  __GPUKERNEL_ATOMIC(atomicMin, suffix, fetch_min, scope)                                          \
  __GPUKERNEL_ATOMIC(atomicMax, suffix, fetch_max, scope)                                          \
  __GPUKERNEL_ATOMIC(atomicAnd, suffix, fetch_and, scope)                                          \
  __GPUKERNEL_ATOMIC(atomicOr, suffix, fetch_or, scope)                                            \
  __GPUKERNEL_ATOMIC(atomicXor, suffix, fetch_xor, scope)                                          \
  __GPUKERNEL_ATOMIC(atomicInc, suffix, fetch_uinc, scope)                                         \
  __GPUKERNEL_ATOMIC(atomicDec, suffix, fetch_udec, scope)                                         \
                                                                                                   \
  template <class T>                                                                               \
  __GPUKERNEL_DEVICE T atomicExch##suffix(T *address, __gpukernel::Given<T> value) {               \
    T old;                                                                                         \
    __GPUKERNEL_REACH##suffix {                                                                    \
      __scoped_atomic_exchange(address, &value, &old, __ATOMIC_RELAXED, scope);                    \
    }                                                                                              \
    return old;                                                                                    \
  }                                                                                                \
                                                                                                   \
  template <class T>                                                                               \
  __GPUKERNEL_DEVICE T atomicCAS##suffix(T *address, __gpukernel::Given<T> expected,               \
                                         __gpukernel::Given<T> value) {                            \
    __scoped_atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_RELAXED,          \
                                     __ATOMIC_RELAXED, scope);                                     \
    return expected;                                                                               \
  }                                                                                                \
                                                                                                   \
  __GPUKERNEL_DEVICE void __threadfence##suffix() {                                                \
    __scoped_atomic_thread_fence(__ATOMIC_SEQ_CST, scope);                                         \
  }

__GPUKERNEL_ATOMICS(, __MEMORY_SCOPE_DEVICE)
__GPUKERNEL_ATOMICS(_block, __MEMORY_SCOPE_WRKGRP)
__GPUKERNEL_ATOMICS(_system, __MEMORY_SCOPE_SYSTEM)
