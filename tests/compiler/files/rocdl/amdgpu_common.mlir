// The `amdgpu` ops that most chips have.
// build: gfx942 gfx1100 gfx1201 gfx11-generic
// code: {{buffer_load_(dword|b32)}}
// code: buffer_atomic_cmpswap
// code: _dpp
// code: ds_swizzle
// build: gfx90a index-bits=32
// build: sm_80 cpu
// refuses: amdgpu.
gpu.module @amdgpu_common {
  gpu.func @run(%x: memref<?xf32>, %ints: memref<?xi32>, %at: i32, %i: index) kernel {
    %v = amdgpu.raw_buffer_load {boundsCheck = true} %x[%at] : memref<?xf32>, i32 -> f32
    %shifted = amdgpu.dpp %v %v row_shl(1 : i32) : f32
    %swapped = amdgpu.swizzle_bitmode %shifted 31 0 1 : f32
    amdgpu.lds_barrier
    amdgpu.sched_barrier allow = <valu>
    amdgpu.memory_counter_wait load(0)
    amdgpu.raw_buffer_store {boundsCheck = true} %swapped -> %x[%at] : f32 -> memref<?xf32>, i32
    amdgpu.raw_buffer_atomic_fadd {boundsCheck = true} %v -> %x[%at] : f32 -> memref<?xf32>, i32
    amdgpu.raw_buffer_atomic_fmax {boundsCheck = true} %v -> %x[%at] : f32 -> memref<?xf32>, i32
    %old = amdgpu.raw_buffer_atomic_cmpswap {boundsCheck = true} %at, %at -> %ints[%at] : i32 -> memref<?xi32>, i32
    amdgpu.raw_buffer_atomic_smax {boundsCheck = true} %old -> %ints[%at] : i32 -> memref<?xi32>, i32
    amdgpu.raw_buffer_atomic_umin {boundsCheck = true} %old -> %ints[%at] : i32 -> memref<?xi32>, i32
    %fat = amdgpu.fat_raw_buffer_cast %x : memref<?xf32> to memref<?xf32, #amdgpu.address_space<fat_raw_buffer>>
    memref.store %v, %fat[%i] : memref<?xf32, #amdgpu.address_space<fat_raw_buffer>>
    gpu.return
  }
}
