// The tests find each line that they expect in an error by its comment.
!tile = memref<8xi32, #gpu.address_space<workgroup>>
!shared = memref<?xi8, #gpu.address_space<workgroup>>
!words = memref<8xi32, #gpu.address_space<workgroup>>

gpu.module @faults {
  gpu.func @unguarded(%x: memref<?x?xi32>) kernel {
    %one = arith.constant 1 : i32
    %column = gpu.global_id x
    %row = gpu.global_id y
    memref.store %one, %x[%row, %column] : memref<?x?xi32> // unguarded store
    gpu.return
  }

  gpu.func @small_tile(%x: memref<?xi32>) workgroup(%tile: !tile) kernel {
    %c1 = arith.constant 1 : index
    %i = gpu.thread_id x
    %value = memref.load %x[%i] : memref<?xi32>
    memref.store %value, %tile[%i] : !tile
    gpu.barrier
    %left = arith.subi %i, %c1 : index
    %theirs = memref.load %tile[%left] : !tile // left neighbour
    memref.store %theirs, %x[%i] : memref<?xi32>
    gpu.return
  }

  gpu.func @scratch(%x: memref<?xi32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.thread_id x
    %bytes = gpu.dynamic_shared_memory : !shared
    %words = memref.view %bytes[%c0][] : !shared to !words
    %value = memref.load %words[%i] : !words // through a view
    memref.store %value, %x[%i] : memref<?xi32>
    gpu.return
  }

  gpu.func @positive(%x: memref<?xi32> {llvm.readonly}) kernel {
    %zero = arith.constant 0 : i32
    %i = gpu.global_id x
    %value = memref.load %x[%i] : memref<?xi32>
    %is_positive = arith.cmpi sgt, %value, %zero : i32
    cf.assert %is_positive, "x must be positive" // assertion
    gpu.return
  }

  gpu.func @early_exit(%limit: index) kernel {
    %i = gpu.global_id x
    %stays = arith.cmpi ult, %i, %limit : index
    scf.if %stays {
      gpu.barrier // guarded barrier
    }
    gpu.return
  }

  gpu.func @two_barriers(%limit: index) kernel {
    %i = gpu.thread_id x
    %is_low = arith.cmpi ult, %i, %limit : index
    scf.if %is_low {
      gpu.barrier // low barrier
    } else {
      gpu.barrier // high barrier
    }
    gpu.return
  }

  // Every other block waits for a flag that the first would set. That one gives them time to start.
  gpu.func @abandoned(%flag: memref<1xi32>, %index: index) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %delay = arith.constant 20000 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %block = gpu.block_id x
    %is_first = arith.cmpi eq, %block, %c0 : index
    cf.cond_br %is_first, ^set, ^wait
  ^set:
    scf.for %round = %c0 to %delay step %c1 {
      gpu.barrier
    }
    memref.atomic_rmw assign %one, %flag[%index] : (i32, memref<1xi32>) -> i32 // the flag
    gpu.return
  ^wait:
    gpu.barrier
    %seen = memref.atomic_rmw addi %zero, %flag[%c0] : (i32, memref<1xi32>) -> i32
    %is_clear = arith.cmpi eq, %seen, %zero : i32
    cf.cond_br %is_clear, ^wait, ^done
  ^done:
    gpu.return
  }

  // Each thread waits as often as its index says.
  gpu.func @uneven_loop() kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %i = gpu.thread_id x
    %rounds = arith.addi %i, %c1 : index
    scf.for %round = %c0 to %rounds step %c1 {
      gpu.barrier // looping barrier
    }
    gpu.return
  }
}
