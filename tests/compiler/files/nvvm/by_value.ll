; A struct that NVIDIA's convention passes by value is a copy on every chip.
; build: gfx942 gfx1100
; no ir: byval
; ir: alloca {{.*}}addrspace(5)
; CHECK: call {{.*}}@spoil(ptr
; build: cpu
; run: twice 1 1
; gives: x 0 1 3 3
target triple = "nvptx64-nvidia-cuda"

define float @spoil(ptr byval([2 x float]) align 4 %pair, i32 %index) noinline {
  %place = getelementptr float, ptr %pair, i32 %index
  %old = load volatile float, ptr %place
  %new = fadd float %old, 2.0
  store volatile float %new, ptr %place
  ret float %new
}

define ptx_kernel void @twice(ptr %x) {
  %first = tail call float @spoil(ptr byval([2 x float]) align 4 %x, i32 1)
  %second = tail call float @spoil(ptr byval([2 x float]) align 4 %x, i32 1)
  %third = getelementptr float, ptr %x, i32 2
  store float %first, ptr %third
  %fourth = getelementptr float, ptr %x, i32 3
  store float %second, ptr %fourth
  ret void
}
