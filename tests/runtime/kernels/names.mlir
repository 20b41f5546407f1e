// Names that Rust, or the code around the bindings, has a use for.
gpu.module @gpukernel {
  gpu.func @self(%launch: i32, %self: memref<i32>) kernel {
    memref.store %launch, %self[] : memref<i32>
    gpu.return
  }
}
