// libcu++, CUB and Thrust, as they come.

#include <cub/block/block_load.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cuda/atomic>
#include <cuda/pipeline>
#include <cuda/std/limits>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "check.cuh"

struct Square {
  __host__ __device__ int operator()(int x) const { return x * x; }
};

__global__ void sums() {
  using Load = cub::BlockLoad<int, 128, 2, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  __shared__ Load::TempStorage for_load;
  __shared__ cub::BlockScan<int, 128>::TempStorage for_scan;
  __shared__ cub::BlockReduce<float, 128>::TempStorage for_block;
  __shared__ cub::WarpReduce<l_t>::TempStorage for_warp[4];
  int squares[2];
  Load(for_load).Load(thrust::make_transform_iterator(thrust::make_counting_iterator(0), Square()),
                      squares);
  cub::BlockScan<int, 128>(for_scan).InclusiveSum(squares, squares);
  const int last = (2 * threadIdx.x) + 1;
  assert(squares[1] == last * (last + 1) * ((2 * last) + 1) / 6);
  const float of_block = cub::BlockReduce<float, 128>(for_block).Sum(threadIdx.x);
  assert(threadIdx.x != 0 || of_block == 127 * 64);
  const l_t of_warp = cub::WarpReduce<l_t>(for_warp[threadIdx.x / 32]).Sum(l_t{~0U});
  assert(lane() != 0 || of_warp == 32 * l_t{~0U});
}

__global__ void sorting() {
  using Sort = cub::BlockRadixSort<unsigned char, 128, 2>;
  __shared__ Sort::TempStorage storage;
  unsigned char keys[] = {static_cast<unsigned char>(threadIdx.x * 74),
                          static_cast<unsigned char>((threadIdx.x * 74) + 37)};
  Sort(storage).Sort(keys);
  assert(keys[0] == 2 * threadIdx.x && keys[1] == keys[0] + 1);
}

__global__ void standard_atomics() {
  __shared__ int least;
  if (threadIdx.x == 0) {
    least = cuda::std::numeric_limits<int>::max();
  }
  __syncthreads();
  const cuda::atomic_ref<int, cuda::thread_scope_block> atomic(least);
  atomic.fetch_min(200 - threadIdx.x);
  __syncthreads();
  assert(atomic.load(cuda::memory_order_acquire) == 73);
}

__device__ int numbers[256];

__global__ void standard_copies() {
  __shared__ int copies[128];
  int *own = &numbers[(blockIdx.x * 128) + threadIdx.x];
  *own = threadIdx.x + 5;
  auto pipeline = cuda::make_pipeline();
  pipeline.producer_acquire();
  cuda::memcpy_async(&copies[threadIdx.x], own, sizeof(int), pipeline);
  pipeline.producer_commit();
  pipeline.consumer_wait();
  assert(copies[threadIdx.x] == threadIdx.x + 5);
}
