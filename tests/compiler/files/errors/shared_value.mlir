// build: sm_80 gfx942 cpu
// fails: the shared variable `zeros` has an initial value
// fails: \| +(%zeros|memref.store)
gpu.module @shared_value {
  memref.global "private" @zeros : memref<4xf32, 3> = dense<0.0>
  gpu.func @run(%at: index, %v: f32) kernel {
    %zeros = memref.get_global @zeros : memref<4xf32, 3>
    memref.store %v, %zeros[%at] : memref<4xf32, 3>
    gpu.return
  }
}
