// Scaled 8-bit floats, and transposing loads.
// build: gfx950
// code: v_mfma_scale
// code: v_cvt_scalef32_pk_fp8_f32
// code: v_permlane16_swap
// code: ds_read_b64_tr_b16
// build: sm_80 cpu
// refuses: amdgpu.
#shared = #gpu.address_space<workgroup>
gpu.module @amdgpu_cdna4 {
  gpu.func @run(%x: memref<?xf32>, %pair: vector<2xf32>, %v: f32, %bytes: vector<32xi8>, %c: vector<4xf32>, %i: index)
      workgroup(%tile: memref<256xf16, #shared>) kernel {
    %packed = amdgpu.packed_scaled_trunc %pair into undef[0], %v : vector<2xf32> to vector<4xf8E4M3FN>
    %back = amdgpu.scaled_ext_packed %packed[0], %v : vector<4xf8E4M3FN> to vector<2xf32>
    %swapped = amdgpu.permlane_swap %back 16 : vector<2xf32>
    vector.print %swapped : vector<2xf32>
    %column = amdgpu.transpose_load %tile[%i] : memref<256xf16, #shared> -> vector<4xf16>
    vector.print %column : vector<4xf16>
    %a = arith.bitcast %bytes : vector<32xi8> to vector<32xf8E4M3FN>
    %scale = arith.constant 2.0 : f8E8M0FNU
    %d = amdgpu.scaled_mfma 16x16x128 (%scale[0] * %a) * (%scale[0] * %a) + %c
        : f8E8M0FNU, vector<32xf8E4M3FN>, f8E8M0FNU, vector<32xf8E4M3FN>, vector<4xf32>
    vector.store %d, %x[%i] : memref<?xf32>, vector<4xf32>
    gpu.return
  }
}
