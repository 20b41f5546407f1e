; Intrinsics that NVIDIA's or AMD's code generator would make a call of.
; run: k 1 1 x=-2.5 n=-3 out=7*0
; gives: out -0.064 -3 -2 -0.5 -2 -0.598472 -0.801144
define ptx_kernel void @k(double %x, i32 %n, ptr %out) {
  %power = call double @llvm.powi(double %x, i32 %n)
  %away = call i64 @llvm.lround(double %x)
  %even = call i64 @llvm.llrint(double %x)
  %parts = call { double, double } @llvm.modf(double %x)
  %waves = call { double, double } @llvm.sincos(double %x)
  %v0 = fadd double %power, 0.0
  %v1 = sitofp i64 %away to double
  %v2 = sitofp i64 %even to double
  %v3 = extractvalue { double, double } %parts, 0
  %v4 = extractvalue { double, double } %parts, 1
  %v5 = extractvalue { double, double } %waves, 0
  %v6 = extractvalue { double, double } %waves, 1
  %in0 = insertelement <7 x double> poison, double %v0, i32 0
  %in1 = insertelement <7 x double> %in0, double %v1, i32 1
  %in2 = insertelement <7 x double> %in1, double %v2, i32 2
  %in3 = insertelement <7 x double> %in2, double %v3, i32 3
  %in4 = insertelement <7 x double> %in3, double %v4, i32 4
  %in5 = insertelement <7 x double> %in4, double %v5, i32 5
  %in6 = insertelement <7 x double> %in5, double %v6, i32 6
  %all = fptrunc <7 x double> %in6 to <7 x float>
  store <7 x float> %all, ptr %out, align 4
  ret void
}
