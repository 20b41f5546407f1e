; One library may use another's variable, whichever comes first.
; build: sm_80 gfx942 cpu link=['table.lib.ll','reader.lib.ll']
; build: sm_80 gfx942 cpu link=['reader.lib.ll','table.lib.ll']
; run: k 1 1 x=0
; gives: x 2.5
declare float @read()

define ptx_kernel void @k(ptr %x) {
  %value = call float @read()
  store float %value, ptr %x
  ret void
}
