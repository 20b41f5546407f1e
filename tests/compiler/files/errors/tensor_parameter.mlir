// build: sm_80
// fails: the parameter `x` is a `tensor<4xf32>`, which no launch can pass
// fails: \| +gpu.func @run
gpu.module @tensor_parameter {
  gpu.func @run(%x: tensor<4xf32>) kernel {
    gpu.return
  }
}
