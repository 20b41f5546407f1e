// Blackwell's tensor memory, and its bulk store.
// build: sm_100a sm_100f
// code: tcgen05.ld.sync.aligned.16x64b.x2
// code: tcgen05.st.sync.aligned.32x32b.x2
// code: tcgen05.wait::ld
// code: st.bulk.shared::cta
// build: sm_100 sm_120a
// refuses: nvvm.tcgen05.ld
gpu.module @tensor_memory {
  gpu.func @run(%at: i32, %bytes: i64) kernel {
    %tensor = llvm.inttoptr %at : i32 to !llvm.ptr<6>
    %shared = llvm.inttoptr %at : i32 to !llvm.ptr<3>
    %pair = nvvm.tcgen05.ld %tensor {shape = #nvvm.tcgen05_ldst_shape<shape_16x64b>} : vector<2xi32>
    nvvm.tcgen05.wait #nvvm.tcgen05_wait<load>
    nvvm.tcgen05.st %tensor, %pair {shape = #nvvm.tcgen05_ldst_shape<shape_32x32b>} : vector<2xi32>
    nvvm.st.bulk %shared, size = %bytes : !llvm.ptr<3>
    gpu.return
  }
}
