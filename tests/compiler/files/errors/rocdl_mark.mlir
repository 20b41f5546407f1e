// build: sm_80
// fails: rocdl.kernel
// fails: \| +func.func @run
gpu.module @mark {
  func.func @run() attributes {rocdl.kernel} {
    return
  }
}
