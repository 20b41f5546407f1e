// The atomics of CUDA 12.8.
// also build: sm_80
// code: ld.acquire.sys
// code: st.release.sys

// run: count 1 8 y=0,0,9,0
// gives: y 8 7 2 0
extern "C" __global__ void count(int *y) {
  const int ticket = __nv_atomic_fetch_add(y, 1, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_max(y + 1, ticket, __NV_ATOMIC_RELAXED);
  int expected = 9;
  __nv_atomic_compare_exchange_n(y + 2, &expected, 2, true, __NV_ATOMIC_ACQ_REL,
                                 __NV_ATOMIC_RELAXED);
  __nv_atomic_store_n(y + 3, __nv_atomic_load_n(y + 3, __NV_ATOMIC_ACQUIRE), __NV_ATOMIC_RELEASE);
}
