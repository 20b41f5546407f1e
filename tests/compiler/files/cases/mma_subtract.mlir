// sm_80. MLIR 22 crashes on this. It compiles, or gives an error that names this module and the
// chip; either way the other modules still build.
// build: sm_80
// code: wmma.store
!frag = !gpu.mma_matrix<16x16xf16, "COp">
gpu.module @mma_subtract {
  gpu.func @run(%a: memref<16x16xf16>) kernel {
    %c0 = arith.constant 0 : index
    %x = gpu.subgroup_mma_load_matrix %a[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !frag
    %y = gpu.subgroup_mma_elementwise subf %x, %x : (!frag, !frag) -> !frag
    gpu.subgroup_mma_store_matrix %y, %a[%c0, %c0] {leadDimension = 16 : index} : !frag, memref<16x16xf16>
    gpu.return
  }
}
