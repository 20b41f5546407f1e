!partials = memref<256xf32, #gpu.address_space<workgroup>>

gpu.module @reduction {
  // sums[b] is the sum of block b's 256 elements of x.
  gpu.func @block_sums(%x: memref<?xf32> {llvm.readonly, llvm.noalias},
                       %sums: memref<?xf32> {llvm.noalias})
      workgroup(%partials: !partials)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c128 = arith.constant 128 : index
    %zero = arith.constant 0.0 : f32
    %length = memref.dim %x, %c0 : memref<?xf32>
    %thread = gpu.thread_id x
    %i = gpu.global_id x

    %inside = arith.cmpi ult, %i, %length : index
    %value = scf.if %inside -> f32 {
      %xi = memref.load %x[%i] : memref<?xf32>
      scf.yield %xi : f32
    } else {
      scf.yield %zero : f32
    }
    memref.store %value, %partials[%thread] : !partials

    // Each round folds the upper half onto the lower.
    scf.for %round = %c0 to %c8 step %c1 {
      gpu.barrier
      %half = arith.shrui %c128, %round : index
      %folds = arith.cmpi ult, %thread, %half : index
      scf.if %folds {
        %partner = arith.addi %thread, %half : index
        %lower = memref.load %partials[%thread] : !partials
        %upper = memref.load %partials[%partner] : !partials
        %sum = arith.addf %lower, %upper : f32
        memref.store %sum, %partials[%thread] : !partials
      }
    }

    %first = arith.cmpi eq, %thread, %c0 : index
    scf.if %first {
      %block = gpu.block_id x
      %sum = memref.load %partials[%c0] : !partials
      memref.store %sum, %sums[%block] : memref<?xf32>
    }
    gpu.return
  }
}
