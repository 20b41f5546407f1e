// The checks see into inline PTX, and know which array an address in shared memory is of.
// build: cpu race-checks=true
// run: overrun 1 5
// stops: @copy: a write of 4 bytes at offset 16 .* past the end of the shared `tile`
// run: race 1 2
// stops: @store
__global__ void overrun(const int *x) {
  __shared__ int tile[4], next[4];
  next[threadIdx.x % 4] = 0;
  const unsigned to = __cvta_generic_to_shared(tile) + (4 * threadIdx.x);
  asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(x)); // @copy
}

__global__ void race(int *x) {
  asm volatile("st.global.u32 [%0], %1;" ::"l"(x), "r"(threadIdx.x)); // @store
}
