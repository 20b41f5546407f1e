// build: sm_80 calling-convention=bare
// ir: {{@run\(ptr noalias [^,]*dereferenceable_or_null\(24\).*\) local}}
// build: gfx942 cpu calling-convention=bare
// kernels: slots:\[\{role:pointer,offset:0,size:8\}\]
// run: run 1 1
// gives: x 5 1
gpu.module @bare {
  gpu.func @run(%x: memref<2x3xf32> {llvm.noalias, llvm.dereferenceable_or_null = 24 : i64}) kernel {
    %last = affine.load %x[1, 2] : memref<2x3xf32>
    affine.store %last, %x[0, 0] : memref<2x3xf32>
    gpu.return
  }
}
