// Every target. x[i] doubles; a NaN stops the kernel, and the cpu target reports the message.
// also build: sm_80
// code: __assertfail
// also build: gfx942
// code: s_trap
// run: run 1 3 x=1,2,3
// gives: x 2 4 6
// run: run 1 3 x=1,nan,3
// stops: (?s)x holds a NaN
gpu.module @assertion {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %is_number = arith.cmpf ord, %v, %v : f32
    cf.assert %is_number, "x holds a NaN"
    %r = arith.addf %v, %v : f32
    memref.store %r, %x[%i] : memref<?xf32>
    gpu.return
  }
}
