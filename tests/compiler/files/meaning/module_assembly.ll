; build: sm_90
; code: .version 8.3
module asm ".func order() { fence.proxy.tensormap::generic.release.gpu; ret; }"

define ptx_kernel void @run(ptr %p) {
  store i32 1, ptr %p
  ret void
}
