// The attributes of kernels reach the PTX and the manifest.
// build: sm_90
// code: .maxntid 64, 2
// code: .minnctapersm 2
// code: .maxnreg 40
// code: .maxclusterrank 4
// code: .reqntid 32, 4, 1
// code: .reqnctapercluster 2, 1, 1
// code: .param .align 64 .b8 described_param_0[128]
// code: cvta.param
// no code: .local
// kernels: max_threads:128,max_cluster_blocks:4
// kernels: block:\[32,4,1\],cluster:\[2,1,1\]
// build: sm_80 gfx942
// fails: the kernel `limited` runs in clusters
gpu.module @attributes {
  llvm.func @limited() attributes {nvvm.kernel, nvvm.maxntid = array<i32: 64, 2>, nvvm.minctasm = 2,
                                   nvvm.maxnreg = 40, nvvm.cluster_max_blocks = 4} {
    llvm.return
  }
  gpu.func @exact() kernel attributes {nvvm.reqntid = array<i32: 32, 4>, nvvm.cluster_dim = array<i32: 2, 1, 1>} {
    gpu.return
  }
  llvm.func @described(%map: !llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64, nvvm.grid_constant},
                       %out: !llvm.ptr) attributes {nvvm.kernel} {
    llvm.store %map, %out : !llvm.ptr, !llvm.ptr
    llvm.return
  }
}
