// build: sm_80
// code: mma.sp.sync
// code: .version 7.1
// build: gfx942 cpu
// refuses: nvgpu.mma.sp
// fails: sparse matrices are not translated
gpu.module @nvgpu_sparse {
  gpu.func @run(%out: memref<2x2xf16>, %x: f16, %sparsity: vector<2xi16>) kernel {
    %c0 = arith.constant 0 : index
    %a = vector.broadcast %x : f16 to vector<4x2xf16>
    %c = vector.broadcast %x : f16 to vector<2x2xf16>
    %d = nvgpu.mma.sp.sync(%a, %a, %c) metadata(%sparsity) {mmaShape = [16, 8, 32]}
        : (vector<4x2xf16>, vector<4x2xf16>, vector<2x2xf16>) -> vector<2x2xf16>
    vector.store %d, %out[%c0, %c0] : memref<2x2xf16>, vector<2x2xf16>
    gpu.return
  }
}
