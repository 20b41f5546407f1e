// The matrix cores of RDNA.
// build: gfx1100
// code: v_wmma_f32_16x16x16_f16
// build: gfx942
// refuses: amdgpu.wmma
// build: sm_80 cpu
// refuses: amdgpu.
gpu.module @amdgpu_rdna3 {
  gpu.func @run(%x: memref<?xf32>, %a: vector<16xf16>, %c: vector<8xf32>, %i: index) kernel {
    %d = amdgpu.wmma 16x16x16 %a * %a + %c : vector<16xf16>, vector<16xf16>, vector<8xf32>
    vector.store %d, %x[%i] : memref<?xf32>, vector<8xf32>
    gpu.return
  }
}
