// Every target. One block of 128 threads, subgroups of 32: x[i] = i / 32 + 4.
// also build: gfx1100 cpu wave64=true
// run: run 1 128
// gives on 32: x 32*4 32*5 32*6 32*7
// gives on 64: x 64*2 64*3
gpu.module @subgroup_id {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %id = gpu.subgroup_id : index
    %count = gpu.num_subgroups : index
    %sum = arith.addi %id, %count : index
    %int = arith.index_cast %sum : index to i32
    %r = arith.sitofp %int : i32 to f32
    memref.store %r, %x[%i] : memref<?xf32>
    gpu.return
  }
}
