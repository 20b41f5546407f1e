gpu.module @hopper {
  llvm.func @prefetch(%unused: i32,
                      %tensor_map: !llvm.ptr {llvm.byval = !llvm.array<16 x i64>,
                                              llvm.align = 64 : i64, nvvm.grid_constant})
      attributes {nvvm.kernel} {
    nvvm.prefetch tensormap, %tensor_map : !llvm.ptr
    llvm.return
  }

  llvm.func @paired() attributes {nvvm.kernel, nvvm.cluster_dim = array<i32: 2, 1, 1>,
                                  nvvm.reqntid = array<i32: 32, 2, 1>} {
    nvvm.cluster.arrive
    nvvm.cluster.wait
    llvm.return
  }

  llvm.func @bounded() attributes {nvvm.kernel, nvvm.maxntid = array<i32: 64, 2, 1>} {
    llvm.return
  }
}
