// build: sm_80 gfx942
// fails: has 131072 bytes of static shared memory, but \w+ allows (49152|65536)
// fails: \| +gpu.func @run
gpu.module @shared_memory {
  gpu.func @run(%at: index, %v: f32) workgroup(%large: memref<32768xf32, 3>) kernel {
    memref.store %v, %large[%at] : memref<32768xf32, 3>
    gpu.return
  }
}
