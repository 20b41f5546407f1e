; On gfx11, the code after a trap's block must still be finished.
; build: gfx1100 gfx11-generic
; code: s_add_u32
; code: s_trap 2

define ptx_kernel void @copy(i32 %n, ptr %x, i64 %index) {
  %is_fine = icmp sgt i32 %n, 0
  br i1 %is_fine, label %fine, label %wrong

wrong:
  call void @llvm.trap()
  unreachable

fine:
  %from = getelementptr i32, ptr %x, i64 %index
  %value = load i32, ptr %from
  store i32 %value, ptr %x
  ret void
}
