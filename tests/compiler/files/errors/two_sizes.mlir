// build: sm_80 gfx942 cpu
// fails: states two block sizes
// fails: \| +gpu.func @run
gpu.module @two_sizes {
  gpu.func @run() kernel attributes {known_block_size = array<i32: 64, 1, 1>, nvvm.reqntid = array<i32: 32>} {
    gpu.return
  }
}
