; A library's shared memory counts as the kernel's own.
; build: sm_80 link=['tile.lib.ll']
; fails: 65536 bytes
; build: gfx942 cpu link=['tile.lib.ll']
; kernels: shared_bytes:65536
declare void @stage(ptr)

define ptx_kernel void @k(ptr %x) {
  call void @stage(ptr %x)
  ret void
}
