gpu.module @kernels {
  gpu.func @saxpy(%a: f32, %x: memref<?xf32> {llvm.readonly, llvm.noalias},
                  %y: memref<?xf32> {llvm.noalias}) kernel {
    gpu.return
  }

  gpu.func @"clear.rows"(%matrix: memref<?x?xf16, strided<[?, 1]>> {llvm.writeonly}, %rows: index)
      kernel attributes {known_block_size = array<i32: 32, 4, 1>} {
    gpu.return
  }

  llvm.func @match(%range: !llvm.struct<(i8, vector<2xf32>)>,
                   %type: !llvm.ptr {llvm.nonnull, llvm.dereferenceable = 64 : i64})
      attributes {gpu.kernel} {
    llvm.return
  }

  gpu.func @wide(%seed: i128, %out: memref<4xvector<4xi32>>) kernel {
    gpu.return
  }
}
