!sums = memref<256xi32, #gpu.address_space<workgroup>>

gpu.module @scan {
  // Replaces each block's 256 elements of x by their running sum; totals[b] is block b's sum.
  gpu.func @within_blocks(%x: memref<?xi32> {llvm.noalias}, %totals: memref<?xi32> {llvm.noalias})
      workgroup(%sums: !sums)
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c8 = arith.constant 8 : index
    %c255 = arith.constant 255 : index
    %zero = arith.constant 0 : i32
    %length = memref.dim %x, %c0 : memref<?xi32>
    %thread = gpu.thread_id x
    %i = gpu.global_id x

    %inside = arith.cmpi ult, %i, %length : index
    %value = scf.if %inside -> i32 {
      %xi = memref.load %x[%i] : memref<?xi32>
      scf.yield %xi : i32
    } else {
      scf.yield %zero : i32
    }

    // Each round doubles the number of elements that a thread's sum covers.
    %in_block = scf.for %round = %c0 to %c8 step %c1 iter_args(%sum = %value) -> i32 {
      memref.store %sum, %sums[%thread] : !sums
      gpu.barrier
      %covered = arith.shli %c1, %round : index
      %has_more = arith.cmpi uge, %thread, %covered : index
      %next = scf.if %has_more -> i32 {
        %partner = arith.subi %thread, %covered : index
        %before = memref.load %sums[%partner] : !sums
        %both = arith.addi %before, %sum : i32
        scf.yield %both : i32
      } else {
        scf.yield %sum : i32
      }
      gpu.barrier
      scf.yield %next : i32
    }

    scf.if %inside {
      memref.store %in_block, %x[%i] : memref<?xi32>
    }
    %ends_block = arith.cmpi eq, %thread, %c255 : index
    scf.if %ends_block {
      %block = gpu.block_id x
      memref.store %in_block, %totals[%block] : memref<?xi32>
    }
    gpu.return
  }

  // Adds to each block's elements what precedes the block, given the running sum of the totals.
  gpu.func @across_blocks(%x: memref<?xi32> {llvm.noalias},
                          %totals: memref<?xi32> {llvm.readonly, llvm.noalias})
      kernel attributes {known_block_size = array<i32: 256, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %length = memref.dim %x, %c0 : memref<?xi32>
    %block = gpu.block_id x
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %length : index
    %follows = arith.cmpi ugt, %block, %c0 : index
    %adds = arith.andi %inside, %follows : i1
    scf.if %adds {
      %previous = arith.subi %block, %c1 : index
      %before = memref.load %totals[%previous] : memref<?xi32>
      %xi = memref.load %x[%i] : memref<?xi32>
      %sum = arith.addi %before, %xi : i32
      memref.store %sum, %x[%i] : memref<?xi32>
    }
    gpu.return
  }
}
