// build: sm_75 sm_80
// code: wmma.mma.sync
// code: neg.f32
// code: mul.lo.s32
// build: sm_80 index-bits=32
// build: gfx90a gfx942
// code: v_mfma_f32_16x16x16{{_?}}f16
// build: gfx1100 gfx1200
// code: v_wmma_f32_16x16x16_f16
// build: gfx1030
// kernels: emulated:\[wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32\]
!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x16xf16, "BOp">
!c = !gpu.mma_matrix<16x16xf32, "COp">
!ints = !gpu.mma_matrix<16x16xi32, "COp">
gpu.module @subgroup_mma {
  gpu.func @run(%in: memref<16x16xf16>, %out: memref<16x16xf32>, %start: f32) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %a = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !a
    %b = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index, transpose} : memref<16x16xf16> -> !b
    %c = gpu.subgroup_mma_constant_matrix %start : !c
    %d = gpu.subgroup_mma_compute %a, %b, %c {b_transpose} : !a, !b -> !c
    %negated = gpu.subgroup_mma_elementwise negatef %d : (!c) -> !c
    %most = gpu.subgroup_mma_elementwise maxf %negated, %c : (!c, !c) -> !c
    %first = gpu.subgroup_mma_extract_thread_local %most[%c0] : !c -> f32
    %changed = gpu.subgroup_mma_insert_thread_local %first, %most[%c1] : f32, !c -> !c
    gpu.subgroup_mma_store_matrix %changed, %out[%c0, %c0] {leadDimension = 16 : index} : !c, memref<16x16xf32>
    gpu.return
  }

  gpu.func @integers(%x: memref<16x16xi32>, %at: index) kernel {
    %a = gpu.subgroup_mma_load_matrix %x[%at, %at] {leadDimension = 16 : index} : memref<16x16xi32> -> !ints
    %square = gpu.subgroup_mma_elementwise muli %a, %a : (!ints, !ints) -> !ints
    %negated = gpu.subgroup_mma_elementwise negates %square : (!ints) -> !ints
    gpu.subgroup_mma_store_matrix %negated, %x[%at, %at] {leadDimension = 16 : index} : !ints, memref<16x16xi32>
    gpu.return
  }
}
