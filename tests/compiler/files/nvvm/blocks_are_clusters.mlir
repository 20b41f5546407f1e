// This needs PTX 9.0, which is newer than the ptxas of `sdk install`.
// build: sm_90 formats=['ptx']
// code: .blocksareclusters
// code: .version 9.0
// kernels: blocks_are_clusters:true
gpu.module @blocks_are_clusters {
  llvm.func @run() attributes {nvvm.kernel, nvvm.blocksareclusters, nvvm.reqntid = array<i32: 32, 1, 1>,
                               nvvm.cluster_dim = array<i32: 2, 1, 1>} {
    llvm.return
  }
}
