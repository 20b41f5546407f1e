// What nvcc has built in, and what `dialect.rs` writes into a source.

#pragma once
#pragma clang system_header

namespace __gpukernel {

// `x |= Cleared()` stands for an `x = {}` that clang finds ambiguous.
struct Cleared {};

template <class T> __host__ __device__ T &operator|=(T &value, Cleared) { return value = T(); }

// Room for a `__shared__` variable whose constructor does not run.
template <class T, unsigned Alignment> union alignas(Alignment) Room {
  T value;
  __device__ Room() {}
  __device__ ~Room() {}
};

} // namespace __gpukernel

// The atomics of CUDA 12.8. Each is for the whole system, which covers whatever scope it names.

#define __NV_ATOMIC_RELAXED __ATOMIC_RELAXED
#define __NV_ATOMIC_CONSUME __ATOMIC_CONSUME
#define __NV_ATOMIC_ACQUIRE __ATOMIC_ACQUIRE
#define __NV_ATOMIC_RELEASE __ATOMIC_RELEASE
#define __NV_ATOMIC_ACQ_REL __ATOMIC_ACQ_REL
#define __NV_ATOMIC_SEQ_CST __ATOMIC_SEQ_CST

#define __NV_THREAD_SCOPE_THREAD 0
#define __NV_THREAD_SCOPE_BLOCK 1
#define __NV_THREAD_SCOPE_CLUSTER 2
#define __NV_THREAD_SCOPE_DEVICE 3
#define __NV_THREAD_SCOPE_SYSTEM 4

#define __nv_atomic_load(from, to, order, ...) __atomic_load(from, to, order)
#define __nv_atomic_load_n(from, order, ...) __atomic_load_n(from, order)
#define __nv_atomic_store(to, from, order, ...) __atomic_store(to, from, order)
#define __nv_atomic_store_n(to, value, order, ...) __atomic_store_n(to, value, order)
#define __nv_atomic_exchange(at, from, to, order, ...) __atomic_exchange(at, from, to, order)
#define __nv_atomic_exchange_n(at, value, order, ...) __atomic_exchange_n(at, value, order)
#define __nv_atomic_compare_exchange(at, expected, from, is_weak, order, otherwise, ...)           \
  __atomic_compare_exchange(at, expected, from, false, order, otherwise)
#define __nv_atomic_compare_exchange_n(at, expected, value, is_weak, order, otherwise, ...)        \
  __atomic_compare_exchange_n(at, expected, value, false, order, otherwise)
#define __nv_atomic_thread_fence(order, ...) __atomic_thread_fence(order)

#define __nv_atomic_fetch_add(at, value, order, ...) __atomic_fetch_add(at, value, order)
#define __nv_atomic_fetch_sub(at, value, order, ...) __atomic_fetch_sub(at, value, order)
#define __nv_atomic_fetch_and(at, value, order, ...) __atomic_fetch_and(at, value, order)
#define __nv_atomic_fetch_or(at, value, order, ...) __atomic_fetch_or(at, value, order)
#define __nv_atomic_fetch_xor(at, value, order, ...) __atomic_fetch_xor(at, value, order)
#define __nv_atomic_fetch_min(at, value, order, ...) __atomic_fetch_min(at, value, order)
#define __nv_atomic_fetch_max(at, value, order, ...) __atomic_fetch_max(at, value, order)
#define __nv_atomic_add(at, value, order, ...) ((void)__atomic_fetch_add(at, value, order))
#define __nv_atomic_sub(at, value, order, ...) ((void)__atomic_fetch_sub(at, value, order))
#define __nv_atomic_and(at, value, order, ...) ((void)__atomic_fetch_and(at, value, order))
#define __nv_atomic_or(at, value, order, ...) ((void)__atomic_fetch_or(at, value, order))
#define __nv_atomic_xor(at, value, order, ...) ((void)__atomic_fetch_xor(at, value, order))
#define __nv_atomic_min(at, value, order, ...) ((void)__atomic_fetch_min(at, value, order))
#define __nv_atomic_max(at, value, order, ...) ((void)__atomic_fetch_max(at, value, order))
