// build: sm_80 gfx942 cpu
// fails: has 1000000000000 elements, and the limit is
gpu.module @m {
  gpu.func @k(%x: memref<f32>, %i: index) kernel {
    %table = arith.constant dense<1.0> : vector<1000000000000xf32>
    %value = vector.extract %table[%i] : f32 from vector<1000000000000xf32>
    memref.store %value, %x[] : memref<f32>
    gpu.return
  }
}
