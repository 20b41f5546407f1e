; What ROCm's libraries are told of the chip and the options, in the order of the stores.
; build: gfx90a
; ir: i32 9010,
; CHECK: i32 500,
; CHECK: i32 6,
; CHECK: i8 1,
; CHECK: i8 0,
; CHECK: i8 0,
; CHECK: i8 0,
; CHECK: i8 1,
; ir: "amdhsa_code_object_version", i32 500
; build: gfx942 abi=600 daz=true correct-sqrt=false
; ir: i32 9402,
; CHECK: i32 600,
; CHECK: i32 6,
; CHECK: i8 1,
; CHECK: i8 1,
; CHECK: i8 0,
; CHECK: i8 0,
; CHECK: i8 0,
; ir: "amdhsa_code_object_version", i32 600
; build: gfx1030 finite-only=true
; ir: i32 10300,
; CHECK: i32 500,
; CHECK: i32 5,
; CHECK: i8 0,
; CHECK: i8 0,
; CHECK: i8 1,
; CHECK: i8 0,
; CHECK: i8 1,
; code: wavefront_size: 32
; build: gfx1151 wave64=true unsafe-math=true
; ir: i32 11501,
; CHECK: i32 500,
; CHECK: i32 6,
; CHECK: i8 1,
; CHECK: i8 0,
; CHECK: i8 0,
; CHECK: i8 1,
; CHECK: i8 1,
; code: wavefront_size: 64

@__oclc_ISA_version = external addrspace(4) constant i32
@__oclc_ABI_version = external addrspace(4) constant i32
@__oclc_wavefrontsize_log2 = external addrspace(4) constant i32
@__oclc_wavefrontsize64 = external addrspace(4) constant i8
@__oclc_daz_opt = external addrspace(4) constant i8
@__oclc_finite_only_opt = external addrspace(4) constant i8
@__oclc_unsafe_math_opt = external addrspace(4) constant i8
@__oclc_correctly_rounded_sqrt32 = external addrspace(4) constant i8

define amdgpu_kernel void @run(ptr addrspace(1) %out) {
  %ISA_version = load i32, ptr addrspace(4) @__oclc_ISA_version
  store volatile i32 %ISA_version, ptr addrspace(1) %out
  %ABI_version = load i32, ptr addrspace(4) @__oclc_ABI_version
  store volatile i32 %ABI_version, ptr addrspace(1) %out
  %wavefrontsize_log2 = load i32, ptr addrspace(4) @__oclc_wavefrontsize_log2
  store volatile i32 %wavefrontsize_log2, ptr addrspace(1) %out
  %wavefrontsize64 = load i8, ptr addrspace(4) @__oclc_wavefrontsize64
  store volatile i8 %wavefrontsize64, ptr addrspace(1) %out
  %daz_opt = load i8, ptr addrspace(4) @__oclc_daz_opt
  store volatile i8 %daz_opt, ptr addrspace(1) %out
  %finite_only_opt = load i8, ptr addrspace(4) @__oclc_finite_only_opt
  store volatile i8 %finite_only_opt, ptr addrspace(1) %out
  %unsafe_math_opt = load i8, ptr addrspace(4) @__oclc_unsafe_math_opt
  store volatile i8 %unsafe_math_opt, ptr addrspace(1) %out
  %correctly_rounded_sqrt32 = load i8, ptr addrspace(4) @__oclc_correctly_rounded_sqrt32
  store volatile i8 %correctly_rounded_sqrt32, ptr addrspace(1) %out
  ret void
}
