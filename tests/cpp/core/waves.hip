// To HIP a warp is the whole subgroup.

#include <hip/hip_runtime.h>

#include "check.cuh"

__global__ void whole_wave() {
  assert(warpSize == SUBGROUP);
  int sum = 1;
  for (int distance = warpSize / 2; distance > 0; distance /= 2) {
    sum += __shfl_xor(sum, distance);
  }
  assert(sum == SUBGROUP);
  assert(__shfl(hipThreadIdx_x, -1) == (threadIdx.x | (SUBGROUP - 1)));
  assert(__ballot(__lane_id() == SUBGROUP - 1) == 1ULL << (SUBGROUP - 1));
  assert(__popcll(__ballot_sync(~0ULL, 1)) == SUBGROUP);
  if (threadIdx.x % 2 == 1) {
    assert(__all(threadIdx.x % 2) && !__any(threadIdx.x == 0));
  }
}

hipError_t launch(hipStream_t stream) {
  hipLaunchKernelGGL(whole_wave, dim3(2), dim3(128), 0, stream);
  return hipGetLastError();
}
