; What Rust cannot write, or writes at length.

define float @__gpukernel_rust_add_f32(ptr %address, float %value) alwaysinline {
  %old = atomicrmw fadd ptr %address, float %value monotonic
  ret float %old
}

define float @__gpukernel_rust_sqrt_f32(float %x) alwaysinline {
  %result = call float @llvm.sqrt.f32(float %x)
  ret float %result
}

define float @__gpukernel_rust_fma_f32(float %x, float %y, float %z) alwaysinline {
  %result = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %result
}

define double @__gpukernel_rust_add_f64(ptr %address, double %value) alwaysinline {
  %old = atomicrmw fadd ptr %address, double %value monotonic
  ret double %old
}

define double @__gpukernel_rust_sqrt_f64(double %x) alwaysinline {
  %result = call double @llvm.sqrt.f64(double %x)
  ret double %result
}

define double @__gpukernel_rust_fma_f64(double %x, double %y, double %z) alwaysinline {
  %result = call double @llvm.fma.f64(double %x, double %y, double %z)
  ret double %result
}

define float @__gpukernel_rust_from_f16(i16 %bits) alwaysinline {
  %narrow = bitcast i16 %bits to half
  %wide = fpext half %narrow to float
  ret float %wide
}

define i16 @__gpukernel_rust_to_f16(float %wide) alwaysinline {
  %narrow = fptrunc float %wide to half
  %bits = bitcast half %narrow to i16
  ret i16 %bits
}

define i16 @__gpukernel_rust_to_bf16(float %wide) alwaysinline {
  %narrow = fptrunc float %wide to bfloat
  %bits = bitcast bfloat %narrow to i16
  ret i16 %bits
}
