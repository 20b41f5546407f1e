; Conversions to bf16 that LLVM calls and that older support libraries lack.

define bfloat @__truncsfbf2(float %value) noinline {
  %bits = bitcast float %value to i32
  %upper = lshr i32 %bits, 16
  %odd = and i32 %upper, 1
  %half = add i32 %odd, 32767
  %rounded = add i32 %bits, %half
  %nearest = lshr i32 %rounded, 16
  %quiet = or i32 %upper, 64
  %is_nan = fcmp uno float %value, 0.0
  %chosen = select i1 %is_nan, i32 %quiet, i32 %nearest
  %narrow = trunc i32 %chosen to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

; Rounds to odd on the way through f32, so that rounding twice gives what rounding once would.
define bfloat @__truncdfbf2(double %value) noinline {
  %near = fptrunc double %value to float
  %back = fpext float %near to double
  %bits = bitcast float %near to i32
  %back_size = call double @llvm.fabs.f64(double %back)
  %size = call double @llvm.fabs.f64(double %value)
  %went_up = fcmp ogt double %back_size, %size
  %step = zext i1 %went_up to i32
  %toward_zero = sub i32 %bits, %step
  %is_inexact = fcmp one double %back, %value
  %sticky = zext i1 %is_inexact to i32
  %odd_bits = or i32 %toward_zero, %sticky
  %odd = bitcast i32 %odd_bits to float
  %result = call bfloat @__truncsfbf2(float %odd)
  ret bfloat %result
}
