// A warp has 32 lanes, also where a subgroup has 64.

#include "check.cuh"

constexpr unsigned ALL = 0xffffffff;

__global__ void shuffles() {
  const int me = threadIdx.x;
  const int lane = me % 32;
  assert(warpSize == 32);
  assert(__shfl_sync(ALL, me, 3) == me - lane + 3);
  assert(__shfl_sync(ALL, me, -1) == me - lane + 31);
  assert(__shfl_sync(ALL, me, 9, 8) == me / 8 * 8 + 1);
  assert(__shfl_up_sync(ALL, me, 5) == (lane < 5 ? me : me - 5));
  assert(__shfl_up_sync(ALL, me, 1, 4) == (me % 4 == 0 ? me : me - 1));
  assert(__shfl_down_sync(ALL, me, 16) == (lane < 16 ? me + 16 : me));
  assert(__shfl_down_sync(ALL, me, 3, 16) == (me % 16 < 13 ? me + 3 : me));
  assert(__shfl_xor_sync(ALL, me, 17) == (me ^ 17));
  assert(__shfl_xor_sync(ALL, me, 8, 8) == (me & ~8));
  assert(__shfl_xor_sync(ALL, me + 1e-9, 1) == (me ^ 1) + 1e-9);
  assert(__shfl_xor_sync(ALL, -(1LL << 40) * me, 2) == -(1LL << 40) * (me ^ 2));
}

__global__ void votes() {
  const unsigned warp = threadIdx.x / 32;
  const unsigned lane = threadIdx.x % 32;
  assert(__ballot_sync(ALL, lane == warp || lane == 31) == (1U << warp | 1U << 31));
  assert(__any_sync(ALL, threadIdx.x == 40) == (warp == 1));
  assert(__all_sync(ALL, threadIdx.x != 70) == (warp != 2));
  assert(__uni_sync(ALL, threadIdx.x < 40) == (warp != 1));
  if (lane < 4) {
    assert(__activemask() == 0xf);
    assert(__ballot_sync(0xf, lane != warp) == (0xf & ~(1U << warp)));
  }
}

// Only the odd warps get here, and a full mask means no other.
__global__ void lone_warps() {
  __shared__ unsigned passed[128];
  if (threadIdx.x / 32 % 2 == 1) {
    passed[threadIdx.x] = threadIdx.x;
    __syncwarp();
    assert(passed[threadIdx.x ^ 31] == __shfl_xor_sync(ALL, threadIdx.x, 31));
  }
  __syncthreads();
}
