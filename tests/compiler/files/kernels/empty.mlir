// build: sm_80 gfx942 cpu
// warns: the module `empty` has no kernel
gpu.module @empty {
  func.func @helper() {
    return
  }
}
