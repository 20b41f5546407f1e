// build: sm_80
// fails: nvvm.kernel
// fails: \| +func.func @run
gpu.module @mark {
  func.func @run() attributes {nvvm.kernel} {
    return
  }
}
