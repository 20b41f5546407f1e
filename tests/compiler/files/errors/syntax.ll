; build: sm_80
; fails: use of undefined value '%b'
; fails: \| +%sum = fadd
define ptx_kernel void @run(float %a) {
  %sum = fadd float %a, %b
  ret void
}
