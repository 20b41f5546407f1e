#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

namespace cg = cooperative_groups;

/// Moves each number on by a block, `rounds` times.
__global__ void rotate(unsigned *x, int rounds) {
  const cg::grid_group grid = cg::this_grid();
  for (int round = 0; round < rounds; round++) {
    const unsigned value = x[(grid.thread_rank() + blockDim.x) % grid.size()];
    grid.sync();
    x[grid.thread_rank()] = value;
    cg::sync(grid);
  }
}

static __device__ void wait_for(const cg::thread_group &group) { group.sync(); }

/// Names the grid, and never waits for it.
__global__ void __launch_bounds__(96) tiles(unsigned *x) {
  const auto tile = cg::tiled_partition<8>(cg::this_thread_block());
  const unsigned value = tile.thread_rank() + tile.meta_group_rank();
  wait_for(cg::this_thread_block());
  x[cg::this_grid().thread_rank()] = cg::reduce(tile, value, cg::greater<unsigned>()) * 10000 +
                                     cg::exclusive_scan(tile, 2U) * 100 + tile.ballot(value < 2);
}
