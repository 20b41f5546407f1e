// Every target, with no vendor library. PTX holds sqrt.rn.f32; with fast-math, sqrt.approx; with ftz, .ftz on the add too.
// also build: sm_80
// code: sqrt.rn.f32
// no code: ftz
// also build: sm_80 fast-math=true
// code: sqrt.approx
// also build: sm_80 ftz=true
// code: sqrt.rn.ftz.f32
// code: add.rn.ftz.f32
// run: run 1 2 x=4,9
// gives: x 6 12
gpu.module @precise_sqrt {
  gpu.func @run(%x: memref<?xf32>) kernel {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %root = math.sqrt %v : f32
    %r = arith.addf %root, %v : f32
    memref.store %r, %x[%i] : memref<?xf32>
    gpu.return
  }
}
