// Loads, products and stores of matrix fragments.
// build: sm_90
// code: ldmatrix.sync.aligned.m8n8.x4.shared
// code: ldmatrix.sync.aligned.m8n8.x2.trans
// code: mma.sync.aligned.m16n8k16.row.col.f16
// code: stmatrix.sync.aligned.m8n8.x2
// build: sm_80
// refuses: nvvm.stmatrix
!half2 = vector<2xf16>
!four = !llvm.struct<(i32, i32, i32, i32)>
gpu.module @matrices {
  gpu.func @run(%at: i32, %c: !half2) kernel {
    %tile = llvm.inttoptr %at : i32 to !llvm.ptr<3>
    %a = nvvm.ldmatrix %tile {num = 4 : i32, layout = #nvvm.mma_layout<row>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>,
                              eltType = #nvvm.ld_st_matrix_elt_type<b16>} : (!llvm.ptr<3>) -> !four
    %b = nvvm.ldmatrix %tile {num = 2 : i32, layout = #nvvm.mma_layout<col>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>,
                              eltType = #nvvm.ld_st_matrix_elt_type<b16>} : (!llvm.ptr<3>) -> !llvm.struct<(i32, i32)>
    %a_word = llvm.extractvalue %a[3] : !four
    %b_word = llvm.extractvalue %b[1] : !llvm.struct<(i32, i32)>
    %x = llvm.bitcast %a_word : i32 to !half2
    %y = llvm.bitcast %b_word : i32 to !half2
    %d = nvvm.mma.sync A[%x, %x, %x, %x] B[%y, %y] C[%c, %c]
        {layoutA = #nvvm.mma_layout<row>, layoutB = #nvvm.mma_layout<col>, shape = #nvvm.shape<m = 16, n = 8, k = 16>}
        : (!half2, !half2, !half2) -> !llvm.struct<(!half2, !half2)>
    %first = llvm.extractvalue %d[0] : !llvm.struct<(!half2, !half2)>
    %word = llvm.bitcast %first : !half2 to i32
    nvvm.stmatrix %tile, %word, %word {layout = #nvvm.mma_layout<row>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>,
                                       eltType = #nvvm.ld_st_matrix_elt_type<b16>} : !llvm.ptr<3>, i32, i32
    gpu.return
  }
}
