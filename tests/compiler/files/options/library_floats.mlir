// The options reach the vendors' libraries too.
// build: sm_80
// no code: {{sin\.approx|sqrt\.approx}}
// code: sqrt.rn.f32
// build: sm_80 ftz=true
// code: sqrt.rn.ftz.f32
// ir: "nvvm-reflect-ftz", i32 1
// build: sm_80 fast-math=true
// code: sin.approx
// code: sqrt.approx
gpu.module @library_floats {
  func.func private @__nv_sqrtf(f32) -> f32
  gpu.func @run(%out: memref<f32>, %a: f32) kernel {
    %sine = math.sin %a : f32
    %root = func.call @__nv_sqrtf(%sine) : (f32) -> f32
    memref.store %root, %out[] : memref<f32>
    gpu.return
  }
}
