; LLVM IR with a struct by value and a stack array.
; also build: gfx942
; kernels: name:scale,type:\{value:\{struct:\{name:Scale,size:16,align:8
; run: plain 1 1 factor=2
; gives: x 0 2 2
%struct.Scale = type { i8, double }

define ptx_kernel void @by_value(ptr %out, ptr byval(%struct.Scale) %scale, i64 %at) {
  %table = alloca [4 x double]
  %field = getelementptr %struct.Scale, ptr %scale, i32 0, i32 1
  %factor = load double, ptr %field
  store double %factor, ptr %table
  %slot = getelementptr double, ptr %table, i64 %at
  %found = load double, ptr %slot
  store double %found, ptr %out
  ret void
}

define amdgpu_kernel void @plain(ptr addrspace(1) %x, float %factor) {
  %second = getelementptr float, ptr addrspace(1) %x, i64 1
  store float %factor, ptr addrspace(1) %second
  ret void
}
