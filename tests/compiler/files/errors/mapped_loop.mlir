// build: sm_80
// fails: mapped to threads, but has not been distributed
// fails: \| +scf.forall
gpu.module @mapped_loop {
  gpu.func @run(%x: memref<4xf32>, %v: f32) kernel {
    scf.forall (%i) in (4) {
      memref.store %v, %x[%i] : memref<4xf32>
    } {mapping = [#gpu.thread<x>]}
    gpu.return
  }
}
