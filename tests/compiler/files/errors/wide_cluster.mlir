// build: sm_80 gfx1100 cpu
// fails: spans 64 lanes, but a subgroup of this target has 32
// fails: \| +%sum = gpu.subgroup_reduce
// build: gfx942 cpu wave64=true
gpu.module @wide_cluster {
  gpu.func @run(%out: memref<f32>, %v: f32) kernel {
    %sum = gpu.subgroup_reduce add %v cluster(size = 64) : (f32) -> f32
    memref.store %sum, %out[] : memref<f32>
    gpu.return
  }
}
