// build: sm_90a
// code: cp.async.bulk.tensor.2d.shared::cluster.global
// code: cp.async.bulk.tensor.2d.global.shared::cta
// code: wgmma.mma_async
// build: sm_90
// fails: `nvgpu\.warpgroup\.mma` cannot be compiled for sm_90
// build: sm_90a index-bits=32
// fails: `nvgpu.*` needs `index-bits = 64`
// build: gfx942 cpu
// refuses: nvgpu.tma.a nvgpu.tma.f nvgpu.mbarrier.a nvgpu.mbarrier.t
// fails: `nvgpu\.warpgroup\.mma` cannot be compiled
!tile = memref<64x64xf16, 3>
!map = !nvgpu.tensormap.descriptor<tensor = !tile, swizzle = swizzle_128b, l2promo = none, oob = zero, interleave = none>
!barriers = !nvgpu.mbarrier.group<memorySpace = #gpu.address_space<workgroup>>
!matrix = !nvgpu.warpgroup.descriptor<tensor = !tile>
!sums = !nvgpu.warpgroup.accumulator<fragmented = vector<64x64xf32>>
gpu.module @nvgpu_hopper {
  gpu.func @run(%map: !map, %ticks: index, %phase: i1)
      workgroup(%tile: !tile {llvm.align = 1024}, %out: memref<64x64xf32, 3>) kernel {
    %c0 = arith.constant 0 : index
    %bytes = arith.constant 8192 : index
    nvgpu.tma.fence.descriptor %map : !map
    nvgpu.tma.prefetch.descriptor %map : !map
    %barrier = nvgpu.mbarrier.create -> !barriers
    nvgpu.mbarrier.arrive.expect_tx %barrier[%c0], %bytes : !barriers
    nvgpu.tma.async.load %map[%c0, %c0], %barrier[%c0] to %tile : !map, !barriers -> !tile
    nvgpu.mbarrier.try_wait.parity %barrier[%c0], %phase, %ticks : !barriers

    %matrix = nvgpu.warpgroup.generate.descriptor %tile, %map : !tile, !map -> !matrix
    %zeros = nvgpu.warpgroup.mma.init.accumulator -> !sums
    %sums = nvgpu.warpgroup.mma %matrix, %matrix, %zeros {transposeB} : !matrix, !matrix, !sums -> !sums
    nvgpu.warpgroup.mma.store %sums, %out : !sums to memref<64x64xf32, 3>
    nvgpu.tma.async.store %tile to %map[%c0, %c0] : !tile -> !map
    gpu.return
  }
}
