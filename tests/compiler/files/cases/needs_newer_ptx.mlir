// sm_90 compiles, at the PTX version that this op needs (8.0, above the chip's 7.8).
// sm_80 gives an error that names the op, its line and the chip.
// build: sm_90
// code: .version 8.0
// build: sm_80
// refuses: nvvm.cluster.arrive.relaxed
// build: sm_90 target-features=+ptx78
// fails: needs PTX 8.0 on sm_90, but `target-features` asks for 7.8
gpu.module @needs_newer_ptx {
  gpu.func @run() kernel {
    nvvm.cluster.arrive.relaxed
    nvvm.cluster.wait
    gpu.return
  }
}
