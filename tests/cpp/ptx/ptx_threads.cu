// Registers, warps, barriers and memory.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cuda_pipeline.h>
#include <math_constants.h>

#include "check.cuh"

#define SPECIAL(wanted, name) GIVES(r, wanted, "mov.u32 %0, %%" name ";", R(0))

__global__ void registers() {
  SPECIAL(threadIdx.x, "tid.x");
  SPECIAL(128, "ntid.x");
  SPECIAL(blockIdx.x, "ctaid.x");
  SPECIAL(1, "nctaid.z");
  SPECIAL(lane(), "laneid");
  SPECIAL(1U << lane(), "lanemask_eq");
  SPECIAL(~(~0U << lane()), "lanemask_lt");
  SPECIAL(~0U >> (31 - lane()), "lanemask_le");
  SPECIAL(~(~0U >> (31 - lane())), "lanemask_gt");
  SPECIAL(~0U << lane(), "lanemask_ge");
  SPECIAL(512, "dynamic_smem_size");
  assert(__nvvm_read_ptx_sreg_warpsize() == 32 && __nvvm_read_ptx_sreg_laneid() == lane());
  assert(CUDART_PI_F == 3.14159274F && CUDART_INF > 1e308);
}

__global__ void shuffles() {
  const unsigned own = threadIdx.x, start = own - lane();
  GIVES(r, start + 5, "shfl.sync.idx.b32 %0, %1, %2, 31, -1;", R(own), R(37));
  GIVES(r, own / 8 * 8 + 3, "shfl.sync.idx.b32 %0, %1, 11, 0x181f, -1;", R(own));
  GIVES(r, own % 8 < 2 ? own : own - 2, "shfl.sync.up.b32 %0, %1, 2, 0x1800, -1;", R(own));
  GIVES(r, lane() > 18 ? own : own + 2, "shfl.sync.down.b32 %0, %1, 2, 20, -1;", R(own));
  GIVES(f, own & 16 ? own - 16 : own, "shfl.sync.bfly.b32 %0, %1, 16, 0x101f, -1;", F(own));
  HOLDS(lane() >= 3, "shfl.sync.up.b32 %0|p, %1, 3, 0, -1;", R(own));
  assert(__nvvm_shfl_sync_bfly_f32(~0U, own, 1, 31) == (own ^ 1));
}

#define VOTE(kind, vote) "setp.ne.u32 q, %1, 0; vote.sync." kind ".pred p, " vote ", -1;"

__global__ void votes() {
  const bool is_first = threadIdx.x < 32;
  GIVES(r, is_first ? 8 : 0,
        "{ .reg .pred p; setp.eq.u32 p, %1, 3; vote.sync.ballot.b32 %0, p, -1; }", R(threadIdx.x));
  HOLDS(!is_first, VOTE("all", "q"), R(threadIdx.x));
  HOLDS(is_first, VOTE("any", "!q"), R(threadIdx.x));
  HOLDS(!is_first, VOTE("uni", "q"), R(threadIdx.x));
  GIVES(r, 0x11111111U << lane() % 4, "match.any.sync.b64 %0, %1, -1;", L(l_t{lane() % 4} << 62));
  GIVES(r, is_first ? 0 : ~0U, "match.all.sync.b32 %0, %1, -1;", R(threadIdx.x == 0));
  HOLDS(!is_first, "match.all.sync.b32 %0|p, %1, -1;", R(threadIdx.x == 0));
  GIVES(r, 496, "redux.sync.add.s32 %0, %1, -1;", R(lane()));
  GIVES(r, -5, "redux.sync.min.s32 %0, %1, -1;", R(lane() - 5));
  GIVES(r, -1, "redux.sync.max.u32 %0, %1, -1;", R(lane() - 5));
  GIVES(r, 32, "redux.sync.and.b32 %0, %1, -1;", R(lane() + 32));
  if (lane() % 8 == 1) {
    GIVES(r, 1 + 9 + 17 + 25, "redux.sync.add.u32 %0, %1, 0x02020202;", R(lane()));
    assert(__reduce_xor_sync(0x02020202, 1U << lane()) == 0x02020202);
    assert(__match_any_sync(0x02020202, lane() / 16) == (lane() < 16 ? 0x0202 : 0x02020000));
    assert(PTX(r, "activemask.b32 %0;", R(0)) >> lane() & 1);
    asm volatile("bar.warp.sync 0x02020202;");
  }
}

__global__ void groups() {
  namespace cg = cooperative_groups;
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto thirds = cg::labeled_partition(warp, lane() % 3);
  assert(thirds.thread_rank() == lane() / 3 && thirds.size() == (lane() % 3 == 2 ? 10 : 11));
  assert(thirds.shfl(lane(), 1) == lane() % 3 + 3 && thirds.ballot(lane() < 6) == 3);
  assert(cg::reduce(thirds, 1U, cg::plus<unsigned>()) == thirds.size());
  assert(cg::tiled_partition<8>(warp).match_any(lane() % 2) == 0x55U << lane() % 2);
}

__global__ void barriers() {
  __shared__ unsigned seen[128];
  seen[threadIdx.x] = threadIdx.x;
  asm volatile("bar.sync 1;" : : : "memory");
  assert(seen[127 - threadIdx.x] == 127 - threadIdx.x);
  GIVES(r, 40, "{ .reg .pred p; setp.lt.u32 p, %1, 40; bar.red.popc.u32 %0, 0, p; }",
        R(threadIdx.x));
  HOLDS(0, "setp.ne.u32 q, %1, 99; barrier.red.and.pred p, 0, q;", R(threadIdx.x));
  HOLDS(1, "setp.ne.u32 q, %1, 99; bar.red.or.pred p, 0, !q;", R(threadIdx.x));
}

// On AMD, the two warps of a wave of 64 cannot wait for each other.
#if !defined(__AMDGCN__) || __GPUKERNEL_SUBGROUP_SIZE == 32

// Each even warp hands numbers to the next.
__global__ void barriers_of_some_warps() {
  __shared__ unsigned handed[2][32];
  const unsigned pair = threadIdx.x / 64, is_filled = 1 + pair, is_free = 3 + pair;
  for (unsigned round = 0; round < 3; ++round) {
    if (threadIdx.x % 64 < 32) {
      handed[pair][lane()] = round + lane();
      asm volatile("bar.arrive %0, 64; bar.sync %1, 64;"
                   :
                   : "r"(is_filled), "r"(is_free)
                   : "memory");
    } else {
      asm volatile("bar.sync %0, 64;" : : "r"(is_filled) : "memory");
      assert(handed[pair][31 - lane()] == round + 31 - lane());
      asm volatile("bar.arrive %0, 64;" : : "r"(is_free) : "memory");
    }
  }
}

__global__ void barriers_in_memory() {
  __shared__ l_t barrier;
  __shared__ unsigned seen[2][128];
  const unsigned address = shared_address(&barrier);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared.b64 [%0], 130;" : : "r"(address) : "memory");
    const l_t state = PTX(l, "mbarrier.arrive_drop.noComplete.shared.b64 %0, [%1], 2;", R(address));
    GIVES(r, 130, "mbarrier.pending_count.b64 %0, %1;", L(state));
  }
  __syncthreads();
  for (unsigned phase = 0; phase < 2; ++phase) {
    seen[phase][threadIdx.x] = threadIdx.x;
    const l_t state = PTX(l, "mbarrier.arrive.shared.b64 %0, [%1];", R(address) : "memory");
    asm volatile("{ .reg .pred p; wait: mbarrier.test_wait.shared.b64 p, [%0], %1; @!p bra wait; }"
                 :
                 : "r"(address), "l"(state)
                 : "memory");
    assert(seen[phase][127 - threadIdx.x] == 127 - threadIdx.x);
  }
  HOLDS(1, "mbarrier.test_wait.parity.shared.b64 p, [%1], 1;", R(address));
}

#endif

__device__ uint4 cells[256];

__device__ uint4 *own_cell() { return &cells[(blockIdx.x * 128) + threadIdx.x]; }

#define RUN(text, ...) asm volatile(text : : __VA_ARGS__ : "memory")
#define READS(kind, wanted, text, ...) GIVES(kind, wanted, text, __VA_ARGS__ : "memory")

__global__ void accesses() {
  __shared__ uint4 tile[128];
  uint4 *cell = own_cell();
  const unsigned address = shared_address(&tile[threadIdx.x]);
  RUN("st.global.cs.v4.u32 [%0], {%1, 2, 3, 0x84};", "l"(cell), R(1));
  READS(r, 3, "ld.global.ca.L2::128B.u32 %0, [%1+8];", "l"(cell));
  READS(r, 0xffffff84, "ld.s8 %0, [%1+-4];", "l"(cell + 1));
  READS(l, 0x8400000003, "ld.volatile.global.v2.u64 {_, %0}, [%1];", "l"(cell));
  RUN("st.release.gpu.u8 [%0+1], %1; fence.acq_rel.sys; membar.gl; prefetch.global.L2 [%0];",
      "l"(cell), R(0x1ff));
  READS(r, 0xff01, "ld.acquire.gpu.global.b32 %0, [%1];", "l"(cell));
  READS(r, 2,
        "{ .reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 1.0; "
        "ld.global.L2::cache_hint.b32 %0, [%1+4], policy; }",
        "l"(cell));
  assert(__ldcg(cell).z == 3 && __ldcs(&cell->y) == 2);
  RUN("st.shared.v2.f32 [%0+8], {%1, %2};", "r"(address), F(1), F(2));
  assert(tile[threadIdx.x].w == 0x40000000 &&
         __cvta_shared_to_generic(address) == &tile[threadIdx.x]);
  assert(__isShared(&tile[threadIdx.x]) && !__isShared(cell));
  assert(!__isGlobal(&tile[threadIdx.x]) && __isGlobal(cell));
}

__global__ void atomics() {
  __shared__ unsigned counter;
  uint4 *cell = own_cell();
  *cell = {5, 0, 0, 0};
  READS(r, 5, "atom.global.min.s32 %0, [%1], -1;", "l"(cell));
  READS(r, -1, "atom.relaxed.cta.min.u32 %0, [%1], 7;", "l"(cell));
  READS(r, 7, "atom.inc.u32 %0, [%1], 7;", "l"(cell));
  READS(r, 0, "atom.dec.u32 %0, [%1], 9;", "l"(cell));
  READS(r, 9, "atom.acq_rel.sys.cas.b32 %0, [%1], 8, 1;", "l"(cell));
  READS(r, 9, "atom.cas.b32 %0, [%1], 9, 12;", "l"(cell));
  READS(r, 12, "atom.xor.b32 %0, [%1], 5;", "l"(cell));
  READS(l, 9, "atom.exch.b64 %0, [%1], 0x3f8000003c004000;", "l"(cell));
  READS(f, 1, "atom.add.f32 %0, [%1+4], %2;", "l"(cell), F(1));
  RUN("red.global.add.noftz.f16x2 [%0], %1;", "l"(cell), R(0x3c004000));
  assert(cell->x == 0x40004400 && cell->y == 0x40000000);
  if (threadIdx.x == 0) {
    counter = 0;
  }
  __syncthreads();
  RUN("red.shared.add.u32 [%0], 2;", R(shared_address(&counter)));
  __syncthreads();
  assert(counter == 256);
}

__global__ void copies() {
  __shared__ uint4 tile[128];
  uint4 *cell = own_cell(), &copy = tile[threadIdx.x];
  const unsigned address = shared_address(&copy);
  *cell = {1, 0x0202, 3, 4};
  RUN("cp.async.cg.shared.global.L2::128B [%0], [%1], 16; cp.async.commit_group; "
      "cp.async.wait_group 0;",
      "r"(address), "l"(cell));
  assert(copy.x == 1 && copy.w == 4);
  RUN("cp.async.ca.shared.global [%0], [%1], %2, %3; cp.async.wait_all;", "r"(address), "l"(cell),
      "n"(8), R(5));
  assert(copy.x == 1 && copy.y == 2 && copy.z == 3);
  RUN("{ .reg .pred p; setp.eq.u32 p, %2, 1; cp.async.ca.shared.global [%0], [%1], 4, p; "
      "cp.async.wait_all; }",
      "r"(address), "l"(cell), R(1));
  assert(copy.x == 0 && copy.y == 2);
  __pipeline_memcpy_async(&copy, cell, 16, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  assert(copy.y == 0x0202 && copy.w == 0);
  __syncthreads();
  cooperative_groups::memcpy_async(cooperative_groups::this_thread_block(), tile,
                                   cell - threadIdx.x, sizeof tile);
  cooperative_groups::wait(cooperative_groups::this_thread_block());
  assert(copy.w == 4);
}
