// What no index of a memref shows: bad pointers, and accesses outside the buffer behind one.
// build: cpu
// build: cpu opt-level=0
// build: cpu race-checks=true
gpu.module @pointers {
  // run: buffer 1 5 y=4*0
  // stops: mlir@buffer: .* 4 bytes past the end of `y`
  // run: buffer 1 5 y=null
  // stops: mlir@buffer: .* through `y`, which is null
  // run: buffer 1 5 y=freed
  // stops: mlir@buffer: .* through `y`, which points into a freed buffer
  gpu.func @buffer(%y: !llvm.ptr) kernel {
    %i = gpu.thread_id x
    %n = arith.index_cast %i : index to i32
    %at = llvm.getelementptr %y[%n] : (!llvm.ptr, i32) -> !llvm.ptr, i32
    llvm.store %n, %at : i32, !llvm.ptr // @buffer
    gpu.return
  }

  // run: misaligned 1 1 n=1
  // stops: mlir@align: a read of 16 bytes in `x` is misaligned
  gpu.func @misaligned(%x: memref<16xf32>, %n: index) kernel {
    %zero = arith.constant 0 : index
    %four = vector.load %x[%n] {alignment = 16} : memref<16xf32>, vector<4xf32> // @align
    vector.store %four, %x[%zero] : memref<16xf32>, vector<4xf32>
    gpu.return
  }

  // run: shared 1 9
  // stops: mlir@shared: index 8 .* 1 past the end of .*shared
  gpu.func @shared(%y: memref<?xindex>) workgroup(%cells: memref<8xindex, #gpu.address_space<workgroup>>) kernel {
    %i = gpu.thread_id x
    memref.store %i, %cells[%i] : memref<8xindex, #gpu.address_space<workgroup>> // @shared
    gpu.return
  }

  // run: dynamic 1 8 shared-bytes=28
  // stops: mlir@dynamic: .* out of bounds
  gpu.func @dynamic(%value: f32) kernel {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : index
    %bytes = gpu.dynamic_shared_memory : memref<?xi8, #gpu.address_space<workgroup>>
    %cells = memref.view %bytes[%zero][] : memref<?xi8, #gpu.address_space<workgroup>> to memref<8xf32, #gpu.address_space<workgroup>>
    memref.store %value, %cells[%i] : memref<8xf32, #gpu.address_space<workgroup>> // @dynamic
    gpu.return
  }

  // run: local 1 1 n=4
  // stops: mlir@local: index 4 .* 1 past the end of a local variable
  gpu.func @local(%y: memref<f32>, %n: index) kernel {
    %cells = memref.alloca() : memref<4xf32>
    %value = memref.load %cells[%n] : memref<4xf32> // @local
    memref.store %value, %y[] : memref<f32>
    gpu.return
  }

  // run: stack 1 1 n=100000000
  // stops: mlir@stack: stack overflow
  gpu.func @stack(%y: memref<index>, %n: index) kernel {
    %i = gpu.thread_id x
    %cells = memref.alloca(%n) : memref<?xindex> // @stack
    memref.store %n, %cells[%i] : memref<?xindex>
    gpu.return
  }

  // run: in_vain 1 2 flag=0
  // stops: mlir@vain: deadlock
  gpu.func @in_vain(%flag: memref<i32>) kernel {
    %zero = arith.constant 0 : i32
    scf.while : () -> () {
      %seen = memref.atomic_rmw addi %zero, %flag[] : (i32, memref<i32>) -> i32 // @vain
      %is_unset = arith.cmpi eq, %seen, %zero : i32
      scf.condition(%is_unset)
    } do {
      scf.yield
    }
    gpu.return
  }

  // MLIR's barrier is for every thread of the block.
  // run: returned 1 2
  // stops: mlir@barrier: only some threads reach this barrier: thread \[1, 0, 0\] has returned
  gpu.func @returned() kernel {
    %i = gpu.thread_id x
    %zero = arith.constant 0 : index
    %is_first = arith.cmpi eq, %i, %zero : index
    scf.if %is_first {
      gpu.barrier // @barrier
    }
    gpu.return
  }
}
