// MLIR computes this by way of 0/0, which `fast-math` must not assume away.
// build: cpu fast-math=true
// run: run 1 1 z=0,0
// prints: 0
gpu.module @finite_complex {
  gpu.func @run(%z: complex<f32>) kernel {
    %size = complex.abs %z : complex<f32>
    vector.print %size : f32
    gpu.return
  }
}
