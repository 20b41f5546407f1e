// Every target. Both kernels get valid device symbols and callable Rust names.
// also build: sm_80 gfx942
// kernels: name:layer\.norm,symbol:layer_norm
// kernels: name:match,symbol:match
gpu.module @"odd-names" {
  gpu.func @"layer.norm"() kernel {
    gpu.return
  }
  gpu.func @match() kernel {
    gpu.return
  }
}
