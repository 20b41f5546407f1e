gpu.module @in_mlir {
  memref.global "private" @weights : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>
  /// What the launches have added up.
  memref.global @total : memref<i32> = uninitialized
  memref.global @place : memref<1xindex> = dense<3>
  func.func private @__gpukernel_grid_barrier()

  /// Each of two blocks adds its row to the total, and then gives that.
  gpu.func @add_rows(%y: memref<2xi32>) kernel {
    %row = gpu.block_id x
    %zero = arith.constant 0 : index
    %one = arith.constant 1 : index
    %weights = memref.get_global @weights : memref<2x2xi32>
    %place = memref.get_global @place : memref<1xindex>
    memref.store %one, %place[%zero] : memref<1xindex>
    %total = memref.get_global @total : memref<i32>
    %left = memref.load %weights[%row, %zero] : memref<2x2xi32>
    %right = memref.load %weights[%row, %one] : memref<2x2xi32>
    %sum = arith.addi %left, %right : i32
    %before = memref.atomic_rmw addi %sum, %total[] : (i32, memref<i32>) -> i32
    func.call @__gpukernel_grid_barrier() : () -> ()
    %after = memref.load %total[] : memref<i32>
    memref.store %after, %y[%row] : memref<2xi32>
    gpu.return
  }
}
