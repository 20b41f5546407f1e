// Every target. x[i] = 3 gives 5.
// run: run 1 2 x=3,0
// gives: x 5 4
gpu.module @complex_abs {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %four = arith.constant 4.0 : f32
    %z = complex.create %v, %four : complex<f32>
    %r = complex.abs %z : complex<f32>
    memref.store %r, %x[%i] : memref<?xf32>
    gpu.return
  }
}
