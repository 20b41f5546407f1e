gpu.module @softmax {
  // Each row of y is the softmax of that row of x, with a block for each row.
  gpu.func @rows(%x: memref<?x?xf32> {llvm.readonly, llvm.noalias},
                 %y: memref<?x?xf32> {llvm.noalias})
      kernel attributes {known_block_size = array<i32: 128, 1, 1>} {
    %c1 = arith.constant 1 : index
    %c128 = arith.constant 128 : index
    %zero = arith.constant 0.0 : f32
    %minus_infinity = arith.constant 0xFF800000 : f32
    %columns = memref.dim %x, %c1 : memref<?x?xf32>
    %row = gpu.block_id x
    %thread = gpu.thread_id x

    // Subtracting the row's maximum keeps exp from overflowing.
    %own_max = scf.for %column = %thread to %columns step %c128
        iter_args(%so_far = %minus_infinity) -> f32 {
      %value = memref.load %x[%row, %column] : memref<?x?xf32>
      %larger = arith.maxnumf %so_far, %value : f32
      scf.yield %larger : f32
    }
    %max = gpu.all_reduce maxnumf %own_max uniform {} : (f32) -> f32

    %own_sum = scf.for %column = %thread to %columns step %c128 iter_args(%so_far = %zero) -> f32 {
      %value = memref.load %x[%row, %column] : memref<?x?xf32>
      %shifted = arith.subf %value, %max : f32
      %power = math.exp %shifted : f32
      memref.store %power, %y[%row, %column] : memref<?x?xf32>
      %next = arith.addf %so_far, %power : f32
      scf.yield %next : f32
    }
    %sum = gpu.all_reduce add %own_sum uniform {} : (f32) -> f32

    scf.for %column = %thread to %columns step %c128 {
      %power = memref.load %y[%row, %column] : memref<?x?xf32>
      %share = arith.divf %power, %sum : f32
      memref.store %share, %y[%row, %column] : memref<?x?xf32>
    }
    gpu.return
  }
}
