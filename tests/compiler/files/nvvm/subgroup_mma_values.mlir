// The product of a matrix with its transpose, less a constant. The last two rows are checked.
// run: run 1 32 start=1000
// gives: last 27120 86384 145648 204912 264176 323440 382704 441968 501232 560496 619760 679024 738288 797552 856816 916080 29040 92400 155760 219120 282480 345840 409200 472560 535920 599280 662640 726000 789360 852720 916080 979440
!a = !gpu.mma_matrix<16x16xf16, "AOp">
!b = !gpu.mma_matrix<16x16xf16, "BOp">
!c = !gpu.mma_matrix<16x16xf32, "COp">
!tile = memref<16x16xf32, #gpu.address_space<workgroup>>
gpu.module @subgroup_mma_values {
  gpu.func @run(%in: memref<16x16xf16>, %last: memref<32xf32>, %start: f32) workgroup(%tile: !tile) kernel {
    %c0 = arith.constant 0 : index
    %c14 = arith.constant 14 : index
    %c16 = arith.constant 16 : index
    %a = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index} : memref<16x16xf16> -> !a
    %b = gpu.subgroup_mma_load_matrix %in[%c0, %c0] {leadDimension = 16 : index, transpose} : memref<16x16xf16> -> !b
    %c = gpu.subgroup_mma_constant_matrix %start : !c
    %negated = gpu.subgroup_mma_elementwise negatef %c : (!c) -> !c
    // The constant is in every element, so copying one to another changes nothing.
    %first = gpu.subgroup_mma_extract_thread_local %negated[%c0] : !c -> f32
    %c1 = arith.constant 1 : index
    %same = gpu.subgroup_mma_insert_thread_local %first, %negated[%c1] : f32, !c -> !c
    %d = gpu.subgroup_mma_compute %a, %b, %same {b_transpose} : !a, !b -> !c
    gpu.subgroup_mma_store_matrix %d, %tile[%c0, %c0] {leadDimension = 16 : index} : !c, !tile
    gpu.barrier
    %lane = gpu.thread_id x
    %below = arith.divui %lane, %c16 : index
    %row = arith.addi %below, %c14 : index
    %column = arith.remui %lane, %c16 : index
    %sum = memref.load %tile[%row, %column] : !tile
    memref.store %sum, %last[%lane] : memref<32xf32>
    gpu.return
  }
}
