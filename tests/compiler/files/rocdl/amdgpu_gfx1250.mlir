// Tensor moves, and scaled matrices.
// build: gfx1250
// code: tensor_load_to_lds
// code: tensor_store_from_lds
// code: v_wmma_scale
// code: v_cvt_scale_pk8
// build: sm_80 cpu
// refuses: amdgpu.
#shared = #gpu.address_space<workgroup>
gpu.module @amdgpu_gfx1250 {
  gpu.func @run(%x: memref<8x8xi32>, %y: memref<?xf32>, %rows: vector<2xi16>, %bytes: vector<64xi8>,
                %few: vector<8xi8>, %i: index)
      workgroup(%tile: memref<8x8xi32, #shared>) kernel {
    %base = amdgpu.make_dma_base %x[%i, %i], %tile[%i, %i] : memref<8x8xi32>, memref<8x8xi32, #shared> -> !amdgpu.tdm_base<i32>
    %whole = amdgpu.make_dma_descriptor %base globalSize [8, 8] globalStride [8, 1] sharedSize [8, 8]
        : !amdgpu.tdm_base<i32> -> !amdgpu.tdm_descriptor
    amdgpu.tensor_load_to_lds %whole : !amdgpu.tdm_descriptor
    %from = amdgpu.make_gather_dma_base %x[%i, %i], %tile[%i, %i]
        : memref<8x8xi32>, memref<8x8xi32, #shared> -> !amdgpu.tdm_gather_base<i32, i16>
    %some = amdgpu.make_gather_dma_descriptor %from[%rows] globalSize [8, 8] globalStride [8, 1] sharedSize [2, 8]
        : !amdgpu.tdm_gather_base<i32, i16>, vector<2xi16> -> !amdgpu.tdm_descriptor
    amdgpu.tensor_store_from_lds %some : !amdgpu.tdm_descriptor

    %scales = arith.constant dense<2.0> : vector<4xf8E8M0FNU>
    %small = arith.bitcast %few : vector<8xi8> to vector<8xf8E4M3FN>
    %c = amdgpu.scaled_ext_packed_matrix %small scale(%scales) blockSize(32) firstScaleLane(0) firstScaleByte(0)
        : vector<8xf8E4M3FN>, vector<4xf8E8M0FNU> -> vector<8xf32>
    %a = arith.bitcast %bytes : vector<64xi8> to vector<64xf8E4M3FN>
    %d = amdgpu.scaled_wmma 16x16x128 (%scales * %a) * (%scales * %a) + %c {a_first_scale_lane = 0 : i32, b_first_scale_lane = 0 : i32}
        : vector<4xf8E8M0FNU>, vector<64xf8E4M3FN>, vector<4xf8E8M0FNU>, vector<64xf8E4M3FN>, vector<8xf32>
    vector.store %d, %y[%i] : memref<?xf32>, vector<8xf32>
    gpu.return
  }
}
