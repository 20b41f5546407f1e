// A call that is not inlined takes the address of `threadIdx`.
// build: sm_80 opt-level=0
// code: %tid.x
#include <cooperative_groups.h>
namespace cg = cooperative_groups;
extern "C" __global__ void k(float *o) {
  auto b = cg::this_thread_block();
  o[b.thread_rank()] = 1;
  b.sync();
}
