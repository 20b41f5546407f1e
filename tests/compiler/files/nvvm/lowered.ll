; IR as clang makes it for NVIDIA: with its intrinsics, libdevice, its scopes and its driver's `vprintf`.
; run: run 1 1 eight=8
; prints: 1 1.5 3 abc
target triple = "nvptx64-nvidia-cuda"

@format = private constant [13 x i8] c"%d %g %d %s\0A\00"
@text = private constant [4 x i8] c"abc\00"

declare i32 @vprintf(ptr, ptr)
declare float @__nv_log2f(float)
declare float @__nv_frexpf(float, ptr)
declare i32 @__nv_ffs(i32)

define ptx_kernel void @run(float %eight) {
  %values = alloca { i32, double, i32, ptr }
  %power = alloca i32
  %three = call float @__nv_log2f(float %eight)
  %half = call float @__nv_frexpf(float %eight, ptr %power)
  %found = load i32, ptr %power
  %place = call i32 @__nv_ffs(i32 %found)
  %product = call float @llvm.nvvm.mul.rz.f(float %three, float %half)
  %wide = fpext float %product to double
  %threads = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
  fence syncscope("block") seq_cst
  %a = insertvalue { i32, double, i32, ptr } poison, i32 %threads, 0
  %b = insertvalue { i32, double, i32, ptr } %a, double %wide, 1
  %c = insertvalue { i32, double, i32, ptr } %b, i32 %place, 2
  %d = insertvalue { i32, double, i32, ptr } %c, ptr @text, 3
  store { i32, double, i32, ptr } %d, ptr %values
  call i32 @vprintf(ptr @format, ptr %values)
  ret void
}
