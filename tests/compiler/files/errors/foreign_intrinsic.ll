; build: gfx942 cpu
; fails: `llvm.nvvm.read.ptx.sreg.smid` cannot be compiled for
; fails: \| +%sm = call
; fails: compile this file without 
define ptx_kernel void @run(ptr %out) {
  %sm = call i32 @llvm.nvvm.read.ptx.sreg.smid()
  store i32 %sm, ptr %out
  ret void
}
