// NVIDIA aligns no parameter to more than 128 bytes.
// build: sm_80
// code: .param .align 128 .b8 run_param_1[256]
// kernels: offset:128,size:256
// build: gfx942
gpu.module @wide_parameter {
  gpu.func @run(%out: memref<vector<64xf32>>, %x: vector<64xf32>) kernel {
    memref.store %x, %out[] : memref<vector<64xf32>>
    gpu.return
  }
}
