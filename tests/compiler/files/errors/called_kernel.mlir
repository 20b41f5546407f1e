// build: sm_80 gfx942 cpu
// fails: the kernel `inner` is called as a device function
// fails: \| +llvm.call @inner
llvm.func @inner() attributes {nvvm.kernel} {
  llvm.return
}
llvm.func @outer() attributes {nvvm.kernel} {
  llvm.call @inner() : () -> ()
  llvm.return
}
