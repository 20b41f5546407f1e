!bins = memref<256xi32, #gpu.address_space<workgroup>>

gpu.module @histogram {
  // Adds to counts[v] how often the byte v is in data. The grid can have any size: each block
  // counts its part in shared memory, where atomics are cheap, and then adds that to the result.
  gpu.func @count_bytes(%data: memref<?xi8> {llvm.readonly, llvm.noalias},
                        %counts: memref<256xi32> {llvm.noalias})
      workgroup(%bins: !bins)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c256 = arith.constant 256 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %length = memref.dim %data, %c0 : memref<?xi8>
    %thread = gpu.thread_id x
    %first = gpu.global_id x
    %blocks = gpu.grid_dim x
    %threads = arith.muli %blocks, %c256 : index

    memref.store %zero, %bins[%thread] : !bins
    gpu.barrier
    scf.for %i = %first to %length step %threads {
      %byte = memref.load %data[%i] : memref<?xi8>
      %bin = arith.index_castui %byte : i8 to index
      memref.atomic_rmw addi %one, %bins[%bin] : (i32, !bins) -> i32
    }
    gpu.barrier
    %count = memref.load %bins[%thread] : !bins
    memref.atomic_rmw addi %count, %counts[%thread] : (i32, memref<256xi32>) -> i32
    gpu.return
  }
}
