gpu.module @blas {
  // y[i] = a * x[i] + y[i]
  gpu.func @saxpy(%a: f32, %x: memref<?xf32> {llvm.readonly, llvm.noalias},
                  %y: memref<?xf32> {llvm.noalias}) kernel {
    %c0 = arith.constant 0 : index
    %length = memref.dim %y, %c0 : memref<?xf32>
    %i = gpu.global_id x
    %inside = arith.cmpi ult, %i, %length : index
    scf.if %inside {
      %xi = memref.load %x[%i] : memref<?xf32>
      %yi = memref.load %y[%i] : memref<?xf32>
      %product = arith.mulf %a, %xi : f32
      %sum = arith.addf %product, %yi : f32
      memref.store %sum, %y[%i] : memref<?xf32>
    }
    gpu.return
  }
}
