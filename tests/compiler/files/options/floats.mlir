// What each float option does to a root, a quotient, a sum of a product and a test for NaN.
// build: sm_80
// code: sqrt.rn.f32
// code: div.rn.f32
// code: mul.rn.f32
// code: {{setp\.(nan|num)}}
// build: sm_80 fast-math=true
// code: sqrt.approx
// code: {{(div|rcp|rsqrt)\.approx}}
// code: fma.rn.f32
// no code: {{setp\.(nan|num)}}
// build: gfx942
// code: v_div_scale_f32
// code: {{v_cmp_(u|o)_f32}}
// code: v_cmp_class_f32
// no ir: denormal-fp-math-f32
// build: gfx942 correct-sqrt=false
// code: v_div_scale_f32
// no code: v_cmp_class_f32
// build: gfx942 finite-only=true
// code: v_div_scale_f32
// no code: {{v_cmp_(u|o)_f32}}
// build: gfx942 unsafe-math=true
// code: {{v_fma(c)?_f32}}
// no code: v_div_scale_f32
// build: gfx942 fast-math=true
// no code: {{v_div_scale_f32|v_cmp_(u|o)_f32}}
// build: gfx942 daz=true
// ir: "denormal-fp-math-f32"="preserve-sign
// code: {{s_setreg.*hwreg\(HW_REG_MODE, 4, 2\)}}
gpu.module @floats {
  gpu.func @run(%out: memref<f32>, %flag: memref<i1>, %a: f32, %b: f32) kernel {
    %root = math.sqrt %a : f32
    %quotient = arith.divf %a, %b : f32
    %product = arith.mulf %root, %b : f32
    %sum = arith.addf %product, %quotient : f32
    memref.store %sum, %out[] : memref<f32>
    %is_nan = arith.cmpf uno, %sum, %sum : f32
    memref.store %is_nan, %flag[] : memref<i1>
    gpu.return
  }
}
