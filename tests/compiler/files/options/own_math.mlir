// A library in `link` comes before the vendor's.
// build: sm_80 link=['own_math.lib.ll']
// ir: store float 4.2
gpu.module @own_math {
  gpu.func @run(%out: memref<f32>, %x: f32) kernel {
    %power = math.exp %x : f32
    memref.store %power, %out[] : memref<f32>
    gpu.return
  }
}
