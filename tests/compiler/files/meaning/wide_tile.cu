// Its inline assembly needs a later PTX version than the chip does.
// build: sm_80
// code: .version 7.{{[6-8]}}
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;
extern "C" __global__ void k(float *o) {
  auto b = cg::this_thread_block();
  auto t = cg::tiled_partition<128>(b);
  o[threadIdx.x] = cg::reduce(t, o[threadIdx.x], cg::plus<float>());
}
