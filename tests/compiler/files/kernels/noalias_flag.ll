; `noalias` does not let a thread keep what it read before it acquired a flag.
; build: sm_80
; code: ld.global
; CHECK: ld.acquire
; CHECK: ld.global
; build: gfx942
; code: buffer_inv
; CHECK: global_load
define ptx_kernel void @run(ptr noalias %data, ptr %flag, ptr %out) {
  %before = load i32, ptr %data
  %is_set = load atomic i32, ptr %flag acquire, align 4
  %after = load i32, ptr %data
  %change = sub i32 %after, %before
  store i32 %change, ptr %out
  ret void
}
