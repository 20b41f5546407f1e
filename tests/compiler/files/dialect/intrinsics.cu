// What CUDA's headers declare and leave to nvcc.
// build: sm_80
// code: isspacep.param
// code: prmt.b32
// build: sm_90
// code: barrier.cluster.arrive
// code: mapa

#include <cooperative_groups.h>

extern "C" __global__ void all(const __grid_constant__ int x, unsigned *y) {
  y[0] = __isGridConstant(&x);
  y[1] = __nv_bswap32(y[1]);
#if __CUDA_ARCH__ >= 900
  __shared__ unsigned staged;
  cooperative_groups::this_cluster().sync();
  y[2] = *cooperative_groups::this_cluster().map_shared_rank(&staged, 1);
#endif
}
