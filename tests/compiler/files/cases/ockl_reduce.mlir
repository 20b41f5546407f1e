// gfx90a. The code object holds a real wave reduction, not a lone s_endpgm.
// build: gfx90a gfx942 gfx1100 gfx1201
// code: v_add_f32
// code: {{(flat|global)_store}}
gpu.module @ockl_reduce {
  llvm.func @__ockl_wfred_add_f32(f32) -> f32
  gpu.func @run(%v: f32, %out: !llvm.ptr) kernel {
    %sum = llvm.call @__ockl_wfred_add_f32(%v) : (f32) -> f32
    llvm.store %sum, %out : f32, !llvm.ptr
    gpu.return
  }
}
