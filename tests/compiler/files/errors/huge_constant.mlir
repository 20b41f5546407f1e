// build: sm_80 gfx942 cpu
// fails: has 1000000000000 elements, and the limit is
gpu.module @m {
  memref.global "private" constant @table : memref<1000000000000xf32> = dense<1.0>
  gpu.func @k(%x: memref<f32>, %i: index) kernel {
    %table = memref.get_global @table : memref<1000000000000xf32>
    %value = memref.load %table[%i] : memref<1000000000000xf32>
    memref.store %value, %x[] : memref<f32>
    gpu.return
  }
}
