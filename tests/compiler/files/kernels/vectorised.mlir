// On the cpu, neither a kernel's guard nor its bounds checks keep the loop over its threads scalar.
// The threads past the guard, and the one that fails, still do what they should.
// build: cpu
// ir: fadd <4 x float>
// run: double 2 20 n=37 x=38*1
// gives: x 37*2 1
// run: double 2 20 n=37 x=33*1
// stops: index 33 is out of bounds.*thread \[13, 0, 0\]
gpu.module @vectorised {
  gpu.func @double(%n: index, %x: memref<?xf32>) kernel {
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %n : index
    scf.if %inside {
      %value = memref.load %x[%i] : memref<?xf32>
      %twice = arith.addf %value, %value : f32
      memref.store %twice, %x[%i] : memref<?xf32>
    }
    gpu.return
  }
}
