// Lowered functions with either mark are kernels for every target, outside a `gpu.module` too.
// also build: sm_80
// code: .entry marked
// CHECK: .entry by_gpu
// no code: .entry helper
// run: marked 1 3
// gives: x 0 2.718282 7.389056 3
llvm.func @helper(%x: f32) -> f32 {
  %power = llvm.intr.exp(%x) : (f32) -> f32
  llvm.return %power : f32
}
llvm.func @marked(%x: !llvm.ptr) attributes {nvvm.kernel} {
  %c1 = llvm.mlir.constant(1.0 : f32) : f32
  %c2 = llvm.mlir.constant(2.0 : f32) : f32
  %e = llvm.call @helper(%c1) : (f32) -> f32
  %squared = llvm.call @helper(%c2) : (f32) -> f32
  %second = llvm.getelementptr %x[1] : (!llvm.ptr) -> !llvm.ptr, f32
  %third = llvm.getelementptr %x[2] : (!llvm.ptr) -> !llvm.ptr, f32
  llvm.store %e, %second : f32, !llvm.ptr
  llvm.store %squared, %third : f32, !llvm.ptr
  llvm.return
}
llvm.func @by_gpu() attributes {gpu.kernel} {
  llvm.return
}
