// A launch can pass a negative stride, so no address may be taken to only grow.
// build: sm_80 gfx942 cpu opt-level=0
// ir: getelementptr inbounds float
// no ir: {{getelementptr inbounds nuw float|mul nuw}}
gpu.module @backwards {
  gpu.func @run(%x: memref<4xf32, strided<[?], offset: ?>>, %v: f32, %at: index) kernel {
    memref.store %v, %x[%at] : memref<4xf32, strided<[?], offset: ?>>
    gpu.return
  }
}
