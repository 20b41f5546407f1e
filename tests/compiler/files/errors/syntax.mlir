// build: sm_80
// fails: use of undeclared SSA value
// fails: \| +%sum = arith.addf
gpu.module @syntax {
  gpu.func @run(%a: f32) kernel {
    %sum = arith.addf %a, %b : f32
    gpu.return
  }
}
