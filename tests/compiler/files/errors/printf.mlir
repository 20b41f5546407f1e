// build: sm_80 gfx942 cpu
// fails: prints a value of type float with `%d`
// fails: \| +gpu.printf
gpu.module @printf {
  gpu.func @run(%x: f32) kernel {
    gpu.printf "%d\n", %x : f32
    gpu.return
  }
}
