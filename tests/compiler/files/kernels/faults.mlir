// What the cpu finds, each at its own line.
gpu.module @faults {
  // run: two_barriers 1 4 n=2
  // stops: barrier
  gpu.func @two_barriers(%n: index) kernel {
    %t = gpu.thread_id x
    %is_low = arith.cmpi ult, %t, %n : index
    scf.if %is_low { gpu.barrier } else { gpu.barrier }
    gpu.return
  }

  // run: two_stores 1 1 x=0,0 at=2 pick=1
  // stops: faults.mlir:18
  // run: two_stores 1 1 x=0,0 at=2 pick=0
  // stops: faults.mlir:20
  gpu.func @two_stores(%x: memref<?xf32>, %y: memref<2xf32>, %at: index, %v: f32, %pick: i1) kernel {
    scf.if %pick {
      memref.store %v, %x[%at] : memref<?xf32>
    } else {
      memref.store %v, %x[%at] : memref<?xf32>
    }
    gpu.return
  }

  // run: wide_view 1 1 x=0,0,0
  // stops: faults.mlir:29
  gpu.func @wide_view(%x: memref<?xf32>, %v: f32) kernel {
    %four = memref.subview %x[0] [4] [1] : memref<?xf32> to memref<4xf32, strided<[1]>>
    affine.store %v, %four[3] : memref<4xf32, strided<[1]>>
    gpu.return
  }

  // run: long_vector 1 1 x=0,0,0,0 at=1
  // stops: faults.mlir:37
  gpu.func @long_vector(%x: memref<?xf32>, %at: index) kernel {
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    vector.store %zeros, %x[%at] : memref<?xf32>, vector<4xf32>
    gpu.return
  }

  // run: division 1 1 n=0
  // stops: division by zero
  gpu.func @division(%x: memref<i32>, %n: i32) kernel {
    %old = memref.load %x[] : memref<i32>
    %quotient = arith.divsi %old, %n : i32
    memref.store %quotient, %x[] : memref<i32>
    gpu.return
  }

  func.func @wait() attributes {no_inline} {
    gpu.barrier
    return
  }

  // run: two_calls 1 4 n=2
  // stops: barrier
  gpu.func @two_calls(%n: index) kernel {
    %t = gpu.thread_id x
    %is_low = arith.cmpi ult, %t, %n : index
    scf.if %is_low { func.call @wait() : () -> () } else { func.call @wait() : () -> () }
    gpu.return
  }

  func.func @last(%four: memref<4xf32>, %v: f32) attributes {no_inline} {
    affine.store %v, %four[3] : memref<4xf32>
    return
  }

  // run: view_in_helper 1 1 x=0,0,0
  // stops: faults.mlir:65
  gpu.func @view_in_helper(%x: memref<?xf32>, %y: memref<?xf32>, %v: f32) kernel {
    %four = memref.cast %x : memref<?xf32> to memref<4xf32>
    %other, %apart = memref.distinct_objects %y, %four : memref<?xf32>, memref<4xf32>
    func.call @last(%apart, %v) : (memref<4xf32>, f32) -> ()
    gpu.return
  }

  // run: as_vector 1 1 x=0,0,0
  // stops: faults.mlir:86
  // run: as_vector 1 1 x=1,1,1,1
  // gives: x 4*0
  gpu.func @as_vector(%x: memref<?xf32>) kernel {
    %four = memref.cast %x : memref<?xf32> to memref<4xf32>
    %whole = vector.type_cast %four : memref<4xf32> to memref<vector<4xf32>>
    %zeros = arith.constant dense<0.0> : vector<4xf32>
    memref.store %zeros, %whole[] : memref<vector<4xf32>>
    gpu.return
  }
}
