gpu.module @choice {
  gpu.func @nothing() kernel {
    gpu.return
  }
}
