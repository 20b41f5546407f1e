; The ranges that lowered code assumes become bounds of the launch.
; build: sm_80 cpu
; kernels: max_block:\[128,4294967295,4294967295\]
; kernels: max_grid:\[4294967295,7,4294967295\]
define internal i32 @thread() {
  %t = call range(i32 0, 128) i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  ret i32 %t
}

define ptx_kernel void @run(ptr %x) {
  %t = call i32 @thread()
  %n = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.y(), !range !{i32 1, i32 8}
  %at = getelementptr i32, ptr %x, i32 %t
  store i32 %n, ptr %at
  ret void
}
