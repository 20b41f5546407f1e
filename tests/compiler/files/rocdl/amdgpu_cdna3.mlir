// Matrix cores and 8-bit floats.
// build: gfx942
// code: v_mfma_f32_16x16x16_f16
// code: v_smfmac
// code: v_cvt_pk_fp8_f32
// code: v_cvt_sr_fp8_f32
// code: global_load_lds
// build: gfx1100
// fails: `amdgpu\.\w+` cannot be compiled for gfx1100
// build: sm_80 cpu
// refuses: amdgpu.
#shared = #gpu.address_space<workgroup>
gpu.module @amdgpu_cdna3 {
  gpu.func @run(%x: memref<?xf32>, %a: vector<4xf16>, %b: vector<8xf16>, %c: vector<4xf32>,
                %kept: vector<4xi8>, %v: f32, %seed: i32, %i: index)
      workgroup(%tile: memref<64xf32, #shared>) kernel {
    %dense = amdgpu.mfma 16x16x16 %a * %a + %c blgp = none : vector<4xf16>, vector<4xf16>, vector<4xf32>
    %sparse = amdgpu.sparse_mfma 16x16x32 %a * %b + %dense sparse(%kept : vector<4xi8>) : vector<4xf16>, vector<8xf16>, vector<4xf32>
    vector.store %sparse, %x[%i] : memref<?xf32>, vector<4xf32>
    %two = amdgpu.packed_trunc_2xfp8 %v, %v into undef[word 0] : f32 to vector<4xf8E4M3FNUZ>
    %three = amdgpu.packed_stoch_round_fp8 %v + %seed into %two[2] : f32 to vector<4xf8E4M3FNUZ> into vector<4xf8E4M3FNUZ>
    %back = amdgpu.ext_packed_fp8 %three[2] : vector<4xf8E4M3FNUZ> to f32
    memref.store %back, %x[%i] : memref<?xf32>
    amdgpu.gather_to_lds %x[%i], %tile[%i] : f32, memref<?xf32>, memref<64xf32, #shared>
    gpu.return
  }
}
