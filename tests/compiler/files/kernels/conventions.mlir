// How a memref of dynamic size is passed.
// build: sm_80
// ir: {{ptx_kernel void @run\(ptr noalias .*readonly[^,]*, i64 [^,]*, ptr [^,]*writeonly[^,]*dereferenceable\(16\)[^,]*, i64 [^,]*\)}}
// code: ld.global.nc
// build: gfx942 cpu
// kernels: role:pointer,offset:0,size:8\},\{role:\{size:0\},offset:8,size:8\}\]
// build: sm_80 gfx942 cpu calling-convention=descriptor
// warns: the parameter `x` loses `llvm.noalias`
// kernels: role:\{stride:0\},offset:72
// build: sm_80 calling-convention=descriptor
// warns: noalias
// ir: {{@run\(ptr [^,]*nonnull[^,]*, ptr [^,]*nonnull readonly}}
// no code: ld.global.nc
// build: sm_80 calling-convention=bare
// fails: the parameter `x` has a dynamic shape
// run: run 1 4 x=5,6,7,8
// gives: y 5 6 7 8 4
gpu.module @conventions {
  gpu.func @run(%x: memref<?xf32> {llvm.readonly, llvm.noalias, llvm.nonnull},
                %y: memref<?xf32> {llvm.writeonly, llvm.dereferenceable = 16 : i64}) kernel {
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xf32>
    memref.store %v, %y[%i] : memref<?xf32>
    gpu.return
  }
}
