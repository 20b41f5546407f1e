// Names that mean something to LLVM, to PTX or to the C library.
// run: exp 1 1 a=0
// gives: x 1
gpu.module @reserved_names {
  gpu.func @exp(%x: memref<f64>, %a: f64) kernel {
    %power = math.exp %a : f64
    memref.store %power, %x[] : memref<f64>
    gpu.return
  }
  gpu.func @memcpy() kernel { gpu.return }
  gpu.func @WARP_SZ() kernel { gpu.return }
  gpu.func @"llvm.trap"() kernel { gpu.return }
  gpu.func @"1 größe"() kernel { gpu.return }
}
