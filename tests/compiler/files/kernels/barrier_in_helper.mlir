// A call that holds a barrier is not copied into the branches around it.
// build: sm_90 gfx942
// code: {{bar\.sync|s_barrier}}
// CHECK-NOT: {{bar\.sync|s_barrier}}
gpu.module @barrier_in_helper {
  func.func @wait() {
    gpu.barrier
    return
  }
  gpu.func @run(%x: memref<?xf32>, %y: memref<?xf32>, %n: index) workgroup(%tile: memref<64xf32, 3>) kernel {
    %t = gpu.thread_id x
    %is_inside = arith.cmpi ult, %t, %n : index
    scf.if %is_inside {
      %v = memref.load %x[%t] : memref<?xf32>
      memref.store %v, %tile[%t] : memref<64xf32, 3>
    }
    func.call @wait() : () -> ()
    scf.if %is_inside {
      %v = affine.load %tile[0] : memref<64xf32, 3>
      memref.store %v, %y[%t] : memref<?xf32>
    }
    gpu.return
  }
}
